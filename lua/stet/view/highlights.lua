-- The highlight groups. See :help stet-highlights.
local M = {}

local LINKS = {
  StetAddLine = "DiffAdd",
  StetDeleteLine = "DiffDelete",
  StetChangeText = "DiffText",
  StetFiller = "NonText",
  StetAdded = "Added",
  StetRemoved = "Removed",
  StetChanged = "Changed",
  StetDropped = "Comment",
  StetSelected = "Visual",
  StetTitle = "Title",
  StetKey = "Special",
  StetNote = "DiagnosticInfo",
  StetWarning = "DiagnosticWarn",
  StetConflict = "DiagnosticError",
}

---Default links outlast `:highlight clear`, and so a change of colour scheme.
function M.define()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
end

return M
