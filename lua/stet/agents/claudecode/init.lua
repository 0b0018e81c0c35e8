-- The normaliser for Claude Code. It checks a call before any hook runs, so none is taken to fail here.
local edit = require("stet.agents.claudecode.edit")
local files = require("stet.hook.files")
local replacing = require("stet.hook.replacing")
local text = require("stet.text")

local UNKNOWN = "The exact result can't be known; this is the text that the call replaces."

---@param draft stet.Draft
---@param call stet.HookCall
---@param apply fun(before?: string): string?
---@param diff fun(): string
local function change(draft, call, apply, diff)
  local path = files.resolve(call.directory, call.args.file_path)
  local file = draft.read(path)
  -- What is not UTF-8 and got this far is UTF-16.
  local after = not file.lossy and not file.unreadable and apply(file.bytes)
  if after then
    draft:set(path, after)
  else
    draft:give_up(path, UNKNOWN, { diff = diff() })
  end
end

---@param bytes? string
---@return string # The text that an edit is matched against
local function as_matched(bytes)
  return (text.strip_bom(bytes or ""):gsub("\r\n", "\n"))
end

---@type stet.HookNormaliser
return {
  tools = {
    Edit = {
      title = "edit",
      fill = function(draft, call)
        change(draft, call, function(before)
          return edit.apply(before, call.args)
        end, function()
          return replacing.diff(call.args.old_string, call.args.new_string)
        end)
      end,
      rewrite = function(call, wanted, context)
        local before = as_matched(wanted[1].before)
        local old, new = replacing.span(before, as_matched(wanted[1].after), context)
        if old ~= new and (old == "" or #replacing.occurrences(before, old) == 1) then
          return { file_path = call.args.file_path, old_string = old, new_string = new, replace_all = false }
        end
      end,
    },
    Write = {
      title = "write",
      fill = function(draft, call)
        change(draft, call, function(before)
          return edit.keeping_bom(select(2, text.strip_bom(before or "")), call.args.content)
        end, function()
          return replacing.diff("", call.args.content)
        end)
      end,
      rewrite = function(call, wanted)
        return { file_path = call.args.file_path, content = files.decoded(wanted[1].after or "") }
      end,
    },
    NotebookEdit = {
      title = "edit a notebook",
      fill = function(draft, call)
        local path = files.resolve(call.directory, call.args.notebook_path)
        local why = ("The exact result can't be known; this is the call's text for cell %s (%s)."):format(
          call.args.cell_id or "1",
          call.args.edit_mode or "replace"
        )
        draft:give_up(path, why, { diff = replacing.diff("", call.args.new_source) })
      end,
    },
  },
}
