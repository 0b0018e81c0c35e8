-- What an `edit` of OpenCode 1.x may have made of a file. These are only candidates: the host's diff picks among them,
-- so its fuzzy matching need not be copied, only covered.
local M = {}

---Bounds the work on a file of near-identical lines.
local MAX_SPANS = 200

---@param content string
---@return string
function M.to_lf(content)
  return (content:gsub("\r\n", "\n"))
end

---@param line string
---@return string # Equal for lines that any of the host's matchers takes as the same
local function loosely(line)
  return (line:gsub("[%s\\]+", ""))
end

local ESCAPES = { n = "\n", t = "\t", r = "\r" }

---@param content string
---@return string
local function unescaped(content)
  return (content:gsub("\\([ntr'\"`\\\n$])", function(character)
    return ESCAPES[character] or character
  end))
end

---Blocks of whole lines that begin and end like `old`, those of its own length first.
---@param lines string[]
---@param old string
---@return string[]
local function blocks(lines, old)
  local wanted = vim.split(old, "\n", { plain = true })
  wanted[#wanted] = (#wanted == 1 or wanted[#wanted] ~= "") and wanted[#wanted] or nil
  local opening, closing, alike, others = loosely(wanted[1]), loosely(wanted[#wanted]), {}, {}
  for first, line in ipairs(lines) do
    if #alike + #others < MAX_SPANS and loosely(line) == opening then
      for last = first, math.min(first + 2 * #wanted + 2, #lines) do
        if loosely(lines[last]) == closing then
          table.insert(last - first + 1 == #wanted and alike or others, table.concat(lines, "\n", first, last))
        end
      end
    end
  end
  return vim.list_extend(alike, others)
end

---@param content string
---@param old string
---@return string[] # In the order in which the host would try them
local function fuzzy(content, old)
  local lines = vim.split(content, "\n", { plain = true })
  local spans = blocks(lines, old)
  local words = vim.tbl_map(vim.pesc, vim.split(old, "%s+", { trimempty = true }))
  local within_line = #old < 2000 and words[1] and table.concat(words, "%s+")
  for _, line in ipairs(within_line and lines or {}) do
    if #spans < 2 * MAX_SPANS then
      spans[#spans + 1] = loosely(line) == loosely(old) and line or line:match(within_line --[[@as string]])
    end
  end
  vim.list_extend(spans, { unescaped(old), vim.trim(old) })
  return vim.list_extend(spans, blocks(lines, unescaped(old)))
end

---Replaces as JavaScript's `replaceAll` does, `$` patterns included, or else the one occurrence, literally.
---@param content string
---@param span string
---@param new string
---@param all? boolean
---@return string?
local function replace(content, span, new, all)
  local pieces, position = {}, 1
  local first, last = content:find(span, 1, true)
  if span == "" or not first or (not all and content:find(span, first + 1, true)) then
    return nil
  end
  while first do
    local function expand(sign)
      return sign == "$" and "$"
        or sign == "&" and span
        or sign == "`" and content:sub(1, first - 1)
        or content:sub(last + 1)
    end
    pieces[#pieces + 1] = content:sub(position, first - 1) .. (all and new:gsub("%$([$&`'])", expand) or new)
    position = last + 1
    first, last = content:find(span, position, true)
  end
  return table.concat(pieces) .. content:sub(position)
end

---@param content string Without its BOM
---@param edit { oldString: string, newString: string, replaceAll?: boolean }
---@param fits fun(candidate: string): boolean
---@return string?
function M.find(content, edit, fits)
  if edit.oldString == "" then
    return fits(edit.newString) and edit.newString or nil
  end
  local ending = content:find("\r\n", 1, true) and "\r\n" or "\n"
  local old, new = M.to_lf(edit.oldString):gsub("\n", ending), M.to_lf(edit.newString):gsub("\n", ending)
  local function try(span)
    local candidate = replace(content, span, new, edit.replaceAll == true)
    return candidate and fits(candidate) and candidate or nil
  end
  return try(old) or vim.iter(fuzzy(content, old)):fold(nil, function(found, span)
    return found or try(span)
  end)
end

return M
