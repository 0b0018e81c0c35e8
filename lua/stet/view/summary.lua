-- What is shown where a diff can't be: a request's text, and binary, huge or unknown files.
local display = require("stet.display")
local text = require("stet.text")

local M = {}

local MAX_LINES = 500000

---@param bytes? string
---@return boolean
local function is_too_long(bytes)
  local stop = bytes and #bytes > MAX_LINES and 0 or nil
  for _ = 0, MAX_LINES do
    if not stop then
      break
    end
    stop = assert(bytes):find("\n", stop + 1, true)
  end
  return stop ~= nil
end

---@param file { unknown?: string, before?: string, after?: string }
---@return string? # Why its sides are not shown
function M.reason(file)
  if file.unknown then
    return "unknown"
  elseif text.is_binary(file.before) or text.is_binary(file.after) then
    return "binary"
  end
  return (is_too_long(file.before) or is_too_long(file.after)) and "too long" or nil
end

---@param bytes string
---@return string[]
local function as_lines(bytes)
  return vim.split(bytes:gsub("\n$", ""), "\n", { plain = true })
end

---@param bytes? string
---@return string
local function size(bytes)
  return bytes and ("%d bytes"):format(#bytes) or "no file"
end

---@param proposal stet.Proposal
---@param file? stet.File
---@return string[]? lines Nil where the file has a diff
---@return string? filetype
function M.of(proposal, file)
  if not file then
    return as_lines(proposal.text or proposal.title), proposal.filetype
  elseif file.unknown and file.diff then
    return as_lines(file.diff), "diff"
  elseif file.unknown then
    return { display.printable(("%s %s"):format(file.kind, file.path)) }
  end
  local reason = M.reason(file)
  return reason
    and {
      reason == "binary" and "A binary file." or ("A file of more than %d lines."):format(MAX_LINES),
      "",
      "Now:      " .. size(file.before),
      "Proposed: " .. size(file.after),
    }
end

return M
