-- The two sides of a file in Neovim's diff mode.
local Windows = require("stet.view.windows")
local folds = require("stet.view.folds")
local selection = require("stet.selection")

local M = {}

-- Diff mode's own folds take time in proportion to lines times hunks.
local MAX_FOLD_WORK = 2e6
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
  local folds_itself = #hunks * #page.lines < MAX_FOLD_WORK
  for _, window in ipairs({ ids.old, ids.main }) do
    Windows.set(window, { foldmethod = "manual" })
    Windows.set(window, folds.OPTIONS)
    Windows.set(window, {
      diff = true,
      scrollbind = true,
      cursorbind = true,
      number = true,
      statuscolumn = "",
      wrap = false,
      winhighlight = "DiffDelete:StetFiller,DiffText:StetChangeText,DiffAdd:"
        .. (window == ids.old and "StetDeleteLine" or "StetAddLine"),
    })
  end
  for _, window in ipairs({ ids.old, ids.main }) do
    if folds_itself then
      Windows.set(window, { foldmethod = "diff" })
    else
      folds.around(window, window == ids.old and selection.flipped(hunks) or hunks)
    end
  end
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
