-- What the user must know before answering, in a panel above the file.
local buffer = require("stet.view.buffer")
local display = require("stet.display")
local merge = require("stet.merge")

local M = {}

local NAMESPACE = vim.api.nvim_create_namespace("stet.notice")

---@param page stet.Page
---@return [string, string][] # Sentences and their highlight groups
function M.sentences(page)
  local proposal, file, sentences = page.proposal, page.file, {}
  local function add(sentence, group)
    sentences[#sentences + 1] = sentence and { display.printable(sentence), group or "StetWarning" } or nil
  end
  add(proposal.state ~= "pending" and "Outcome: " .. (proposal.outcome or "ended"), "StetNote")
  vim.tbl_map(add, proposal.warnings or {})
  if file then
    local shown = file.diff and " This is the agent's own diff." or ""
    add(file.unknown and ("The result can't be shown: %s.%s"):format(file.unknown:gsub("%.$", ""), shown))
    add(page:is_struck_out() and "Dropped: this file will not be touched. Drop again to take it back.", "StetNote")
    for cause, warning in vim.spairs(file.warnings) do
      add(warning, cause == "changed" and file.conflict and "StetConflict" or nil)
    end
  end
  return sentences
end

---@param target integer
---@param sentences [string, string][]
function M.draw(target, sentences)
  local lines, marks = {}, {}
  for i, sentence in ipairs(sentences) do
    lines[i], marks[i] = sentence[1], { i - 1, 0, { end_col = #sentence[1], hl_group = sentence[2] } }
  end
  buffer.panel(target, NAMESPACE, lines, marks)
end

---@param page stet.Page
function M.mark_conflicts(page)
  vim.api.nvim_buf_clear_namespace(page.new, NAMESPACE, 0, -1)
  for i, line in ipairs(page.file and page.file.conflict and page.lines or {}) do
    if merge.has_markers(line) or line:find("^=======\r?$") then
      vim.api.nvim_buf_set_extmark(page.new, NAMESPACE, i - 1, 0, { end_col = #line, hl_group = "StetConflict" })
    end
  end
end

return M
