-- Buffers made ready for a file while the agent is still working out its change.
local buffer = require("stet.view.buffer")
local display = require("stet.display")
local summary = require("stet.view.summary")
local syntax = require("stet.view.syntax")

local M = {}

local KEPT_MS = 1000
-- The call may never ask, so nothing is done that a typist would feel.
local MAX_BYTES = 2 * 1024 * 1024

---Both buffers hold `lines`, which show `bytes`.
---@class stet.Spare
---@field path string
---@field old integer
---@field new integer
---@field bytes? string
---@field style stet.Style
---@field lines string[]

---@type stet.Spare?
local spare
---@type uv.uv_timer_t?
local timer

---@param path string
---@param bytes? string
---@return stet.Spare
local function create(path, bytes)
  local style = display.style(bytes, bytes)
  local lines = display.lines(bytes, style)
  return { path = path, old = buffer.create(), new = buffer.create(), bytes = bytes, style = style, lines = lines }
end

function M.discard()
  if spare then
    buffer.delete(spare.old)
    buffer.delete(spare.new)
  end
  if timer and not timer:is_closing() then
    timer:close()
  end
  spare, timer = nil, nil
end

---@param path string
function M.prepare(path)
  M.discard()
  local size = (vim.uv.fs_stat(path) or {}).size or 0
  local bytes = size <= MAX_BYTES and require("stet.disk").read(path).bytes or nil
  spare, timer = create(path, not summary.reason({ before = bytes }) and bytes or nil), vim.defer_fn(M.discard, KEPT_MS)
  for _, target in ipairs({ spare.old, spare.new }) do
    syntax.preload(target, path)
    buffer.fill(target, spare.lines)
  end
end

---@param path string
---@return stet.Spare # The one prepared for this path, else an empty one
function M.take(path)
  local taken = spare
  if not (taken and taken.path == path and buffer.is_alive(taken.old) and buffer.is_alive(taken.new)) then
    return create(path)
  end
  spare = nil
  return taken
end

return M
