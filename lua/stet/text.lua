-- Lines and differences of exact bytes.
local M = {}

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

M.BOM = "\239\187\191"

---@param bytes string
---@return string[] # Each line with its own ending, so that joining them gives the bytes back
function M.lines(bytes)
  local lines, start = {}, 1
  while start <= #bytes do
    local stop = bytes:find("\n", start, true) or #bytes
    lines[#lines + 1] = bytes:sub(start, stop)
    start = stop + 1
  end
  return lines
end

---@param bytes string
---@return string rest
---@return string bom The byte order mark, or ""
function M.strip_bom(bytes)
  if bytes:sub(1, 3) == M.BOM then
    return bytes:sub(4), M.BOM
  end
  return bytes, ""
end

---@param bytes? string
---@return boolean
function M.is_binary(bytes)
  return bytes ~= nil and bytes:find("\0", 1, true) ~= nil
end

---Lines `old + 1` to `old + removed` become lines `new + 1` to `new + added`.
---@class stet.Hunk
---@field old integer
---@field removed integer
---@field new integer
---@field added integer

---@param old string
---@param new string
---@return stet.Hunk[]
function M.hunks(old, new)
  local hunks = {}
  local indices = diff(old, new, { result_type = "indices" }) --[[@as integer[][] ]]
  for i, range in ipairs(indices) do
    local old_start, removed, new_start, added = unpack(range)
    hunks[i] =
      { old = old_start - math.min(removed, 1), removed = removed, new = new_start - math.min(added, 1), added = added }
  end
  return hunks
end

---@param old string
---@param new string
---@return string
function M.unified(old, new)
  return diff(old, new, { ctxlen = 2 }) --[[@as string]]
end

return M
