-- The running calls, in a few words.
local M = {}

local SHOWN = 2
local WIDTH = 40

---@param call stet.ToolCall
---@return string # The progress's `message` or, without one, its plain fields
local function describe(call)
  local update = call.update or {}
  local words = {}
  for name, value in pairs(type(update.message) == "string" and {} or update) do
    if type(value) ~= "table" then
      table.insert(words, ("%s=%s"):format(name, value))
    end
  end
  table.sort(words)
  local detail = type(update.message) == "string" and update.message or table.concat(words, " ")
  -- Cut by bytes first, as a statusline is drawn often and an update may be large.
  local text = (detail == "" and call.tool or call.tool .. ": " .. detail):sub(1, 8 * WIDTH):gsub("%c", " ")
  text = vim.fn.strtrans(text)
  return vim.fn.strchars(text) > WIDTH and vim.fn.strcharpart(text, 0, WIDTH - 1) .. "…" or text
end

---@return string
function M.text()
  local running = require("stet.tools.calls").running()
  local parts = vim.tbl_map(describe, vim.list_slice(running, 1, SHOWN))
  if #running > SHOWN then
    table.insert(parts, "+" .. #running - SHOWN)
  end
  return table.concat(parts, ", ")
end

return M
