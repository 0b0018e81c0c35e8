-- Knows when the user is typing, so that a review takes no key that was meant for something else.
local config = require("stet.config")

local M = {}

---When the last key came, or a review appeared uninvited. Milliseconds.
local last = -math.huge
---Whether there has been no pause since a review appeared uninvited.
local is_guarded = false

---@return boolean
local function has_paused()
  return vim.uv.hrtime() / 1e6 - last >= config.options.pause
end

vim.on_key(function(_, typed)
  if typed ~= "" then
    is_guarded = is_guarded and not has_paused()
    last = vim.uv.hrtime() / 1e6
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

---@return boolean
function M.is_busy()
  -- "S" covers a plugin that waits in getchar() or vim.wait(). In a headless script it is always set.
  local is_mid_command = vim.fn.state(vim.api.nvim_list_uis()[1] and "mS" or "m") ~= ""
  return M.is_in_a_mode() or is_mid_command or not has_paused()
end

---A review has appeared uninvited: its keys must not answer before the user's next pause.
function M.guard()
  is_guarded, last = true, vim.uv.hrtime() / 1e6
end

---The user has asked for a review, or finished with one: the keys so far were meant for stet.
function M.release()
  is_guarded, last = false, -math.huge
end

---@return boolean
function M.may_answer()
  return not is_guarded or has_paused()
end

return M
