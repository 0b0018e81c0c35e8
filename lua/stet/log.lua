-- Messages for the user, and the debug log.
local M = {}

---@param text string
---@param level? integer Default: INFO
function M.notify(text, level)
  -- Paths and model text may hold escape sequences.
  vim.notify("stet: " .. text:gsub("[^%C\n]", vim.fn.strtrans), level or vim.log.levels.INFO)
end

---@param text string
function M.warn(text)
  M.notify(text, vim.log.levels.WARN)
end

---@param text string
function M.write(text)
  local path = require("stet.announce").log
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  vim.fn.writefile(vim.split(os.date("!%Y-%m-%dT%H:%M:%SZ ") .. text, "\n"), path, "a")
end

return M
