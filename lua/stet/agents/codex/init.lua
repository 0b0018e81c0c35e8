-- The normaliser for Codex CLI, whose one editing tool is apply_patch.
local patching = require("stet.hook.patching")
local seek = require("stet.patch.seek")

---@type stet.PatchTool
local APPLY_PATCH = {
  strips_cr = true,
  blank_is_context = true,
  lone_blank_is_optional = true,
  honours_end_of_file = true,
  requires_end_of_file = true,
  passes = seek.loosening(vim.tbl_extend("force", seek.TYPOGRAPHY, { [" "] = seek.SPACES, ["..."] = "" })),
  indented_anchors = true,
  keeps_context = "all",
  bom_is_text = true,
  keeps_endings = true,
  final_newline = "always",
  add_overwrites = true,
  move_in_place_deletes = true,
  refuses_invalid_utf8 = true,
}

---@type stet.HookNormaliser
return { tools = { apply_patch = patching.tool(APPLY_PATCH) } }
