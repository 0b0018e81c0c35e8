-- What a call would do, by its agent's normaliser.
local files = require("stet.hook.files")

local M = {}

---@class stet.EditingTool
---@field title string
---@field fill fun(draft: stet.Draft, call: stet.HookCall): string? Returns why the call can't work, if it can't
---@field rewrite? fun(call: stet.HookCall, wanted: stet.File[], context: number): table? Arguments that come close

---@class stet.HookNormaliser
---@field tools table<string, stet.EditingTool>

---@param call stet.Call
---@return stet.EditingTool
function M.tool(call)
  ---@type stet.HookNormaliser
  local normaliser = require("stet.agents." .. call.link.agent)
  return normaliser.tools[call.tool]
end

---@param call stet.Call
---@param args table
---@return stet.File[]
---@return string? failure
function M.effect(call, args)
  local draft = files.draft(call:reader())
  local failure = M.tool(call).fill(draft, { kind = "edit", tool = call.tool, directory = call.directory, args = args })
  return draft:files(), failure
end

---@param call stet.Call
---@return stet.Request
---@return string? failure
function M.of(call)
  if call.kind == "shell" then
    local request = require("stet.requests").shell(call.args.command, { shell = call.shell })
    request.warnings = vim.list_extend({ call.warning }, request.warnings)
    return request
  end
  local effect, failure = M.effect(call, call.args)
  return { title = M.tool(call).title, files = effect, editable = true }, failure
end

return M
