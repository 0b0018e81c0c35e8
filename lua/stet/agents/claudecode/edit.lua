-- The bytes that Claude Code's Edit tool writes.
local line_lists = require("stet.patch.lines")
local replacing = require("stet.hook.replacing")
local text = require("stet.text")

local M = {}

local STRAIGHT = { ["‘"] = "'", ["’"] = "'", ["“"] = '"', ["”"] = '"' }
local CHARACTER = "[%z\1-\127\194-\244][\128-\191]*"

---@param content string
---@return string
local function straightened(content)
  return (content:gsub("\226\128[\152-\157]", STRAIGHT))
end

---@param content string
---@param old string
---@return string? # The first text that differs from `old` in its kind of quotes at most
local function find_curled(content, old)
  local first, last = straightened(content):find(straightened(old), 1, true)
  if not first then
    return nil
  end
  local start, stop, skipped = first, last, 0
  for position, quote in content:gmatch("()(\226\128[\152-\157])") do
    if STRAIGHT[quote] then
      start, stop = start + (position - skipped < first and 2 or 0), stop + (position - skipped <= last and 2 or 0)
      skipped = skipped + 2
    end
  end
  return content:sub(start, stop)
end

---@param new string
---@param found string
---@return string # With the kinds of curly quotes that `found` has
local function curled(new, found)
  local pairs_of = {
    ['"'] = (found:find("“", 1, true) or found:find("”", 1, true)) and { "“", "”" },
    ["'"] = (found:find("‘", 1, true) or found:find("’", 1, true)) and { "‘", "’" },
  }
  local previous = " "
  return (
    new:gsub(CHARACTER, function(character)
      local opens = previous:find("^[ \t\r\n(%[{]") or previous == "—" or previous == "–"
      previous = character
      return pairs_of[character] and pairs_of[character][opens and 1 or 2]
    end)
  )
end

---@param content string LF text
---@param args { old_string: string, new_string: string, replace_all?: boolean }
---@return string?
local function replace(content, args)
  local old, new = args.old_string, args.new_string
  if not content:find(old, 1, true) then
    local found = find_curled(content, old)
    if not found then
      return nil
    end
    old, new = found, curled(new, found)
  end
  if new == "" and old:sub(-1) ~= "\n" and content:find(old .. "\n", 1, true) then
    old = old .. "\n"
  end
  local pieces, position = {}, 1
  for _, start in ipairs(vim.list_slice(replacing.occurrences(content, old), 1, args.replace_all ~= true and 1 or nil)) do
    pieces[#pieces + 1] = content:sub(position, start - 1) .. new
    position = start + #old
  end
  return table.concat(pieces) .. content:sub(position)
end

---In a file of mixed endings, untouched lines keep theirs, and which lines those are is up to Claude Code's own diff.
---@param body string
---@param result string LF text
---@return string?
local function with_mixed_endings(body, result)
  local own, new = text.lines(body), text.lines(result)
  local old = text.lines(line_lists.with_ending(body, "\n"))
  local usual = line_lists.usual_ending(body)
  local head, tail = line_lists.shared_edges(old, new)
  head, tail = math.max(head - 1, 0), math.max(tail - 1, 0)
  local count = {}
  for side, lines in ipairs({ old, new }) do
    for i = head + 1, #lines - tail do
      count[lines[i]] = count[lines[i]] or { 0, 0 }
      count[lines[i]][side] = count[lines[i]][side] + 1
    end
  end
  local pieces, done, shared = {}, 0, #old - head - tail
  for _, hunk in ipairs(text.hunks(table.concat(old), result)) do
    vim.list_extend(pieces, own, done + 1, hunk.old)
    -- New lines end as those they replace or follow.
    local last = math.max(hunk.old + hunk.removed, 1)
    local ending = table.concat(own, "", math.min(hunk.old + 1, last), last):gsub("\r\n", ""):find("\n") and "\n"
      or usual
    table.insert(pieces, line_lists.with_ending(table.concat(new, "", hunk.new + 1, hunk.new + hunk.added), ending))
    done, shared = hunk.old + hunk.removed, shared - hunk.removed
  end
  for _, sides in pairs(count) do
    shared = shared - (sides[1] * sides[2] > 1 and math.huge or sides[1] * sides[2])
  end
  return shared == 0 and table.concat(vim.list_extend(pieces, own, done + 1)) or nil
end

---@param before? string
---@param args { old_string: string, new_string: string, replace_all?: boolean }
---@return string? # Nil where that can't be known
function M.apply(before, args)
  local body, bom = text.strip_bom(before or "")
  local content = line_lists.with_ending(body, "\n")
  local result = args.old_string == "" and args.new_string or replace(content, args)
  if result and content ~= body then
    local is_uniform = line_lists.with_ending(body, "\r\n") == body
    result = is_uniform and line_lists.with_ending(result, "\r\n") or with_mixed_endings(body, result)
  end
  return result == "" and bom or result and M.keeping_bom(bom, result)
end

---@param bom string
---@param content string
---@return string
function M.keeping_bom(bom, content)
  return (content == "" or vim.startswith(content, text.BOM)) and content or bom .. content
end

return M
