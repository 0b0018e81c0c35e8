-- Chooses parts of a difference, and turns them into edits.
local text = require("stet.text")

local M = {}

---Lines `start + 1` to `stop` become `lines`.
---@class stet.Edit
---@field start integer
---@field stop integer
---@field lines string[]

---@param hunks stet.Hunk[]
---@return stet.Hunk[] # From the new text to the old
function M.flipped(hunks)
  return vim.tbl_map(function(hunk)
    return { old = hunk.new, removed = hunk.added, new = hunk.old, added = hunk.removed }
  end, hunks)
end

---@param hunks stet.Hunk[]
---@param line integer Of the new text
---@return integer # How many hunks start before the line, or on it
function M.count_up_to(hunks, line)
  local low, high = 0, #hunks
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if hunks[middle].new < line then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---@param hunks stet.Hunk[]
---@param line integer Of the new text
---@return integer # The old line that is level with it, else the one above
---@return boolean changed
function M.old_line(hunks, line)
  local hunk = hunks[M.count_up_to(hunks, line)]
  if not hunk then
    return line, false
  elseif line <= hunk.new + hunk.added then
    return hunk.old + math.min(line - hunk.new, hunk.removed), true
  end
  return line - hunk.new - hunk.added + hunk.old + hunk.removed, false
end

---@param hunks stet.Hunk[]
---@param first integer Line of the new text
---@param last integer
---@return stet.Hunk[] # The parts of the hunks that are level with those lines
function M.within(hunks, first, last)
  local parts = {}
  for _, hunk in ipairs(hunks) do
    local from, to = math.max(first - 1 - hunk.new, 0), math.min(last - hunk.new, hunk.added)
    if from < to or (hunk.added == 0 and first <= hunk.new and hunk.new < last) then
      local old_from = math.min(from, hunk.removed)
      local old_to = to == hunk.added and hunk.removed or math.min(to, hunk.removed)
      table.insert(
        parts,
        { old = hunk.old + old_from, removed = old_to - old_from, new = hunk.new + from, added = to - from }
      )
    end
  end
  return parts
end

---@param hunks stet.Hunk[]
---@param line integer Of the new text
---@return stet.Hunk? # The hunk that holds the line
function M.at(hunks, line)
  local hunk = hunks[M.count_up_to(hunks, line)]
  return hunk and line <= hunk.new + hunk.added and hunk or nil
end

---@param hunks stet.Hunk[]
---@param first integer Line of the new text
---@param last integer
---@return stet.Hunk? # A removal just above those lines, else just below: it has no line to put the cursor on
function M.beside(hunks, first, last)
  return vim.iter(hunks):find(function(hunk)
    return hunk.added == 0 and (hunk.new == first - 1 or hunk.new == last)
  end)
end

---@param hunks stet.Hunk[]
---@param old string[]
---@return stet.Edit[] # To the new text, in order, that bring those hunks' old lines back
function M.reverting(hunks, old)
  return vim.tbl_map(function(hunk)
    local lines = vim.list_slice(old, hunk.old + 1, hunk.old + hunk.removed)
    return { start = hunk.new, stop = hunk.new + hunk.added, lines = lines }
  end, hunks)
end

---Makes fewer, larger edits with the same effect.
---@param edits stet.Edit[]
---@param lines string[] What they apply to
---@param spared integer[] Lines that no edit may grow over
---@return stet.Edit[]
function M.coalesced(edits, lines, spared)
  local merged = {}
  for _, edit in ipairs(edits) do
    local last = merged[#merged]
    local is_apart = not last
    for _, line in ipairs(spared) do
      is_apart = is_apart or (last.stop < line and line <= edit.start)
    end
    if is_apart then
      last = { start = edit.start, stop = edit.start, lines = {} }
      table.insert(merged, last)
    end
    vim.list_extend(vim.list_extend(last.lines, lines, last.stop + 1, edit.start), edit.lines)
    last.stop = edit.stop
  end
  return merged
end

---@param before string
---@param lossy string `before` with U+FFFD for the bytes that are not UTF-8
---@param after string
---@return string # `after`, with the lines restored that differ from `before` only by that damage
function M.repaired(before, lossy, after)
  local intact, lines = text.lines(before), text.lines(after)
  local hunks = text.hunks(lossy, after)
  local damaged = text.lines(lossy)
  for i = 1, #lines do
    local old, changed = M.old_line(hunks, i)
    if not changed and damaged[old]:find("\239\191\189", 1, true) then
      lines[i] = intact[old]
    end
  end
  return table.concat(lines)
end

return M
