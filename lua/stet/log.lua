-- Messages for the user, and the debug log.
local M = {}

---@param text string
---@param level? integer Default: INFO
function M.notify(text, level)
  -- Paths and model text may hold escape sequences.
  vim.notify("stet: " .. text:gsub("[^%C\n]", vim.fn.strtrans), level or vim.log.levels.INFO)
end

---The last warning in full, for :Stet status.
---@type string?
M.last_warning = nil

---For what the user did not ask to hear. It must fit on one line, or a hit-enter prompt would take their next key.
---@param text string
function M.warn(text)
  M.last_warning = text
  local is_echoed = debug.getinfo(vim.notify, "S").source:find("vim/_[%w/]*editor") and vim.api.nvim_list_uis()[1]
  local line, room, more = vim.fn.strtrans(text), vim.v.echospace - #"stet: ", "… (:Stet status)"
  if is_echoed and (vim.fn.strdisplaywidth(line) > room or text:find("\n")) then
    text = vim.fn.matchstr(line, ("^.*\\%%<%dv"):format(math.max(room - #more, 2))) .. more
  end
  M.notify(text, vim.log.levels.WARN)
end

---@param text string
function M.write(text)
  local path = require("stet.announce").log
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  vim.fn.writefile(vim.split(os.date("!%Y-%m-%dT%H:%M:%SZ ") .. text, "\n"), path, "a")
end

return M
