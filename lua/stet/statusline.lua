-- What waits for the user, in a few words. Runs on every redraw, so it loads nothing.
local M = {}

---@return string # Empty when there is nothing to say; `%` is escaped
function M.text()
  local waiting = package.loaded["stet.queue"] and #require("stet.queue").pending() or 0
  local tools = package.loaded["stet.tools"] and require("stet.tools").status() or ""
  local parts = {}
  parts[#parts + 1] = waiting > 0 and ("stet: %d to review"):format(waiting) or nil
  parts[#parts + 1] = tools ~= "" and tools or nil
  return (table.concat(parts, " · "):gsub("%%", "%%%%"))
end

return M
