-- Removed lines as rows of highlighted chunks, for the inline layout.
local display = require("stet.display")
local syntax = require("stet.view.syntax")

local M = {}

local CHARACTER = "[^\128-\191]?[\128-\191]*"
local MAX_WORD_DIFF_BYTES = 1000

---@alias stet.Span [integer, integer] First and last byte

---@param line string
---@return string[] # Its words and other characters
---@return integer[] # Where each starts, and where the next would
local function words(line)
  local list, starts, start = {}, {}, 1
  while start <= #line do
    local word = line:match("^[%w_\128-\255]+", start) or line:sub(start, start)
    table.insert(list, word)
    table.insert(starts, start)
    start = start + #word
  end
  table.insert(starts, start)
  return list, starts
end

---@param old string
---@param new string
---@return integer # How many bytes they start with in common
function M.common_start(old, new)
  local count, most = 0, math.min(#old, #new)
  while count < most and old:byte(count + 1) == new:byte(count + 1) do
    count = count + 1
  end
  return count
end

---@param old string
---@param new string
---@return stet.Span[] old What differs in each
---@return stet.Span[] new
function M.spans(old, new)
  local skipped = math.max(#old, #new) > MAX_WORD_DIFF_BYTES and M.common_start(old, new) or 0
  local old_words, old_starts = words(old:sub(skipped + 1, skipped + MAX_WORD_DIFF_BYTES))
  local new_words, new_starts = words(new:sub(skipped + 1, skipped + MAX_WORD_DIFF_BYTES))
  local function add(spans, starts, before, count)
    spans[#spans + 1] = count > 0 and { skipped + starts[before + 1], skipped + starts[before + count + 1] - 1 } or nil
  end
  local old_spans, new_spans = {}, {}
  for _, hunk in ipairs(display.hunks(old_words, new_words)) do
    add(old_spans, old_starts, hunk.old, hunk.removed)
    add(new_spans, new_starts, hunk.new, hunk.added)
  end
  return old_spans, new_spans
end

---Virtual lines neither wrap nor scroll sideways, so this wraps them.
---@param page stet.Page
---@param number integer
---@param spans stet.Span[]
---@param room { width: integer, height: integer }
---@return table[] # Rows of chunks, each with its stack of highlight groups
local function wrapped(page, number, spans, room)
  local line = page.old_lines[number]:sub(1, room.width * room.height * 4)
  local groups = syntax.groups(page.old, number, math.min(#line, vim.bo[page.old].synmaxcol))
  local changed, tabstop = {}, vim.bo[page.new].tabstop
  for _, span in ipairs(spans) do
    for column = span[1], span[2] do
      changed[column] = "StetChangeText"
    end
  end
  local rows, used = { {} }, 0
  for column, character in line:gmatch("()(" .. CHARACTER .. ")") do
    local shown = character == "\t" and (" "):rep(tabstop - used % tabstop) or display.printable(character)
    local width = shown:find("[\128-\255]") and vim.api.nvim_strwidth(shown) or #shown
    if used + width > room.width then
      rows[#rows + 1], used = {}, 0
    end
    local row, stack = rows[#rows], { "StetDeleteLine", groups[column] }
    stack[#stack + 1] = changed[column]
    if row[1] and row[#row][2][2] == stack[2] and row[#row][2][3] == stack[3] then
      row[#row][1] = row[#row][1] .. shown
    else
      row[#row + 1] = { shown, stack }
    end
    used = used + width
  end
  table.insert(rows[#rows], { (" "):rep(room.width - used), { "StetDeleteLine" } })
  return rows
end

---@type table<stet.Hunk, { room: table, rows: table }>
local cache = setmetatable({}, { __mode = "k" })

---@param page stet.Page
---@param hunk stet.Hunk
---@param room { width: integer, height: integer }
---@param gutter fun(old: integer|string, new: string, sign: string): string
---@return table # For `virt_lines`
function M.rows(page, hunk, room, gutter)
  if cache[hunk] and vim.deep_equal(cache[hunk].room, room) then
    return cache[hunk].rows
  end
  -- Neovim can't scroll through more virtual lines than the window is high.
  local rows, most = {}, math.max(room.height - 2, 2)
  for i = 1, hunk.removed do
    local number = hunk.old + i
    local spans = i <= hunk.added and M.spans(page.old_lines[number], page.lines[hunk.new + i]) or {}
    for j, row in ipairs(wrapped(page, number, spans, room)) do
      table.insert(row, 1, { j == 1 and gutter(number, "", "-") or gutter("", "", " "), "StetRemoved" })
      table.insert(rows, row)
    end
    if #rows > most then
      local rest = ("⋯ removed through line %d; :Stet layout shows it all"):format(hunk.old + hunk.removed)
      rows = vim.list_slice(rows, 1, most - 1)
      rows[most] = { { gutter("", "", "-"), "StetRemoved" }, { rest, "StetWarning" } }
      break
    end
  end
  cache[hunk] = { room = room, rows = rows }
  return rows
end

return M
