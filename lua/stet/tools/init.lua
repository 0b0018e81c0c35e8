-- Serves tools from this Neovim to OpenCode. See docs/tools.md.
local M = {}

---@class stet.Tool
---@field name string
---@field description string
---@field input_schema? table A JSON Schema whose `type` is "object". Default: any object
---@field output_schema? table A JSON Schema that the result's `structured` must match
---@field codemode? boolean On OpenCode 2.x, offers the tool inside Code Mode and not directly
---@field run fun(call: stet.ToolCall) Must lead to `call:finish()` or `call:fail()`, now or later

---Replaces this Neovim's whole set, for every OpenCode that is connected now or later.
---One that refuses the set keeps the last; the User event StetTools gives each answer.
---@param options { tools: stet.Tool[] }
function M.attach(options)
  require("stet.tools.link").attach(require("stet.tools.set").new(type(options) == "table" and options.tools or nil))
end

---The editor's own tools, to pass to `attach`.
---@param names? ("diagnostics"|"definition"|"references"|"selection")[] Default: all
---@return stet.Tool[]
function M.editor(names)
  local tools = require("stet.tools.editor")
  return vim.tbl_map(function(name)
    return vim.deepcopy(tools[name] or error(("stet: there is no editor tool %s"):format(vim.inspect(name)), 0))
  end, names or { "diagnostics", "definition", "references", "selection" })
end

---@return string # The running calls and their progress; empty when there is none
function M.status()
  return package.loaded["stet.tools.calls"] and require("stet.tools.status").text() or ""
end

return M
