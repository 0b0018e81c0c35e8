-- What the tools share that replace one piece of text by another.
local files = require("stet.hook.files")
local line_lists = require("stet.patch.lines")
local text = require("stet.text")

local M = {}

---@param content string
---@param piece string Not empty
---@return integer[] # Where it starts, without overlaps
function M.occurrences(content, piece)
  local starts = {}
  local first, last = content:find(piece, 1, true)
  while first do
    starts[#starts + 1] = first
    first, last = content:find(piece, last + 1, true)
  end
  return starts
end

---@param old string
---@param new string
---@return string # Stands in for a preview that can't be known
function M.diff(old, new)
  return text.unified(old .. "\n", new .. "\n")
end

---The replacement that turns a file into its new version.
---@param before string
---@param after string
---@param context number Unchanged lines around it
---@return string old
---@return string new
function M.span(before, after, context)
  local old, new = text.lines(files.decoded(before)), text.lines(files.decoded(after))
  local head, tail = line_lists.shared_edges(old, new)
  head, tail = math.max(head - context, 0), math.max(tail - context, 0)
  return table.concat(old, "", head + 1, #old - tail), table.concat(new, "", head + 1, #new - tail)
end

return M
