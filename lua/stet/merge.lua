-- Three-way merge of exact bytes.
local text = require("stet.text")

local M = {}

local OPENING, DIVIDER, CLOSING = "<<<<<<< yours", "=======", ">>>>>>> proposed"

---@param ours string
---@param theirs string
---@return string
local function markers(ours, theirs)
  local ending = (ours .. theirs):match("\r?\n") or "\n"
  local function closed(side)
    return (side == "" or side:sub(-1) == "\n") and side or side .. ending
  end
  return OPENING .. ending .. closed(ours) .. DIVIDER .. ending .. closed(theirs) .. CLOSING .. ending
end

---@param bytes? string
---@return boolean
function M.has_markers(bytes)
  return bytes ~= nil and (bytes:find(OPENING, 1, true) or bytes:find(CLOSING, 1, true)) ~= nil
end

---One side's changes, consumed in order.
---@class stet.MergeSide
---@field lines string[]
---@field hunks stet.Hunk[]
---@field next integer
---@field shift integer How many lines the hunks consumed so far have added

---@param side stet.MergeSide
---@return number # Where the next hunk starts; an insertion comes before a replacement of the same line
local function position(side)
  local hunk = side.hunks[side.next]
  return hunk and hunk.old + (hunk.removed > 0 and 0.5 or 0) or math.huge
end

---@param side stet.MergeSide
---@return integer # The base line that the hunk ends at
local function consume(side)
  local hunk = side.hunks[side.next]
  side.next, side.shift = side.next + 1, side.shift + hunk.added - hunk.removed
  return hunk.old + hunk.removed
end

---@param base string
---@param ours string
---@param theirs string
---@return string, boolean
local function merge_lines(base, ours, theirs)
  local a = { lines = text.lines(ours), hunks = text.hunks(base, ours), next = 1, shift = 0 }
  local b = { lines = text.lines(theirs), hunks = text.hunks(base, theirs), next = 1, shift = 0 }
  local lines, pieces, done, conflict = text.lines(base), {}, 0, false
  local function add(piece)
    local previous = pieces[#pieces]
    if piece ~= "" then
      -- One side took the final newline away and the other wrote below it.
      pieces[#pieces + 1] = previous and previous:sub(-1) ~= "\n" and (base:match("\r?\n") or "\n") .. piece or piece
    end
  end
  while math.min(position(a), position(b)) < math.huge do
    local at = math.min(position(a), position(b))
    local start, stop, a_shift, b_shift = math.floor(at), math.floor(at), a.shift, b.shift
    -- Gather every hunk that overlaps this one, or one that it overlaps.
    repeat
      stop = math.max(stop, consume(position(a) <= position(b) and a or b))
      local following = math.min(position(a), position(b))
    until following >= stop and following ~= at
    local was = table.concat(lines, "", start + 1, stop)
    local mine = table.concat(a.lines, "", start + a_shift + 1, stop + a.shift)
    local other = table.concat(b.lines, "", start + b_shift + 1, stop + b.shift)
    local agreed = (mine == was or mine == other) and other or other == was and mine or nil
    add(table.concat(lines, "", done + 1, start))
    add(agreed or markers(mine, other))
    done, conflict = stop, conflict or not agreed
  end
  add(table.concat(lines, "", done + 1))
  return table.concat(pieces), conflict
end

---Nil stands for no such file. On a conflict the result holds both sides between markers.
---@param base? string
---@param ours? string
---@param theirs? string
---@return string? merged
---@return boolean conflict
function M.three_way(base, ours, theirs)
  if ours == base or ours == theirs then
    return theirs, false
  elseif theirs == base then
    return ours, false
  elseif not (base and ours and theirs) then
    return markers(ours or "", theirs or ""), true
  end
  return merge_lines(base, ours, theirs)
end

return M
