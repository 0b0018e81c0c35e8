-- The inline layout: the proposed side alone, with the removed lines as virtual lines. Only what is near the
-- viewport is decorated.
local Windows = require("stet.view.windows")
local folds = require("stet.view.folds")
local removed = require("stet.view.removed")
local selection = require("stet.selection")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("stet.inline")

---What the gutter is drawn from.
---@type { buffer: integer, hunks: stet.Hunk[], digits: integer, is_old: boolean }?
local shown

---@param old integer|string
---@param new integer|string
---@param sign string
---@return string
local function gutter(old, new, sign)
  local digits = assert(shown).digits
  return ("%" .. digits .. "s %" .. digits .. "s %s "):format(old, new, sign)
end

---For 'statuscolumn'.
---@return string
function M.column()
  local line = vim.v.lnum
  if not shown or shown.buffer ~= vim.api.nvim_get_current_buf() then
    return ""
  elseif vim.v.virtnum ~= 0 then
    return "%#LineNr#" .. gutter("", "", " ")
  elseif shown.is_old then
    return "%#StetRemoved#" .. gutter(line, "", "-")
  end
  local old, is_added = selection.old_line(shown.hunks, line)
  return is_added and "%#StetAdded#" .. gutter("", line, "+") or "%#LineNr#" .. gutter(old, line, " ")
end

function M.clear()
  if shown and vim.api.nvim_buf_is_valid(shown.buffer) then
    vim.api.nvim_buf_clear_namespace(shown.buffer, NAMESPACE, 0, -1)
  end
  shown = nil
end

---@param page stet.Page
---@param hunk stet.Hunk
---@param first integer The lines of the buffer that may come into view
---@param last integer
---@param room { width: integer, height: integer }
local function decorate(page, hunk, first, last, room)
  local function mark(row, column, options)
    vim.api.nvim_buf_set_extmark(page.new, NAMESPACE, row, column, options)
  end
  if hunk.added > 0 then
    mark(hunk.new, 0, { end_row = hunk.new + hunk.added, hl_group = "StetAddLine", hl_eol = true, priority = 50 })
  end
  for i = math.max(first - hunk.new, 1), math.min(hunk.added, hunk.removed, last - hunk.new) do
    for _, span in ipairs(select(2, removed.spans(page.old_lines[hunk.old + i], page.lines[hunk.new + i]))) do
      mark(hunk.new + i - 1, span[1] - 1, { end_col = span[2], hl_group = "StetChangeText", priority = 200 })
    end
  end
  if hunk.removed > 0 and hunk.new + 1 >= first then
    local is_last = hunk.new >= #page.lines and #page.lines > 0
    mark(is_last and hunk.new - 1 or hunk.new, 0, {
      virt_lines = removed.rows(page, hunk, room, gutter),
      virt_lines_above = not is_last,
      virt_lines_leftcol = true,
    })
  end
end

---@param window integer
---@param page stet.Page
function M.paint(window, page)
  -- Without the virtual lines, Neovim forgets how far they are scrolled.
  local view = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  M.clear()
  local hunks, target = page:hunks(), vim.api.nvim_win_get_buf(window)
  local digits = #tostring(math.max(#page.lines, #page.old_lines))
  shown = { buffer = target, hunks = hunks, digits = digits, is_old = target == page.old }
  if shown.is_old then
    local whole = { end_row = #page.old_lines, hl_group = "StetDeleteLine", hl_eol = true, priority = 50 }
    vim.api.nvim_buf_set_extmark(target, NAMESPACE, 0, 0, whole)
    return
  end
  vim.api.nvim_win_call(window, function()
    local room = { width = vim.fn.winwidth(0) - #gutter("", "", " "), height = vim.fn.winheight(0) }
    -- Without the virtual lines, more fits than will be seen.
    local first, last = vim.fn.line("w0"), vim.fn.line("w$")
    for i = math.max(selection.count_up_to(hunks, first) - 1, 1), math.min(selection.count_up_to(hunks, last) + 1, #hunks) do
      decorate(page, hunks[i], first - room.height, last + room.height, room)
    end
    vim.fn.winrestview(view)
  end)
end

---@param window integer
---@param page stet.Page
function M.dress(window, page)
  Windows.set(window, { diff = false, scrollbind = false, cursorbind = false, winhighlight = "" })
  Windows.set(window, { number = true, numberwidth = 1, wrap = not page.has_long_line, foldmethod = "manual" })
  Windows.set(window, { statuscolumn = "%{%v:lua.require'stet.view.inline'.column()%}" })
  Windows.set(window, folds.OPTIONS)
  folds.around(window, vim.api.nvim_win_get_buf(window) == page.old and selection.flipped(page:hunks()) or page:hunks())
end

return M
