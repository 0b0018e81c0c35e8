-- Which of the user's own buffers a proposal concerns.
local origins = require("stet.origins")
local reload = require("stet.reload")

local M = {}

---@type table<stet.Proposal, integer[]>
local hushes = {}

---@param path string
---@return string # The same for every name of a file, even a deleted one
local function identity(path)
  local folder = vim.fs.dirname(path)
  return vim.uv.fs_realpath(path) or vim.fs.joinpath(vim.uv.fs_realpath(folder) or folder, vim.fs.basename(path))
end

---@param filter { bufloaded?: 1, bufmodified?: 1 }
---@return table<string, integer> # File buffers by identity
local function by_file(filter)
  local found = {}
  for _, info in ipairs(vim.fn.getbufinfo(filter)) do
    if info.name ~= "" and vim.bo[info.bufnr].buftype == "" then
      found[identity(info.name)] = info.bufnr
    end
  end
  return found
end

---@return table<string, integer>
function M.unsaved()
  return by_file({ bufmodified = 1 })
end

---@param proposal stet.Proposal
---@param unsaved table<string, integer>
---@return boolean changed
function M.flag_unsaved(proposal, unsaved)
  local changed = false
  for _, file in ipairs(proposal.files) do
    local warning = next(unsaved)
        and unsaved[identity(file.from or file.path)]
        and "You have unsaved typing in this file; it will be kept."
      or nil
    changed = changed or warning ~= file.warnings.unsaved
    file.warnings.unsaved = warning --[[@as string]]
  end
  return changed
end

---Holds back W11 and W12 for a proposal's files while the agent writes them, as `follow` will bring them in.
---@param proposal stet.Proposal
---@param hushed boolean
function M.hush(proposal, hushed)
  for _, autocmd in ipairs(hushes[proposal] or {}) do
    -- It is gone already if its buffer is.
    pcall(vim.api.nvim_del_autocmd, autocmd)
  end
  hushes[proposal] = hushed and {} or nil
  local loaded = hushed and by_file({ bufloaded = 1 }) or {}
  for _, file in ipairs(next(loaded) and proposal.files or {}) do
    local buffer = loaded[identity(file.from or file.path)]
    if buffer then
      local autocmd = vim.api.nvim_create_autocmd("FileChangedShell", { buffer = buffer, callback = function() end })
      table.insert(hushes[proposal], autocmd)
    end
  end
end

---Brings changes that are on disk into the buffers that show those files.
---@param changes stet.Change[]
---@param since? number When the agent set out to make them
function M.follow(changes, since)
  local loaded = by_file({ bufloaded = 1 })
  for _, change in ipairs(next(loaded) and changes or {}) do
    local buffer = loaded[identity(change.path)]
    local source = change.from and loaded[identity(change.from)]
    if source and not buffer then
      reload.rename(source, change.path)
      buffer, loaded[identity(change.from)] = source, nil
    end
    if buffer and change.after then
      local origin = origins.of(buffer)
      -- The agent may have overwritten such a save, so it counts as unsaved typing.
      local late = since and origin.saved and origin.saved.time > since and origin.saved or nil
      change.overlapped = late ~= nil
      reload.merge(buffer, late and late.over or origin.bytes or change.before or "", change.after, late ~= nil)
    elseif buffer then
      reload.deleted(buffer)
    end
  end
end

return M
