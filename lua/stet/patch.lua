-- The "*** Begin Patch" format. Agents apply it differently; a dialect holds the differences.
local indent = require("stet.patch.indent")
local line_lists = require("stet.patch.lines")
local seek = require("stet.patch.seek")
local text = require("stet.text")

local M = {}

---@class stet.Dialect
---@field strips_cr? boolean Carriage returns at the end of a patch line are dropped
---@field blank_is_context? boolean An empty line in a chunk is context, and not skipped
---@field lone_blank_is_optional? boolean A chunk that expects one blank line, and finds none, goes where the search began
---@field honours_end_of_file? boolean A match at the end wins
---@field requires_end_of_file? boolean No other match counts
---@field passes? stet.Pass[] How lines are compared, one search after the other
---@field skips_blank_lines? boolean A match may differ from the chunk in its blank lines
---@field indented_anchors? boolean An `@@` anchor keeps its indentation
---@field partial_anchors? boolean An `@@` anchor may be part of a line
---@field unordered? boolean A chunk may lie before the previous one
---@field appends_before_blank? boolean A chunk of additions alone goes before a blank last line
---@field inserts_at_anchor? boolean A chunk of additions alone goes after its anchor, and not to the end
---@field keeps_context? "all"|"in place" Which context lines keep the file's own text; without, the patch's is written
---@field reindents? boolean New lines follow the indentation of the lines that matched
---@field bom_is_text? boolean A BOM is part of the first line
---@field keeps_endings? boolean Old lines keep their endings, a lone CR too, and new ones get the file's first
---@field ending_sample? integer All lines get the usual ending of the first so many. Without either, a CR is text
---@field final_newline? "always"|"as before" Without, one is added unless the last line is blank
---@field sequential? boolean A later operation on a path sees the result of an earlier one

M.parse = require("stet.patch.parse")

---@class stet.Replacement
---@field at integer Lines before it
---@field removed integer
---@field new string[]
---@field order? number

---Cuts a replacement at the lines that stay the file's own.
---@param whole stet.Replacement
---@param kept table<integer, integer> For such a line of `new`, which of the removed ones it is
---@return stet.Replacement[]
local function around(whole, kept)
  local parts = { { at = whole.at, new = {} } }
  for i, line in ipairs(whole.new) do
    if kept[i] then
      parts[#parts].removed = whole.at + kept[i] - 1 - parts[#parts].at
      table.insert(parts, { at = whole.at + kept[i], new = {} })
    else
      table.insert(parts[#parts].new, line)
    end
  end
  parts[#parts].removed = whole.at + whole.removed - parts[#parts].at
  return parts
end

---@param lines string[]
---@param chunk stet.Chunk
---@param from integer
---@param dialect stet.Dialect
---@return stet.Replacement[]?
---@return boolean? unsure
local function locate(lines, chunk, from, dialect)
  local old, new = chunk.old, chunk.new
  if #old == 0 then
    local last = #lines - (dialect.appends_before_blank and lines[#lines] == "" and 1 or 0)
    return { { at = dialect.inserts_at_anchor and chunk.anchor and from or last, removed = 0, new = new } }
  end
  local at, unsure = seek.lines(lines, old, from, dialect, chunk.at_end)
  if not at and #old > (dialect.lone_blank_is_optional and 0 or 1) and old[#old] == "" then
    old, new = vim.list_slice(old, 1, #old - 1), vim.list_slice(new, 1, #new - (new[#new] == "" and 1 or 0))
    if #old == 0 then
      return { { at = from, removed = 0, new = new } }
    end
    at, unsure = seek.lines(lines, old, from, dialect, chunk.at_end)
  end
  if not at then
    return nil, unsure
  end
  local kept = {}
  for i = 1, #new do
    local is_in_place = dialect.keeps_context == "in place" and #new >= #old and new[i] == old[i]
    local context = dialect.keeps_context == "all" and chunk.context[i]
    kept[i] = is_in_place and i or context and context <= #old and context or nil
  end
  local placed = not dialect.reindents and new or indent.follow(new, old, vim.list_slice(lines, at + 1, at + #old))
  return placed and around({ at = at, removed = #old, new = placed }, kept), not placed
end

---@param lines string[]
---@param chunks stet.Chunk[]
---@param dialect stet.Dialect
---@return stet.Replacement[]? # In file order
---@return boolean? unsure
local function locate_all(lines, chunks, dialect)
  local replacements, from = {}, 0
  for _, chunk in ipairs(chunks) do
    ---@type integer?, stet.Replacement[]?, boolean?
    local start, parts, unsure = from, nil, nil
    if chunk.anchor then
      start, unsure = seek.after_anchor(lines, chunk.anchor, from, dialect)
    end
    if start then
      parts, unsure = locate(lines, chunk, start, dialect)
    end
    if not (start and parts) then
      return nil, unsure or (dialect.unordered and from > 0)
    end
    for _, part in ipairs(parts) do
      local goes_last = dialect.inserts_at_anchor and #chunk.old == 0 and not chunk.anchor
      part.order = #replacements + (goes_last and 2 ^ 32 or 0)
      table.insert(replacements, part)
    end
    from = #chunk.old > 0 and parts[#parts].at + parts[#parts].removed or start
  end
  table.sort(replacements, function(a, b)
    return a.at < b.at or (a.at == b.at and a.order < b.order)
  end)
  return replacements
end

---@param body string
---@param dialect stet.Dialect
---@return string[] lines
---@return string[] endings Of the lines that keep their own
---@return string ending Of all others
local function split(body, dialect)
  local lines, endings, position = {}, {}, 1
  while position <= #body do
    local stop = body:find((dialect.keeps_endings or dialect.ending_sample) and "[\r\n]" or "\n", position) or #body + 1
    local ending = body:match("^\r?\n?", stop)
    lines[#lines + 1] = body:sub(position, stop - 1)
    endings[#lines] = dialect.keeps_endings and ending ~= "" and ending or nil
    position = stop + #ending
  end
  return lines,
    endings,
    dialect.ending_sample and line_lists.usual_ending(body, dialect.ending_sample) or endings[1] or "\n"
end

---@param operation stet.Operation An add or an update
---@param before string
---@param dialect stet.Dialect
---@return string? # Nil where the patch does not apply
---@return boolean? unsure It may apply after all, in a way that is not known
function M.apply(operation, before, dialect)
  local body, bom = text.strip_bom(before)
  if dialect.bom_is_text then
    body, bom = before, ""
  end
  if dialect.ending_sample and (body .. " "):find("\r[^\n]") then
    return nil, true
  end
  local lines, endings, ending = split(body, dialect)
  local replacements, unsure = locate_all(lines, operation.chunks, dialect)
  if not replacements then
    return nil, unsure
  end
  local pieces, done = {}, 0
  local function put(line, own_ending)
    pieces[#pieces + 1], pieces[#pieces + 2] = line, own_ending or ending
  end
  table.insert(replacements, { at = #lines, removed = 0, new = {} })
  for _, replacement in ipairs(replacements) do
    for i = done + 1, replacement.at do
      put(lines[i], endings[i])
    end
    for _, line in ipairs(replacement.new) do
      put(line)
    end
    done = math.max(done, replacement.at + replacement.removed)
  end
  local stays_open = dialect.final_newline == "as before" and operation.kind == "update" and body:sub(-1) ~= "\n"
  local ends_blank = pieces[#pieces - 1] == ""
    and not (dialect.final_newline and operation.kind == "add" and #pieces > 2)
  if dialect.final_newline ~= "always" and (stays_open or ends_blank) then
    table.remove(pieces)
  end
  return bom .. table.concat(pieces)
end

return M
