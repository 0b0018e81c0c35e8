-- Where the cursor goes in a page.
local folds = require("stet.view.folds")
local removed = require("stet.view.removed")

local M = {}

---@param hunk stet.Hunk
---@return integer # The line that stands for it in the current buffer, which holds its new side
function M.line_of(hunk)
  return math.min(hunk.new + 1, vim.fn.line("$"))
end

---Shows what was removed above the first line, as Neovim scrolls no higher than that line by itself.
function M.reveal_top()
  local above = vim.fn.line(".") == 1 and vim.api.nvim_win_text_height(0, { start_row = 0, end_row = 0 }).fill or 0
  if above > 0 then
    vim.fn.winrestview({ topline = 1, topfill = math.min(above, vim.fn.winheight(0) - 1) })
  end
end

---Scrolls the cursor's line to the middle of the current window.
function M.centre()
  folds.open(vim.fn.line("."))
  vim.cmd("normal! zz")
end

---Shows what was removed below the last line, likewise.
---@param page stet.Page In the current window, with the cursor on its last line
function M.reveal_bottom(page)
  local last = page:hunks()[#page:hunks()]
  if last and last.added == 0 and last.new == #page.lines then
    M.centre()
  end
end

---@param page stet.Page In the current window
---@param hunk? stet.Hunk
function M.go_to(page, hunk)
  local line, column = hunk and M.line_of(hunk) or 1, 0
  if hunk and hunk.added > 0 and hunk.removed > 0 then
    column = removed.common_start(page.old_lines[hunk.old + 1], page.lines[hunk.new + 1])
  end
  vim.fn.cursor(line, column + 1)
  M.centre()
end

---@param page stet.Page
---@return stet.Hunk? # Its first conflict, else its first change
function M.first(page)
  for i, line in ipairs(page.file and page.file.conflict and page.lines or {}) do
    if require("stet.merge").has_markers(line) then
      return { old = 0, removed = 0, new = i - 1, added = 1 }
    end
  end
  return page:hunks()[1]
end

return M
