-- A patch tool whose result stet must work out alone, and patches that make the user's version.
local files = require("stet.hook.files")
local patch = require("stet.patch")
local text = require("stet.text")

local M = {}

local UNKNOWN = "The exact result can't be known, as the patch matches only loosely; this is the patch itself."

---@class stet.PatchTool: stet.Dialect
---@field add_overwrites? boolean
---@field move_in_place_deletes? boolean
---@field refuses_invalid_utf8? boolean

---@param operation stet.Operation
---@param content string
---@param tool stet.PatchTool
---@return boolean # Whether any line that the operation expects is there
local function resembles(operation, content, tool)
  local normal = tool.passes[#tool.passes]
  content = normal(content)
  return vim.iter(operation.chunks):any(function(chunk)
    return vim.iter(chunk.old):map(normal):any(function(line)
      return line ~= "" and content:find(line, 1, true) ~= nil
    end)
  end)
end

---@param draft stet.Draft
---@param operation stet.Operation
---@param call stet.HookCall
---@param tool stet.PatchTool
---@return string? failure
---@return boolean? near_miss
local function operate(draft, operation, call, tool)
  local path = files.resolve(call.directory, operation.name)
  local target = files.resolve(call.directory, operation.move_to or operation.name)
  local from, before = target ~= path and path or nil, draft:get(path)
  ---@type string?, boolean?
  local after, unsure = nil, draft.read(path).unreadable ~= nil or draft:is_unknown(path)
  if operation.kind == "add" then
    if before and not tool.add_overwrites then
      return operation.name .. " exists already"
    end
    before = ""
  elseif not before and not unsure then
    return operation.name .. " does not exist"
  elseif tool.refuses_invalid_utf8 and draft.read(path).lossy then
    return operation.name .. " is not valid UTF-8"
  end
  if operation.kind == "delete" then
    return draft:set(path, nil)
  elseif not unsure then
    after, unsure = patch.apply(operation, before --[[@as string]], tool)
  end
  if unsure then
    return draft:give_up(target, UNKNOWN, { kind = from and "move", from = from, diff = call.args.patch })
  elseif not after then
    return "Failed to find expected lines in " .. operation.name, resembles(operation, before --[[@as string]], tool)
  end
  draft:set(target, after, from)
  if from or (operation.move_to and tool.move_in_place_deletes) then
    draft:set(path, nil)
  end
end

---@param draft stet.Draft
---@param call stet.HookCall
---@param tool stet.PatchTool
---@return string? failure Why the call must not run
local function fill(draft, call, tool)
  local operations, fault = patch.parse(call.args.patch, tool)
  if fault then
    return operations[1] and "invalid patch: " .. fault
  end
  local seen = {}
  for i, operation in ipairs(operations) do
    local path = files.resolve(call.directory, operation.name)
    if seen[path] then
      return "invalid patch: multiple operations target " .. operation.name
    end
    local failure, near_miss = operate(draft, operation, call, tool)
    if failure then
      -- A tool that writes as it goes keeps what it has written. It may also get past a near miss, unpredictably.
      return not (tool.sequential and i > 1 and not near_miss) and failure or nil
    end
    seen[path] = not tool.sequential
  end
end

---@param bytes string
---@return string[] # Without their endings
local function lines_of(bytes)
  return vim.split((files.decoded(bytes):gsub("\r\n?", "\n"):gsub("[^\n]$", "%0\n")), "\n", { plain = true })
end

---@param lines string[]
---@param before string
---@param after string
---@param context number Unchanged lines around each hunk
local function add_chunks(lines, before, after, context)
  local old, new = lines_of(before), lines_of(after)
  local function add(sign, source, first, last)
    for i = first, last do
      lines[#lines + 1] = sign .. source[i]
    end
  end
  local hunks = text.hunks(table.concat(old, "\n"), table.concat(new, "\n"))
  local done = 0
  table.insert(lines, "@@")
  for i, hunk in ipairs(hunks[1] and hunks or { { old = 0, removed = 0, new = 0, added = 0 } }) do
    local first = math.max(done, hunk.old - context)
    if first > done and i > 1 then
      table.insert(lines, "@@")
    end
    -- A chunk that starts with a blank line is not found reliably.
    while lines[#lines] == "@@" and first < hunk.old and not old[first + 1]:find("%S") do
      first = first + 1
    end
    add(" ", old, first + 1, hunk.old)
    add("-", old, hunk.old + 1, hunk.old + hunk.removed)
    add("+", new, hunk.new + 1, hunk.new + hunk.added)
    done = math.min(hunk.old + hunk.removed + context, hunks[i + 1] and hunks[i + 1].old or #old - 1)
    add(" ", old, hunk.old + hunk.removed + 1, done)
  end
end

---@param call stet.HookCall
---@param wanted stet.File[]
---@param context number
---@param tool stet.PatchTool
---@return table args
local function rewrite(call, wanted, context, tool)
  local lines = { "*** Begin Patch" }
  for _, file in ipairs(wanted) do
    local name = require("stet.proposal").name(call, file.path)
    local is_text = file.before and file.before ~= "" and files.decoded(file.before) == file.before
    if not file.after then
      table.insert(lines, "*** Delete File: " .. name)
    elseif not file.before or (tool.add_overwrites and not is_text and not file.from) then
      table.insert(lines, "*** Add File: " .. name)
      local new = lines_of(file.after)
      for i = 1, #new - 1 do
        table.insert(lines, "+" .. new[i])
      end
    else
      table.insert(lines, "*** Update File: " .. require("stet.proposal").name(call, file.from or file.path))
      lines[#lines + 1] = file.from and "*** Move to: " .. name
      local before, after = assert(file.before), assert(file.after)
      if tool.skips_blank_lines and before:find("^[ \t\r]*\n") then
        -- No chunk can take hold of leading blank lines, so they are left to the correction.
        before, after = before:gsub("^%s*\n", ""), after:gsub("^%s*\n", "")
      end
      add_chunks(lines, before, after, context)
    end
  end
  return { patch = table.concat(lines, "\n") .. "\n*** End Patch" }
end

---@param tool stet.PatchTool
---@return stet.EditingTool # For calls whose `args` are `{ patch = text }`
function M.tool(tool)
  return {
    title = "patch",
    fill = function(draft, call)
      return fill(draft, call, tool)
    end,
    rewrite = function(call, wanted, context)
      return rewrite(call, wanted, context, tool)
    end,
  }
end

return M
