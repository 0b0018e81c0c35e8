-- Finds a chunk's lines in a file.
local M = {}

---Makes equal what one search takes as the same.
---@alias stet.Pass fun(line: string): string

M.SPACES = "\u{a0}\u{2002}\u{2003}\u{2004}\u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{202f}\u{205f}\u{3000}"

---@param characters table<string, string> Typographic characters, by their plain form
---@return stet.Pass
function M.folding(characters)
  local plain = {}
  for ascii, typographic in pairs(characters) do
    for character in typographic:gmatch("[\194-\244][\128-\191]+") do
      plain[character] = ascii
    end
  end
  return function(line)
    return vim.trim((line:gsub("[\194-\244][\128-\191]+", plain)))
  end
end

M.TYPOGRAPHY =
  { ["'"] = "‘’‚‛", ['"'] = "“”„‟", ["-"] = "‐‑‒–—―−", [" "] = "\u{a0}", ["..."] = "…" }

---@param characters table<string, string>
---@return stet.Pass[] # Exact, then without trailing blanks, without any outer blanks, and with `characters` folded
function M.loosening(characters)
  local function trim_end(line)
    return line:match("^.*%S") or ""
  end
  return { tostring, trim_end, vim.trim, M.folding(characters) }
end

local DEFAULT_PASSES = M.loosening(M.TYPOGRAPHY)

---@param lines string[]
---@param wanted string[]
---@param first integer The offsets to try
---@param last integer
---@param normal stet.Pass
---@return integer?
local function scan(lines, wanted, first, last, normal)
  local pattern, seen = vim.tbl_map(normal, wanted), {}
  for offset = first, last do
    local i = 0
    repeat
      i = i + 1
      seen[offset + i] = seen[offset + i] or normal(lines[offset + i] or "")
    until pattern[i] ~= seen[offset + i]
    if i > #pattern then
      return offset
    end
  end
end

---@param lines string[]
---@param from integer
---@param normal stet.Pass
---@return string[] # The lines after `from` that are not blank
---@return integer[] # Their numbers
local function filled(lines, from, normal)
  local kept, numbers = {}, {}
  for i = from + 1, #lines do
    if normal(lines[i]) ~= "" then
      kept[#kept + 1], numbers[#numbers + 1] = lines[i], i
    end
  end
  return kept, numbers
end

---@param lines string[]
---@param wanted string[]
---@param from integer Lines to skip
---@param dialect stet.Dialect
---@param at_end? boolean
---@return integer? # How many lines come before the match
---@return boolean? unsure The agent may find a match that does not pair up line by line
function M.lines(lines, wanted, from, dialect, at_end)
  local last = #lines - #wanted
  for _, normal in ipairs(dialect.passes or DEFAULT_PASSES) do
    local at = at_end and last >= from and scan(lines, wanted, last, last, normal) or nil
    if not at and not (at_end and dialect.requires_end_of_file) then
      at = scan(lines, wanted, from, last, normal)
    end
    if at then
      return at
    elseif dialect.skips_blank_lines then
      local rest, pattern = filled(lines, from, normal), filled(wanted, 0, normal)
      return nil, scan(rest, pattern, 0, #rest - #pattern, normal) ~= nil
    end
  end
end

---@param lines string[]
---@param anchor string
---@param from integer Lines to skip
---@param dialect stet.Dialect
---@return integer? # The number of the anchor's line
---@return boolean? unsure
function M.after_anchor(lines, anchor, from, dialect)
  local at = M.lines(lines, { anchor }, from, dialect)
  if at or not dialect.partial_anchors then
    return at and at + 1
  end
  for i = from + 1, #lines do
    if lines[i]:find(vim.trim(anchor), 1, true) then
      return i
    end
  end
  return nil, true
end

return M
