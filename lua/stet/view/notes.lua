-- The user's notes, shown below their lines. Extmarks carry them through edits.
local display = require("stet.display")
local selection = require("stet.selection")

local M = {}

local ANCHORS = vim.api.nvim_create_namespace("stet.notes")
local LABELS = vim.api.nvim_create_namespace("stet.notes.labels")

---@param page stet.Page
---@return stet.Note[]
function M.of(page)
  return vim.tbl_filter(function(note)
    return note.path == (page.file and page.file.path)
  end, page.proposal.notes)
end

---Puts the anchors where the notes say that they are.
---@param page stet.Page
function M.anchor(page)
  local function mark(line)
    local row = math.max(math.min(line, vim.api.nvim_buf_line_count(page.new)), 1) - 1
    -- Inside the line, it moves down with `O` and stays when the line is replaced.
    return vim.api.nvim_buf_set_extmark(page.new, ANCHORS, row, 1, { right_gravity = false, strict = false })
  end
  vim.api.nvim_buf_clear_namespace(page.new, ANCHORS, 0, -1)
  page.anchors = {}
  for _, note in ipairs(M.of(page)) do
    page.anchors[note] = { mark(note.first), mark(note.last) }
  end
end

---Copies the anchors' lines into the notes.
---@param page stet.Page
function M.follow(page)
  local function line(id)
    local row = vim.api.nvim_buf_get_extmark_by_id(page.new, ANCHORS, id, {})[1]
    return math.min(row + 1, vim.api.nvim_buf_line_count(page.new))
  end
  for note, ids in pairs(page.anchors) do
    note.first = line(ids[1])
    note.last = math.max(line(ids[2]), note.first)
  end
end

---@param page stet.Page
---@param width integer
function M.draw(page, width)
  vim.api.nvim_buf_clear_namespace(page.new, LABELS, 0, -1)
  vim.api.nvim_buf_clear_namespace(page.old or page.new, LABELS, 0, -1)
  for _, note in ipairs(M.of(page)) do
    local range = note.last > note.first and ("%d-%d: "):format(note.first, note.last) or ""
    local label, rows, blanks = range .. display.printable(note.text), {}, {}
    for i, row in ipairs(vim.fn.split(label, ([[.\{1,%d}\%%(\s\|$\)\zs\|.\{%d}\zs]]):format(width - 3, width - 2))) do
      rows[i], blanks[i] = { { "┃ " .. row, "StetNote" } }, { { "" } }
    end
    local last = math.min(note.last, vim.api.nvim_buf_line_count(page.new))
    vim.api.nvim_buf_set_extmark(page.new, LABELS, last - 1, 0, { virt_lines = rows })
    if page.old then
      -- As many rows on the other side keep the two level.
      local level = math.max(selection.old_line(page:hunks(), last), 1)
      local padding = { virt_lines = page.lines[1] and blanks or rows, strict = false }
      vim.api.nvim_buf_set_extmark(page.old, LABELS, level - 1, 0, padding)
    end
  end
end

return M
