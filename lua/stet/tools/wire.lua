-- Sends a producer's messages. src/tools/messages.ts defines them, and src/tools/link.ts their envelope.
local rpc = require("stet.rpc")

local M = {}

-- As in src/tools/limits.ts, less room for a message's other fields.
local MAX_BYTES = 16 * 1024 * 1024 - 1024

local seq = 0

---@param value table
---@return table # The same, but encoded as an object even when it is empty
function M.object(value)
  return next(value) == nil and vim.empty_dict() or value
end

---Raises an error if `value` can't be sent.
---@param value any
---@param what string
function M.check(value, what)
  local ok, json = pcall(vim.json.encode, value)
  if not ok then
    error(("stet: %s is not JSON: %s"):format(what, json), 0)
  elseif #json > MAX_BYTES then
    error(("stet: %s is over the limit of 16 MiB"):format(what), 0)
  end
end

---@param link stet.Link
---@param message table
function M.send(link, message)
  rpc.send(link, { type = "tools", data = vim.base64.encode(vim.json.encode(message)) })
end

---@param link stet.Link
---@param request table
---@return integer seq The number that its "ack" will carry
function M.request(link, request)
  seq = seq + 1
  M.send(link, vim.tbl_extend("force", request, { seq = seq }))
  return seq
end

return M
