-- Requests that look the same whichever agent makes them.
local model = require("stet.proposal")

local M = {}

---@param command string
---@param firing { shell?: { files: stet.FileEffect[], unknown: string[] }, files?: stet.Snapshot[] }
---@return stet.Request
function M.shell(command, firing)
  local read = require("stet.disk").reader(firing.files)
  local files = vim.tbl_map(function(effect)
    local before = read(effect.from or effect.path)
    local unreadable = before.unreadable and ("Can't be previewed: %s."):format(before.unreadable)
    return model.file(vim.tbl_extend("keep", effect, { before = before.bytes, unknown = unreadable }))
  end, firing.shell.files)
  return { title = "run a command", text = command, filetype = "sh", files = files, warnings = firing.shell.unknown }
end

---For a call that has gone ahead unasked: the files as they were, to compare with what it leaves.
---@param title string
---@param firing { files: stet.Snapshot[] }
---@return stet.Request
function M.unasked(title, firing)
  local files = {}
  for _, file in ipairs(firing.files) do
    files[#files + 1] = not file.unreadable and model.file({ path = file.path, before = file.bytes }) or nil
  end
  return { title = title, files = files }
end

return M
