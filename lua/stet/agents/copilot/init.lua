-- The normaliser for Copilot CLI. A model is offered either apply_patch, or edit and create.
local edit = require("stet.agents.copilot.edit")
local files = require("stet.hook.files")
local replacing = require("stet.hook.replacing")

local UNKNOWN = "The exact result can't be known, as the text matches only loosely; this is what the call replaces."

---@type stet.PatchTool
local APPLY_PATCH = {
  strips_cr = true,
  blank_is_context = true,
  lone_blank_is_optional = true,
  honours_end_of_file = true,
  requires_end_of_file = true,
  passes = { edit.loosely },
  skips_blank_lines = true,
  partial_anchors = true,
  unordered = true,
  inserts_at_anchor = true,
  keeps_context = "in place",
  reindents = true,
  bom_is_text = true,
  ending_sample = edit.ENDING_SAMPLE,
  final_newline = "as before",
  sequential = true,
}

---@type stet.HookNormaliser
return {
  tools = {
    apply_patch = require("stet.hook.patching").tool(APPLY_PATCH),
    edit = {
      title = "edit",
      fill = function(draft, call)
        local args, path = call.args, files.resolve(call.directory, call.args.path)
        local before, after, failure = draft:get(path), nil, nil
        if before then
          after, failure = edit.apply(before, args.old_str, args.new_str)
        elseif not draft.read(path).unreadable then
          failure = args.path .. " does not exist"
        end
        if after then
          return draft:set(path, after)
        end
        return failure or draft:give_up(path, UNKNOWN, { diff = replacing.diff(args.old_str, args.new_str) })
      end,
      rewrite = function(call, wanted, context)
        local old, new = replacing.span(wanted[1].before or "", wanted[1].after or "", context)
        return { path = call.args.path, old_str = old, new_str = new }
      end,
    },
    create = {
      title = "write",
      fill = function(draft, call)
        local path = files.resolve(call.directory, call.args.path)
        if draft:get(path) or draft.read(path).unreadable then
          return call.args.path .. " exists already"
        elseif not vim.uv.fs_stat(vim.fs.dirname(path)) then
          return ("the folder of %s does not exist"):format(call.args.path)
        end
        draft:set(path, call.args.file_text)
      end,
      rewrite = function(call, wanted)
        return { path = call.args.path, file_text = files.decoded(wanted[1].after or "") }
      end,
    },
  },
}
