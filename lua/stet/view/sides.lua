-- The two sides of a file in Neovim's diff mode.
local Windows = require("stet.view.windows")
local folds = require("stet.view.folds")
local selection = require("stet.selection")

local M = {}

-- Diff mode's folds, and 'scrollbind' on every key, take time in proportion to lines times hunks. Past this, stet
-- folds and scrolls the sides itself.
local MAX_NATIVE_WORK = 2e6
-- Above this many bytes in a hunk, "inline:char" is felt.
local MAX_CHARACTER_DIFF = 4096

---The global options that are overridden while the sides are in view.
---@type table<string, { users: string, ours: string }>
local overridden = {}

---@param name string
---@param value string
local function override(name, value)
  local current, known = vim.o[name], overridden[name]
  if current ~= value then
    overridden[name] = { users = known and known.ours == current and known.users or current, ours = value }
    vim.o[name] = value
  end
end

---Gives the user their own options back.
function M.restore()
  for name, values in pairs(overridden) do
    if vim.o[name] == values.ours then
      vim.o[name] = values.users
    end
  end
  overridden = {}
end

---@param page stet.Page
---@return boolean
local function has_large_hunk(page)
  local offset = vim.api.nvim_buf_get_offset
  return #page:hunks() > 500
    or vim.iter(page:hunks()):any(function(hunk)
      local added = offset(page.new, hunk.new + hunk.added) - offset(page.new, hunk.new)
      local removed = offset(page.old, hunk.old + hunk.removed) - offset(page.old, hunk.old)
      return added > 0 and removed > 0 and added + removed > MAX_CHARACTER_DIFF
    end)
end

---Makes diff mode show the very hunks that a drop acts on. See docs/adr/review-buffers.md.
---@param page stet.Page
function M.configure(page)
  local diffopt = { "internal", "filler", "context:" .. folds.context() }
  if vim.fn.has("nvim-0.12") == 1 then
    local users = (overridden.diffopt and overridden.diffopt.users or vim.o.diffopt):match("inline:%a+")
    table.insert(diffopt, not has_large_hunk(page) and users or "inline:simple")
  end
  override("diffexpr", "")
  override("diffopt", table.concat(diffopt, ","))
  override("scrollopt", "ver,hor,jump")
end

---@param ids table<stet.Role, integer>
---@param page stet.Page
function M.dress(ids, page)
  local hunks = page:hunks()
  local is_native = #hunks * math.max(#page.lines, #page.old_lines) < MAX_NATIVE_WORK
  for _, window in ipairs({ ids.old, ids.main }) do
    Windows.set(window, { foldmethod = "manual" })
    Windows.set(window, folds.OPTIONS)
    Windows.set(window, {
      diff = true,
      scrollbind = is_native,
      cursorbind = true,
      number = true,
      statuscolumn = "",
      wrap = false,
      winhighlight = "DiffDelete:StetFiller,DiffText:StetChangeText,DiffAdd:"
        .. (window == ids.old and "StetDeleteLine" or "StetAddLine"),
    })
  end
  for _, window in ipairs({ ids.old, ids.main }) do
    if is_native then
      Windows.set(window, { foldmethod = "diff" })
    else
      folds.around(window, window == ids.old and selection.flipped(hunks) or hunks)
    end
  end
end

---Scrolls one side level with the other. 'scrollbind' does so only after a command that the user typed.
---@param ids table<stet.Role, integer>
---@param page stet.Page
function M.follow(ids, page)
  local leader, follower, hunks = ids.main, ids.old, page:hunks()
  -- The mouse can scroll the window that the cursor is not in.
  local scrolled = vim.v.event or {}
  local is_old_scrolled = scrolled[tostring(ids.old)] and not scrolled[tostring(ids.main)]
  local is_main_scrolled = scrolled[tostring(ids.main)] and not scrolled[tostring(ids.old)]
  if is_old_scrolled or (vim.api.nvim_get_current_win() == ids.old and not is_main_scrolled) then
    leader, follower, hunks = ids.old, ids.main, selection.flipped(hunks)
  end
  local view = vim.api.nvim_win_call(leader, vim.fn.winsaveview)
  local is_open = vim.api.nvim_win_call(leader, function()
    return vim.fn.foldclosed(view.lnum) == -1
  end)
  local level = { leftcol = view.leftcol, lnum = math.max(selection.old_line(hunks, view.lnum), 1) }
  level.topline, level.topfill = selection.old_line(hunks, view.topline), 0
  -- Side by side, a hunk is as many rows as its longer side, and filler lines end the shorter.
  local hunk = hunks[selection.count_up_to(hunks, view.topline)]
  if hunk and (view.topfill > 0 or view.topline <= hunk.new + hunk.added) then
    local rows = math.max(hunk.added, hunk.removed)
    local above = view.topfill > 0 and rows - view.topfill or view.topline - hunk.new - 1
    level.topline = hunk.old + math.min(above, hunk.removed) + 1
    level.topfill = above >= hunk.removed and rows - above or 0
  end
  vim.api.nvim_win_call(follower, function()
    if is_open then
      folds.open(level.lnum)
    end
    vim.fn.winrestview(level)
  end)
end

---@param ids table<stet.Role, integer>
---@param page stet.Page
function M.refresh(ids, page)
  if vim.wo[ids.main].foldmethod == "manual" then
    folds.expose(ids.old, selection.flipped(page:hunks()))
    folds.expose(ids.main, page:hunks())
  end
end

return M
