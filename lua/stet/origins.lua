-- The bytes that each buffer was last read from or written as: what its unsaved typing is based on.
local M = {}

---@class stet.Origin
---@field bytes? string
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
  origins[buffer] = origins[buffer] or {}
  return origins[buffer]
end

---@param buffer integer
---@param written? boolean
local function record(buffer, written)
  -- Still modified after a write, it was written elsewhere.
  if vim.bo[buffer].buftype == "" and not vim.bo[buffer].modified then
    local origin = M.of(buffer)
    origin.saved = written and { time = M.now(), over = origin.bytes } or origin.saved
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
        M.of(event.buf).bytes = nil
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
