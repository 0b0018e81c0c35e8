-- Leaving out hunks, lines and files, and taking that back.
local cursor = require("stet.view.cursor")
local display = require("stet.display")
local log = require("stet.log")
local model = require("stet.proposal")
local selection = require("stet.selection")

local M = {}

---Once anything is dropped stet writes the files itself, and need not copy the agent's damage.
---@param review stet.Review
local function repair(review)
  for _, file in ipairs(review.proposal.files) do
    if file.lossy and file.after and file.original.before then
      file.after = selection.repaired(file.original.before, file.lossy, file.after)
    end
  end
end

---@param file stet.File
---@return boolean dropped
local function toggle_file(file)
  local is_undone = not file.from and not file.unknown and file.after == file.before and file.after ~= file.proposed
  if is_undone then
    file.after = file.proposed
    file.kind = model.kind(file)
  end
  file.dropped = not (file.dropped or is_undone) or nil
  return file.dropped == true
end

---@param hunks stet.Hunk[]
---@param first integer
---@param last? integer Nil takes the whole hunk at `first`
---@return stet.Hunk[]
local function covered(hunks, first, last)
  return last and selection.within(hunks, first, last) or { selection.at(hunks, first) }
end

---@param page stet.Page
---@param is_old boolean Whether the lines are those of the original side
---@param first integer
---@param last? integer
---@return boolean dropped
local function toggle_hunks(page, is_old, first, last)
  local proposed = display.lines(page.file.proposed, page.style)
  local hunks = is_old and selection.flipped(page:hunks()) or page:hunks()
  local function in_new(line)
    return is_old and math.max(selection.old_line(hunks, line), 1) or line
  end
  local function beside(candidates, from, to)
    return { selection.beside(candidates, from, to or from) }
  end
  local function revert(found, lines)
    page:revert(found, lines, true)
    -- Where a second drop takes it back.
    if not is_old then
      vim.fn.cursor(cursor.line_of(found[1]), 0)
    end
  end
  local dropped
  -- A removal has no line of its own, so the lines beside it count, once nothing is found on the lines themselves.
  for _, find in ipairs({ covered, beside }) do
    local found = find(hunks, first, last)
    if found[1] then
      revert(is_old and selection.flipped(found) or found, page.old_lines)
      return true
    end
    dropped = dropped or page:hunks_from(proposed)
    found = find(dropped, in_new(first), last and in_new(last))
    if found[1] then
      revert(found, proposed)
      return false
    end
  end
  error("there is no change here to drop", 0)
end

---@param scene stet.Scene
---@param range? [integer, integer]
function M.toggle(scene, range)
  local review, focus = scene.review, scene.windows:focus()
  local proposal, page = review.proposal, review:page()
  if proposal.state ~= "pending" or not proposal.editable then
    error(proposal.state == "pending" and "this request is answered whole" or "this proposal has been answered", 0)
  elseif focus ~= "list" and focus ~= "old" and focus ~= "main" then
    error("put the cursor on a change, or on a file in the list", 0)
  end
  review:sync()
  local first, last = unpack(range or { vim.fn.line(".") })
  local file, dropped = assert(page.file), false
  if focus == "list" then
    for index = first, last or first do
      dropped = toggle_file(proposal.files[index]) or dropped
    end
  elseif page:is_struck_out() or not page.old or (not page:hunks()[1] and file.after == file.proposed) then
    dropped = toggle_file(file)
  else
    dropped = toggle_hunks(page, vim.api.nvim_get_current_buf() == page.old, first, last)
    page:sync()
    log.notify(dropped and "dropped; again takes it back" or "taken back")
  end
  if dropped then
    repair(review)
  end
end

return M
