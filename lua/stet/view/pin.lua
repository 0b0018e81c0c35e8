-- :Stet note: adds, changes or removes the note at the cursor.
local keys = require("stet.view.keys")
local notes = require("stet.view.notes")
local selection = require("stet.selection")
local stage = require("stet.view.stage")

local M = {}

---@param proposal stet.Proposal
local function check_pending(proposal)
  if proposal.state ~= "pending" then
    error("this proposal has been answered", 0)
  end
end

---@param scene stet.Scene
---@param range? [integer, integer]
---@return stet.Page
---@return stet.Note # Without its text
local function target(scene, range)
  local focus = scene.windows:focus()
  if focus ~= "text" and focus ~= "old" and focus ~= "main" then
    error("put the cursor on a line of the proposal", 0)
  end
  local page = focus == "text" and scene.review:page_of() or scene.review:page()
  page:sync()
  local function proposed(line)
    local is_old = vim.api.nvim_get_current_buf() == page.old and page.lines[1]
    return is_old and math.max(selection.old_line(selection.flipped(page:hunks()), line), 1) or line
  end
  local first, last = unpack(range or { vim.fn.line("."), vim.fn.line(".") })
  return page, { path = page.file and page.file.path, first = proposed(first), last = proposed(last), text = "" }
end

---@param scene stet.Scene
---@param text? string When absent it is asked for, starting from the note that is there; none removes that
---@param range? [integer, integer]
function M.note(scene, text, range)
  local proposal = scene.review.proposal
  check_pending(proposal)
  local page, note = target(scene, range)
  local existing = not text
    and vim.iter(notes.of(page)):find(function(other)
      return other.first <= note.first and note.last <= other.last
    end)
  local function pin(answer)
    check_pending(proposal)
    page:sync()
    note = existing or note
    note.text = answer
    proposal.notes[#proposal.notes + 1] = not existing and note or nil
    proposal.notes = vim.tbl_filter(function(other)
      return other.text ~= ""
    end, proposal.notes)
    if page:is_alive() then
      notes.anchor(page)
    end
    stage.redraw()
  end
  if text then
    return pin(text)
  end
  vim.ui.input({ prompt = "Note: ", default = existing and existing.text or nil }, function(answer)
    if answer then
      keys.reporting(pin, answer)
    end
  end)
end

return M
