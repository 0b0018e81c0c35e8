-- Brings a changed file into its buffer, without losing what the user typed.
local log = require("stet.log")
local text = require("stet.text")

local M = {}

---@param buffer integer
---@return boolean
local function is_utf8(buffer)
  return vim.bo[buffer].fileencoding == "" or vim.bo[buffer].fileencoding == "utf-8"
end

---@param bytes string
---@return boolean
local function is_dos(bytes)
  return bytes:find("\r\n", 1, true) ~= nil and not bytes:find("%f[\r\n]\n") and not bytes:find("\n\n", 1, true)
end

---@param bytes string
---@return table # What Neovim makes options of, and not lines
local function format(bytes)
  return {
    dos = is_dos(bytes),
    bom = vim.startswith(bytes, text.BOM),
    ending = bytes:sub(-1) == "\n",
    empty = bytes == "",
  }
end

---@param buffer integer
---@param bytes string
---@param dos boolean
---@return string # Lines, each ended by "\n"
local function decode(buffer, bytes, dos)
  local body = not is_utf8(buffer) and vim.iconv(bytes, vim.bo[buffer].fileencoding, "utf-8") or bytes
  body = vim.bo[buffer].binary and body or text.strip_bom(body)
  body = dos and body:gsub("\r\n", "\n") or body
  return body:sub(-1) == "\n" and body or body .. "\n"
end

---Carries a change of format over to a buffer that can't be read again.
---@param buffer integer
---@param base string
---@param bytes string
local function adopt_format(buffer, base, bytes)
  local options, old, new = vim.bo[buffer], format(base), format(bytes)
  if options.binary or new.empty then
    return
  elseif new.dos and not old.dos and vim.o.fileformats:find("dos") then
    options.fileformat = "dos"
  elseif old.dos and new.ending and not bytes:find("\r\n", 1, true) then
    options.fileformat = "unix"
  end
  if old.bom ~= new.bom then
    options.bomb = new.bom
  end
  options.endofline = new.ending
end

---@param buffer integer
---@return string
local function contents(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n") .. "\n"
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

---Reads the file again, as `:edit` would.
---@param buffer integer
local function read_again(buffer)
  vim.api.nvim_buf_call(buffer, function()
    local view = vim.fn.winsaveview()
    vim.cmd("silent keepalt keepjumps edit")
    vim.fn.winrestview(view)
  end)
end

---Whether the buffer's lines are the file's, and not some plugin's rendering of a notebook or an encrypted file.
---@param buffer integer
---@return boolean
local function is_plain(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  for _, autocmd in ipairs(vim.api.nvim_get_autocmds({ event = "BufWriteCmd" })) do
    local subject = autocmd.pattern:find("/", 1, true) and name or vim.fs.basename(name)
    if
      autocmd.pattern == ("<buffer=%d>"):format(buffer)
      or vim.fn.match(subject, vim.fn.glob2regpat(autocmd.pattern)) >= 0
    then
      return false
    end
  end
  return vim.bo[buffer].modifiable and vim.bo[buffer].fileformat ~= "mac"
end

---Makes Neovim take the file's present timestamp as read, so that it raises no W11 or W12.
---A write that a BufWriteCmd claims does that, and touches nothing.
---@param buffer integer
local function acknowledge(buffer)
  run_with(buffer, "silent keepalt lockmarks write!", "BufWriteCmd", function() end)
end

---@param buffer integer
---@param base string What the buffer's typing started from
---@param bytes string What the file holds now
---@param overwritten? boolean The buffer was saved, but the save may not have lasted
function M.merge(buffer, base, bytes, overwritten)
  local has_work, plain = vim.bo[buffer].modified or overwritten, is_plain(buffer)
  local name = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ":~:.")
  if not plain and vim.bo[buffer].modified then
    return log.warn(name .. " changed on disk, and its buffer has unsaved typing that stet can't merge")
  elseif not plain or not (has_work or (is_utf8(buffer) and vim.deep_equal(format(base), format(bytes)))) then
    return read_again(buffer)
  end
  local typed, old = contents(buffer), decode(buffer, base, vim.bo[buffer].fileformat == "dos")
  adopt_format(buffer, base, bytes)
  local new = decode(buffer, bytes, vim.bo[buffer].fileformat == "dos")
  local merged, conflict = require("stet.merge").three_way(has_work and old or typed, typed, new)
  edit(buffer, merged --[[@as string]])
  require("stet.origins").of(buffer).bytes = bytes
  acknowledge(buffer)
  vim.bo[buffer].modified = merged ~= new
  if conflict then
    log.warn(("your unsaved typing in %s conflicts with the change; the buffer holds both"):format(name))
  end
end

---@param buffer integer
---@param path string
function M.rename(buffer, path)
  local modified = vim.bo[buffer].modified
  vim.api.nvim_buf_set_name(buffer, path)
  if is_plain(buffer) then
    acknowledge(buffer)
    vim.bo[buffer].modified = modified
  end
end

---The text stays, in a buffer that the user closes when they like; this only spares them E211.
---@param buffer integer
function M.deleted(buffer)
  run_with(buffer, "silent checktime " .. buffer, "FileChangedShell", function() end)
end

return M
