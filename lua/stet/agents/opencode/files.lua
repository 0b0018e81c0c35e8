-- The bytes that OpenCode's edit, write and patch tools will write. Nothing is shown that the host's diff does not confirm.
local host_diff = require("stet.agents.opencode.host_diff")
local patch = require("stet.patch")
local spans = require("stet.agents.opencode.spans")
local text = require("stet.text")

local M = {}

local UNKNOWN = "The exact result can't be known; this is OpenCode's own diff, which may lack indentation."

---@type stet.Dialect[] By generation
local DIALECTS = {
  { appends_before_blank = true },
  { strips_cr = true, blank_is_context = true, honours_end_of_file = true, sequential = true },
}

---Both generations keep a file's BOM, take one from the new text, and show neither in their diff.
---@param before? string
---@param change fun(body: string): string?
---@return string?
local function keeping_bom(before, change)
  local body, bom = text.strip_bom(before or "")
  local after = change(body)
  if not after then
    return nil
  end
  local new_body, new_bom = text.strip_bom(after)
  return (bom ~= "" and bom or new_bom) .. new_body
end

---@param diff string
---@param body string
---@param candidate? string
---@return string?
local function confirmed(diff, body, candidate)
  if candidate and host_diff.judge(diff, body)((text.strip_bom(candidate))) then
    return candidate
  end
  return host_diff.apply(diff, body)
end

---@param diff string Made on LF text
---@param body string
---@param edits table[]
---@return string?
local function first_generation_edit(diff, body, edits)
  local has_crlf = body:find("\r\n", 1, true)
  local to_lf = has_crlf and spans.to_lf or tostring
  local judge = host_diff.judge(diff, to_lf(body))
  for _, edit in ipairs(edits) do
    local after = spans.find(body, edit, function(candidate)
      return judge(to_lf((text.strip_bom(candidate))))
    end)
    if after then
      return after
    end
  end
  return not has_crlf and host_diff.apply(diff, body) or nil
end

---@param draft stet.Draft
---@param firing stet.PreTool
---@param generation 1|2
---@param diff string
local function single_file(draft, firing, generation, diff)
  local args = firing.args
  local path = firing.paths[generation == 1 and args.filePath or args.path]
  local after = keeping_bom(draft:get(path), function(body)
    if firing.tool == "write" then
      return confirmed(diff, body, args.content)
    elseif generation == 1 then
      return first_generation_edit(diff, body, args.edits or { args })
    end
    return host_diff.apply(diff, body, true)
  end)
  if after and not draft.read(path).unreadable then
    draft:set(path, after)
  else
    draft:give_up(path, UNKNOWN, { diff = diff })
  end
end

---@param draft stet.Draft
---@param operation stet.Operation
---@param paths table<string, string>
---@param dialect stet.Dialect
---@param diff string
---@return boolean failed 1.x stops at removing a file that the patch has removed already
local function patch_operation(draft, operation, paths, dialect, diff)
  local path, target = paths[operation.name], paths[operation.move_to or operation.name]
  local function remove()
    local missing = not draft:get(path) and not draft.read(path).unreadable
    draft:set(path, nil)
    return missing
  end
  if operation.kind == "delete" then
    return remove()
  end
  local before = operation.kind == "update" and (dialect.sequential and draft:get(path) or draft:original(path)) or nil
  local after = keeping_bom(before, function(body)
    return confirmed(diff, body, patch.apply(operation, body, dialect))
  end)
  local from = target ~= path and path or nil
  if not after or draft.read(path).unreadable then
    draft:give_up(target, UNKNOWN, { kind = from and "move", from = from, diff = diff })
    return false
  end
  draft:set(target, after, from)
  -- 1.x removes the source even when it is the destination too.
  return (from or (operation.move_to and not dialect.sequential)) and remove() or false
end

---@param draft stet.Draft
---@param firing stet.PreTool
function M.fill(draft, firing)
  local generation, metadata = firing.request.generation, firing.request.metadata
  if not firing.args.patchText then
    return single_file(draft, firing, generation, metadata.diff or metadata.files[1].patch)
  end
  local operations = patch.parse(firing.args.patchText, DIALECTS[generation])
  if #operations ~= #metadata.files then
    for _, path in vim.spairs(firing.paths) do
      draft:give_up(path, UNKNOWN, { diff = metadata.diff })
    end
    return
  end
  for i, operation in ipairs(operations) do
    if patch_operation(draft, operation, firing.paths, DIALECTS[generation], metadata.files[i].patch) then
      return
    end
  end
end

return M
