-- Which of the user's own buffers a proposal concerns, and what their unsaved typing is based on.
local reload = require("stet.reload")

local M = {}

---What the buffers were last read or written as, while a proposal was open. `late` marks a save after the answer.
---@type table<stet.Proposal, table<integer, { bytes?: string, late?: boolean }>>
local bases = setmetatable({}, { __mode = "k" })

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

---@param buffer integer Just read or written
---@param proposals stet.Proposal[]
---@param written boolean
function M.remember(buffer, proposals, written)
  for _, proposal in ipairs(proposals) do
    bases[proposal] = bases[proposal] or {}
    local late = written and proposal.state == "answered"
    if not vim.bo[buffer].modified then
      local known = bases[proposal][buffer]
      -- A late save may be overwritten, so it counts as unsaved typing on top of the earlier base.
      bases[proposal][buffer] = late and { bytes = known and known.bytes, late = true }
        or { bytes = require("stet.disk").read(vim.api.nvim_buf_get_name(buffer)).bytes }
    end
  end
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
---@param proposal? stet.Proposal
function M.follow(changes, proposal)
  local loaded = by_file({ bufloaded = 1 })
  for _, change in ipairs(next(loaded) and changes or {}) do
    local buffer = loaded[identity(change.path)]
    local source = change.from and loaded[identity(change.from)]
    local base = (bases[proposal] or {})[buffer or source]
    local file = proposal
      and vim.iter(proposal.files):find(function(file)
        return file.path == change.path
      end)
    -- A buffer that was not read since holds the file as it was when the review began.
    if file and not (base and base.bytes) then
      base = { bytes = file.original.before, late = base ~= nil and base.late }
    end
    if source and not buffer then
      reload.rename(source, change.path)
      buffer, loaded[identity(change.from)] = source, nil
    end
    if buffer and change.after then
      reload.merge(buffer, base and base.bytes or change.before or "", change.after, base and base.late)
    elseif buffer then
      reload.deleted(buffer)
    end
  end
end

return M
