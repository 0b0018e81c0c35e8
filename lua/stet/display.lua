-- Exact bytes as buffer lines, and back. What both sides of a change share stays out of the lines; what they
-- differ in is spelled out there, so that it can be seen, dropped and edited like any other text.
local text = require("stet.text")

local M = {}

---@class stet.Style
---@field crlf boolean Lines end in CRLF, unless they carry `lf_mark`. Otherwise in LF, and a CR shows as ^M
---@field bom boolean Both sides start with a byte order mark
---@field unended boolean Neither side has a final newline. Where only one lacks it, its last line is `end_mark`
---@field lf_mark string
---@field end_mark string

local CR, LF = 13, 10
-- Of the lines that two texts start and end with, enough for hunks to settle where a diff of the whole puts them.
local DIFFED_CONTEXT = 1000

---@param bytes string
---@return boolean?  # Nil where no line ends
local function is_mostly_crlf(bytes)
  local stop = bytes:find("\n", 1, true)
  if not stop or not bytes:find("\r\n", 1, true) then
    return stop and false
  end
  local lead = 0
  while stop do
    lead = lead + (bytes:byte(stop - 1) == CR and 1 or -1)
    stop = bytes:find("\n", stop + 1, true)
  end
  return lead > 0
end

---@param mark string
---@param padding string
---@param sides string[]
---@return string # A mark that can't be mistaken for content
local function unused(mark, padding, sides)
  for _, side in ipairs(sides) do
    while side:find(mark, 1, true) do
      mark, padding = mark .. padding, padding .. padding
    end
  end
  return mark
end

---@param before? string
---@param after? string
---@return stet.Style
function M.style(before, after)
  local sides = { after or before or "", before or after or "" }
  local style = { crlf = is_mostly_crlf(sides[1]), bom = true, unended = true }
  if style.crlf == nil then
    style.crlf = is_mostly_crlf(sides[2]) or false
  end
  for _, side in ipairs(sides) do
    style.bom = style.bom and vim.startswith(side, text.BOM)
    style.unended = style.unended and side ~= "" and side ~= text.BOM and side:byte(-1) ~= LF
  end
  style.lf_mark = unused("␊", "␊", sides)
  style.end_mark = unused("\\ No newline at end of file", ".", sides)
  return style
end

---@param bytes? string One of the sides that `style` was made for
---@param style stet.Style
---@return string[]
function M.lines(bytes, style)
  bytes = bytes or ""
  local lines, count, start, crlf = {}, 0, style.bom and #text.BOM + 1 or 1, style.crlf
  while start <= #bytes do
    local stop = bytes:find("\n", start, true)
    count = count + 1
    if not stop then
      lines[count], lines[count + 1] = bytes:sub(start), not style.unended and style.end_mark or nil
      break
    elseif not crlf then
      lines[count] = bytes:sub(start, stop - 1)
    elseif bytes:byte(stop - 1) == CR then
      lines[count] = bytes:sub(start, stop - 2)
    else
      lines[count] = bytes:sub(start, stop - 1) .. style.lf_mark
    end
    start = stop + 1
  end
  return lines
end

---@param lines string[]
---@param first integer
---@param last integer
---@return string
local function joined(lines, first, last)
  return first <= last and table.concat(lines, "\n", first, last) .. "\n" or ""
end

---@param old string[]
---@param new string[]
---@return integer head How many lines they start with alike
---@return integer tail How many of the rest they end with alike
function M.shared(old, new)
  local head, tail, shortest = 0, 0, math.min(#old, #new)
  while head < shortest and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while head + tail < shortest and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  return head, tail
end

---@param old string[]
---@param new string[]
---@return stet.Hunk[]
function M.hunks(old, new)
  local head, tail = M.shared(old, new)
  head, tail = math.max(head - DIFFED_CONTEXT, 0), math.max(tail - DIFFED_CONTEXT, 0)
  local hunks = text.hunks(joined(old, head + 1, #old - tail), joined(new, head + 1, #new - tail))
  for _, hunk in ipairs(hunks) do
    hunk.old, hunk.new = hunk.old + head, hunk.new + head
  end
  return hunks
end

---@param lines string[]
---@param style stet.Style
---@return string
function M.bytes(lines, style)
  local pieces, count, unended = { style.bom and text.BOM or "" }, 1, style.unended
  for _, line in ipairs(lines) do
    if line == style.end_mark then
      unended = true
    elseif style.crlf and line:find(style.lf_mark, 1, true) then
      -- Anywhere in the line, as `A` types behind the mark.
      pieces[count + 1], pieces[count + 2], count = line:gsub(style.lf_mark, ""), "\n", count + 2
    else
      pieces[count + 1], pieces[count + 2], count = line, style.crlf and "\r\n" or "\n", count + 2
    end
  end
  return table.concat(pieces, "", 1, unended and count > 1 and count - 1 or count)
end

---@param line string From a model, a file or a path
---@return string # On one line, with control characters and bidirectional overrides spelled out
function M.printable(line)
  return line:find("[^ -~]") and vim.fn.strtrans((line:gsub("\n", "^J"):gsub("%z", "\n"))) or line
end

return M
