-- Knows when the user is typing, so that a review takes no key that was meant for something else.
local config = require("stet.config")

local M = {}

local last_key = -math.huge
---When a review appeared uninvited, or the last key since; nil once the user has paused after it.
---@type number?
local guarded_since

---@param since number A time from `vim.uv.hrtime`
---@return boolean
local function has_paused(since)
  return (vim.uv.hrtime() - since) / 1e6 >= config.options.pause
end

---@return boolean
function M.may_answer()
  return not guarded_since or has_paused(guarded_since)
end

vim.on_key(function(_, typed)
  if typed ~= "" then
    last_key = vim.uv.hrtime()
    guarded_since = not M.may_answer() and last_key or nil
  end
end, vim.api.nvim_create_namespace("stet.typist"))

---@return boolean # Whether Neovim refuses to open or close windows now
function M.is_locked()
  return vim.fn.getcmdwintype() ~= ""
end

---@return boolean # Whether the next key is anything but the start of a Normal mode command
function M.is_in_a_mode()
  local mode = vim.api.nvim_get_mode()
  return mode.blocking
    or (mode.mode ~= "n" and mode.mode ~= "nt")
    or M.is_locked()
    or vim.fn.reg_recording() .. vim.fn.reg_executing() ~= ""
end

---@return boolean # Whether more keys of the same command or text are on their way
function M.is_mid_word()
  return M.is_in_a_mode() and not has_paused(last_key)
end

---@return boolean
function M.is_busy()
  -- "S" covers a plugin that waits in getchar() or vim.wait(). In a headless script it is always set.
  local is_mid_command = vim.fn.state(vim.api.nvim_list_uis()[1] and "mS" or "m") ~= ""
  return M.is_in_a_mode() or is_mid_command or not has_paused(last_key)
end

---A review has appeared uninvited: its keys must not answer before the user's next pause.
function M.guard()
  guarded_since = vim.uv.hrtime()
end

---The user has asked for a review, or finished with one: the keys so far were meant for stet.
function M.release()
  guarded_since, last_key = nil, -math.huge
end

return M
