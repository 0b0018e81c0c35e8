-- The bytes that each buffer was last read from or written as: what its unsaved typing is based on.
local M = {}

---@class stet.Origin
---@field bytes? string
---@field writes? integer How often the buffer had been written by then
---@field saved? { time: number, over?: string } The last write, and the origin before it

---@type table<integer, stet.Origin>
local origins = {}

---@return number # Milliseconds on the wall clock, which the agent's half shares
function M.now()
  local seconds, microseconds = vim.uv.gettimeofday()
  return seconds * 1000 + microseconds / 1000
end

---@param buffer integer
---@return stet.Origin
function M.of(buffer)
  local origin, writes = origins[buffer] or {}, vim.fn.undotree(buffer).save_last
  -- Auto-save plugins write with :noautocmd. The file as the agent found it is then the better guess.
  origin.bytes = origin.writes == writes and origin.bytes or nil
  origins[buffer], origin.writes = origin, writes
  return origin
end

---@param buffer integer
---@param written? boolean
local function record(buffer, written)
  -- Still modified after a write, it was written elsewhere.
  if vim.bo[buffer].buftype == "" and not vim.bo[buffer].modified then
    local over, origin = (origins[buffer] or {}).bytes, M.of(buffer)
    origin.saved = written and { time = M.now(), over = over } or origin.saved
    origin.bytes = require("stet.disk").read(vim.api.nvim_buf_get_name(buffer)).bytes
  end
end

---Runs from start-up: once an agent changes a file, it is too late to learn what the buffer came from.
function M.start()
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufWritePost", "BufWipeout", "BufUnload" }, {
    group = vim.api.nvim_create_augroup("stet.origins", {}),
    callback = function(event)
      if event.event == "BufWipeout" then
        origins[event.buf] = nil
      elseif event.event == "BufUnload" then
        origins[event.buf] = { saved = (origins[event.buf] or {}).saved }
      else
        record(event.buf, event.event == "BufWritePost")
      end
    end,
  })
  for _, info in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    record(info.bufnr)
  end
end

return M
