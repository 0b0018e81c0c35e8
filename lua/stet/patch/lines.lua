-- Lists of lines, and their endings.
local M = {}

---@param old string[]
---@param new string[]
---@return integer head How many lines both begin with
---@return integer tail How many of the others both end with
function M.shared_edges(old, new)
  local most, head, tail = math.min(#old, #new), 0, 0
  while head < most and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while head + tail < most and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  return head, tail
end

---@param content string
---@param sample? integer How many lines count; default: all
---@return string # CRLF if more than half of the lines end so, else LF
function M.usual_ending(content, sample)
  local lead = 0
  content:gsub("\r?\n", function(ending)
    lead = lead + (ending == "\n" and -1 or 1)
  end, sample)
  return lead > 0 and "\r\n" or "\n"
end

---@param content string
---@param ending string
---@return string
function M.with_ending(content, ending)
  return (content:gsub("\r?\n", ending))
end

return M
