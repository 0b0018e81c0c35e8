-- Keeps the user's own buffers in step with the disk, without losing what they typed.
local log = require("stet.log")
local merge = require("stet.merge")
local text = require("stet.text")

local M = {}

---What the buffers were last read or written as, while a proposal was open. `late` marks a save after the answer.
---@type table<stet.Proposal, table<integer, { bytes: string, late: boolean }>>
local bases = setmetatable({}, { __mode = "k" })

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
    file.warnings.unsaved = warning
  end
  return changed
end

---Bytes as a buffer would hold them: its lines, each ended by "\n".
---@param buffer integer
---@param bytes string
---@return string
local function as_text(buffer, bytes)
  local encoding = vim.bo[buffer].fileencoding
  if encoding ~= "" and encoding ~= "utf-8" then
    bytes = vim.iconv(bytes, encoding, "utf-8") or bytes
  end
  bytes = text.strip_bom(bytes)
  if vim.bo[buffer].fileformat == "dos" then
    bytes = bytes:gsub("\r\n", "\n")
  end
  return bytes:sub(-1) == "\n" and bytes or bytes .. "\n"
end

---@param buffer integer
---@return string
local function contents(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n") .. "\n"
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

---Changes only the lines that differ, so that marks, folds and cursors stay, as one undo step.
---@param buffer integer
---@param wanted string
local function edit(buffer, wanted)
  local lines = vim.split(wanted, "\n", { plain = true })
  local hunks = text.hunks(contents(buffer), wanted)
  -- Setting 'undolevels' closes the undo block, also in insert mode.
  vim.bo[buffer].undolevels = vim.bo[buffer].undolevels
  for i = #hunks, 1, -1 do
    local hunk = hunks[i]
    local replacement = vim.list_slice(lines, hunk.new + 1, hunk.new + hunk.added)
    vim.api.nvim_buf_set_lines(buffer, hunk.old, hunk.old + hunk.removed, true, replacement)
  end
  vim.bo[buffer].undolevels = vim.bo[buffer].undolevels
end

---Runs an Ex command in a buffer, with an autocommand in place for its duration.
---@param buffer integer
---@param command string
---@param event string
---@param callback fun()
local function run_with(buffer, command, event, callback)
  local autocmd = vim.api.nvim_create_autocmd(event, { buffer = buffer, callback = callback })
  local ok, problem = pcall(vim.api.nvim_buf_call, buffer, function()
    vim.cmd(command)
  end)
  vim.api.nvim_del_autocmd(autocmd)
  assert(ok, problem)
end

---@param buffer integer
local function reload(buffer)
  local autoread = vim.api.nvim_get_option_value("autoread", { buf = buffer })
  vim.bo[buffer].autoread = false
  run_with(buffer, "silent checktime " .. buffer, "FileChangedShell", function()
    vim.v.fcs_choice = "edit"
  end)
  if autoread == nil then
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("setlocal autoread<")
    end)
  else
    vim.bo[buffer].autoread = autoread
  end
end

---Makes Neovim take the file's present timestamp as read, so that it raises no W11 or W12.
---A write that a BufWriteCmd claims does that, and touches nothing.
---@param buffer integer
local function acknowledge(buffer)
  run_with(buffer, "silent keepalt lockmarks write!", "BufWriteCmd", function() end)
end

---@param bytes string
---@return string # All that Neovim keeps in options and not in lines
local function format(bytes)
  local all_crlf = bytes:find("\r\n", 1, true) and not ("\n" .. bytes):find("[^\r]\n", 2)
  return ("%s %s %s"):format(all_crlf, select(2, text.strip_bom(bytes)), bytes:sub(-1) == "\n")
end

---@param buffer integer
---@param change stet.Change
---@param base? { bytes?: string, late?: boolean }
local function follow(buffer, change, base)
  local before, after = base and base.bytes or change.before or "", change.after --[[@as string]]
  local typed, old, new = contents(buffer), as_text(buffer, before), as_text(buffer, after)
  local has_work = vim.bo[buffer].modified or (base and base.late and typed ~= old)
  local is_plain = vim.bo[buffer].modifiable and vim.fn.exists("#BufWriteCmd#" .. vim.fn.bufname(buffer)) == 0
  if not has_work and not (is_plain and typed == old and format(before) == format(after)) then
    return reload(buffer)
  end
  local merged, conflict = merge.three_way(old, typed, new)
  edit(buffer, merged --[[@as string]])
  if is_plain then
    acknowledge(buffer)
  end
  vim.bo[buffer].modified = merged ~= new
  if conflict then
    log.warn(("your unsaved typing in %s conflicts with the change; the buffer holds both"):format(change.path))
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
    local base = proposal and bases[proposal] and bases[proposal][buffer or source]
    local file = proposal
      and vim.iter(proposal.files):find(function(file)
        return file.path == change.path
      end)
    -- A buffer that was not read since holds the file as it was when the review began.
    if file and not (base and base.bytes) then
      base = { bytes = file.original.before, late = base and base.late }
    end
    if source and not buffer then
      vim.api.nvim_buf_set_name(source, change.path)
      buffer, loaded[identity(change.from)] = source, nil
      acknowledge(buffer)
    end
    if buffer and change.after then
      follow(buffer, change, base)
    elseif buffer then
      -- The text stays, in a buffer that the user closes when they like.
      run_with(buffer, "silent checktime " .. buffer, "FileChangedShell", function() end)
    end
  end
end

return M
