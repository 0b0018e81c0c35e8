-- The bytes that Copilot CLI's edit tool writes.
local indent = require("stet.patch.indent")
local line_lists = require("stet.patch.lines")
local replacing = require("stet.hook.replacing")
local seek = require("stet.patch.seek")
local text = require("stet.text")

local M = {}

---How many lines decide the ending of new ones.
M.ENDING_SAMPLE = 5

local fold = seek.folding(vim.tbl_extend("force", seek.TYPOGRAPHY, { [" "] = seek.SPACES .. text.BOM }))

---Copilot's loose match ignores blanks, case and typography.
---@type stet.Pass
function M.loosely(line)
  return (fold(line):gsub("%s+", ""):lower())
end

---@param content string
---@return string[]
local function split(content)
  return vim.split(content, "\n", { plain = true })
end

---@param content string
---@param first integer
---@param last integer
---@param new string
---@return string
local function splice(content, first, last, new)
  local is_whole_line = (first == 1 or content:sub(first - 1, first - 1) == "\n") and content:sub(last, last) ~= "\n"
  local ending = new == "" and is_whole_line and content:match("^\r?\n", last + 1) or ""
  return content:sub(1, first - 1)
    .. line_lists.with_ending(new, line_lists.usual_ending(content, M.ENDING_SAMPLE))
    .. content:sub(last + 1 + #ending)
end

---Only a match of whole lines, which pair up one by one, has a known result.
---@param content string
---@param old string
---@param new string
---@return string?
local function replace_loosely(content, old, new)
  if old:sub(-1) == "\n" and content:sub(-1) == "\n" and (new == "" or new:sub(-1) == "\n") then
    old, new = old:sub(1, -2), new:sub(1, -2)
  end
  local lines, wanted, fresh = split(content), split(old), split(new)
  local function has_blank_edge(list)
    return M.loosely(list[1]) == "" or M.loosely(list[#list]) == ""
  end
  local at = seek.lines(lines, wanted, 0, { passes = { M.loosely } })
  if
    not at
    or has_blank_edge(wanted)
    or (new ~= "" and has_blank_edge(fresh))
    or vim.startswith(lines[at + 1], text.BOM)
  then
    return nil
  end
  local found = vim.list_slice(lines, at + 1, at + #wanted)
  -- A first line that is given without its indentation may shift the others too.
  local starts_late = wanted[1]:match("^%s*") ~= found[1]:match("^%s*")
    and wanted[2]
    and wanted[2]:match("^%s*") == found[2]:match("^%s*")
  local replacement = not starts_late and indent.follow(fresh, wanted, found) or nil
  local first = #table.concat(lines, "\n", 1, at) + math.min(at, 1) + 1
  local last = first + #table.concat(found, "\n"):gsub("\r$", "") - 1
  return replacement and splice(content, first, last, table.concat(replacement, "\n"))
end

---@param content string
---@param old string
---@param new string
---@return string? # Nil where that can't be known, or the edit fails
---@return string? failure
function M.apply(content, old, new)
  if old == new then
    return nil, "old_str and new_str are the same"
  elseif old == "" then
    return content == "" and new or nil, "old_str is required"
  end
  local starts = replacing.occurrences(content, old)
  if #starts == 1 then
    return splice(content, starts[1], starts[1] + #old - 1, new)
  elseif #starts > 1 then
    return nil, "old_str matches more than once"
  end
  old, new = line_lists.with_ending(old, "\n"), line_lists.with_ending(new, "\n")
  local count = M.loosely(old) ~= "" and #replacing.occurrences(M.loosely(content), M.loosely(old))
  return count == 1 and replace_loosely(content, old, new) or nil, count == 0 and "No match found for old_str" or nil
end

return M
