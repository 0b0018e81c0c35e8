-- The list of a proposal's files, with kinds and line counts.
local buffer = require("stet.view.buffer")
local display = require("stet.display")
local model = require("stet.proposal")
local summary = require("stet.view.summary")
local text = require("stet.text")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("stet.list")
local KIND_GROUPS = { add = "StetAdded", delete = "StetRemoved", update = "StetChanged", move = "StetChanged" }
-- Counting means a diff. Past this many bytes in one paint, the rest waits for the next.
local COUNTED_BYTES = 256 * 1024

---@type table<stet.File, { before?: string, after?: string, added: integer, removed: integer }>
local counted = setmetatable({}, { __mode = "k" })

---@param proposal stet.Proposal
---@param file stet.File
---@return string
function M.name(proposal, file)
  local source = file.from and model.name(proposal, file.from) .. " → " or ""
  return display.printable(source .. model.name(proposal, file.path))
end

---@param file stet.File
---@return boolean
local function is_counted(file)
  return counted[file] ~= nil and counted[file].before == file.before and counted[file].after == file.after
end

---@param file stet.File
---@param page? stet.Page
local function count(file, page)
  local counts = { before = file.before, after = file.after, added = 0, removed = 0 }
  for _, hunk in ipairs(page and page:hunks() or text.hunks(file.before or "", file.after or "")) do
    counts.added, counts.removed = counts.added + hunk.added, counts.removed + hunk.removed
  end
  counted[file] = counts
end

---@param file stet.File
---@return [string, string][] # What follows its name
local function details(file)
  local chunks, reason = {}, summary.reason(file)
  if file.dropped or (model.is_left_out(file) and file.after ~= file.proposed) then
    return { { "dropped", "StetDropped" } }
  elseif reason then
    chunks = { { reason, "StetWarning" } }
  elseif is_counted(file) then
    chunks = { { "+" .. counted[file].added, "StetAdded" }, { "-" .. counted[file].removed, "StetRemoved" } }
  end
  chunks[#chunks + 1] = file.after ~= file.proposed and { "edited", "StetNote" } or nil
  chunks[#chunks + 1] = require("stet.rebase").is_unresolved(file) and { "conflict", "StetConflict" }
    or next(file.warnings) and { "!", "StetWarning" }
    or nil
  return chunks
end

---Puts the cursor on the file on show.
---@param window integer
---@param review stet.Review
function M.select(window, review)
  if vim.fn.line("$", window) ~= #review.proposal.files then
    M.draw(window, review)
  end
  vim.api.nvim_win_set_cursor(window, { review.index, 0 })
end

---Fills in the rows that may be in view; the others only name their file.
---@param window integer
---@param review stet.Review
---@return boolean complete Otherwise some counts are left for another call
function M.draw(window, review)
  local target, files = vim.api.nvim_win_get_buf(window), review.proposal.files
  local cursor, budget, is_complete = vim.fn.line(".", window), COUNTED_BYTES, true
  local lines, marks = {}, { { review.index - 1, 0, { line_hl_group = "StetSelected" } } }
  for i, file in ipairs(files) do
    lines[i] = ("%-6s %s "):format(file.kind, M.name(review.proposal, file))
    if math.abs(i - cursor) < vim.api.nvim_win_get_height(window) then
      if not is_counted(file) and not summary.reason(file) then
        is_complete = budget > 0
        if is_complete then
          count(file, review.pages[file])
          budget = budget - #(file.before or "") - #(file.after or "")
        end
      end
      table.insert(marks, { i - 1, 0, { end_col = #file.kind, hl_group = KIND_GROUPS[file.kind] } })
      for _, chunk in ipairs(details(file)) do
        table.insert(marks, { i - 1, #lines[i] + 1, { end_col = #lines[i] + 1 + #chunk[1], hl_group = chunk[2] } })
        lines[i] = lines[i] .. " " .. chunk[1]
      end
    end
  end
  buffer.panel(target, NAMESPACE, lines, marks)
  return is_complete
end

return M
