-- Draws marks over an explorer's lines. Extmarks only: in oil, a change to the text is a change to the disk.
local M = {}

local namespace = vim.api.nvim_create_namespace("stet.marks")

---@type table<stet.Mark, { sign: string, group: string, link: string }>
local STYLES = {
  update = { sign = "~", group = "StetMarkModified", link = "Changed" },
  add = { sign = "+", group = "StetMarkCreated", link = "Added" },
  delete = { sign = "-", group = "StetMarkDeleted", link = "Removed" },
  move = { sign = "←", group = "StetMarkMoved", link = "Special" },
  leave = { sign = "→", group = "StetMarkMoved", link = "Special" },
  inside = { sign = "•", group = "StetMarkFolder", link = "Changed" },
}

---Above the explorers' own highlights, which have the default priority.
local PRIORITY = 5000

---@param buffer integer
---@param row stet.Row
---@return string text
---@return integer? first The name's first byte, unless it is cut short
---@return integer? last
local function find_name(buffer, row)
  local text = vim.api.nvim_buf_get_lines(buffer, row.line - 1, row.line, false)[1] or ""
  local name = vim.pesc(row.name or vim.fs.basename(row.path))
  local first, last = (text .. " "):match("()%f[^%s/]" .. name .. "/?() ", row.concealed)
  return text, first, last and last - 1
end

---@param buffer integer
---@param row stet.Row
---@param mark stet.Mark
local function draw_row(buffer, row, mark)
  local style = STYLES[mark]
  local text, first, last = find_name(buffer, row)
  -- An overlay leaves what is aligned to the right in place.
  local has_room = last and text:sub(last + 1, last + 2):match("^ *$")
  vim.api.nvim_buf_set_extmark(buffer, namespace, row.line - 1, last or 0, {
    virt_text = { { " " .. style.sign, style.group } },
    virt_text_pos = not last and "right_align" or has_room and "overlay" or "inline",
    hl_mode = "combine",
    priority = PRIORITY,
    strict = false,
  })
  if first and mark ~= "inside" then
    local name = { end_col = last, hl_group = style.group, priority = PRIORITY }
    vim.api.nvim_buf_set_extmark(buffer, namespace, row.line - 1, first - 1, name)
  end
end

---@param marks stet.Marks
---@param folder string
---@param prefix string
---@param listed table<string, true> Paths that have a row
---@return [string, string][][] # Virtual lines for the files that `folder` does not hold yet
local function missing_lines(marks, folder, prefix, listed)
  local lines = {}
  for _, item in ipairs(marks.missing(folder)) do
    local path = vim.fs.joinpath(folder, item.name)
    local text = prefix .. require("stet.display").printable(item.name)
    if item.folder and not listed[path] then
      vim.list_extend(lines, missing_lines(marks, path, text .. "/", listed))
    elseif not listed[path] then
      local style = STYLES[marks.of(path)]
      table.insert(lines, { { text .. " " .. style.sign, style.group } })
    end
  end
  return lines
end

---Puts virtual lines after the last row of each open folder.
---@param buffer integer
---@param rows stet.Row[]
---@param root string
---@param marks stet.Marks
local function draw_missing(buffer, rows, root, marks)
  local listed = {}
  for _, row in ipairs(rows) do
    listed[row.path] = true
  end

  local function indent(row)
    local text, first = find_name(buffer, row)
    return vim.api.nvim_strwidth(text:sub((row.concealed or 0) + 1, (first or 1) - 1))
  end

  local below = {}
  -- Inner folders come first where two end on one line.
  for index = #rows, 0, -1 do
    local row = rows[index] or { line = 1, path = root, open = true }
    if row.open and marks.missing(row.path)[1] then
      local last = index
      while rows[last + 1] and (index == 0 or vim.startswith(rows[last + 1].path, row.path .. "/")) do
        last = last + 1
      end
      local width = last > index and indent(rows[index + 1]) or index > 0 and indent(row) + 2 or 0
      local line = (rows[last] or row).line
      below[line] = vim.list_extend(below[line] or {}, missing_lines(marks, row.path, (" "):rep(width), listed))
    end
  end
  for line, lines in pairs(below) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, line - 1, 0, { virt_lines = lines, strict = false })
  end
end

---@param buffer integer
---@param explorer stet.Explorer
---@param marks stet.Marks
function M.draw(buffer, explorer, marks)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  if not next(marks.kinds) then
    return
  end
  for _, style in pairs(STYLES) do
    vim.api.nvim_set_hl(0, style.group, { link = style.link, default = true })
  end
  local rows, root = explorer.rows(buffer, marks)
  for _, row in ipairs(rows) do
    local mark = marks.of(row.path, row.folder)
    if mark then
      draw_row(buffer, row, mark)
    end
  end
  if root and not explorer.add_missing then
    draw_missing(buffer, rows, root, marks)
  end
end

return M
