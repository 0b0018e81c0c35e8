-- The trace window. It polls the store while it is open, so a closed one costs nothing.
local render = require("stet.trace.render")
local store = require("stet.trace.store")

local M = {}

local REFRESH_MS = 100
local NAMESPACE = vim.api.nvim_create_namespace("stet.trace")

local HIGHLIGHTS = {
  StetTraceRunning = "DiagnosticInfo",
  StetTraceCompleted = "DiagnosticOk",
  StetTraceError = "DiagnosticError",
  StetTraceUnfinished = "DiagnosticWarn",
  StetTraceTool = "Function",
  StetTraceDim = "Comment",
}

local WINDOW_OPTIONS = {
  winbar = " stet trace%<%=<CR> details   gd diff   q close ",
  wrap = true,
  breakindent = true,
  cursorline = true,
  winfixheight = true,
  number = false,
  relativenumber = false,
  list = false,
  spell = false,
  foldenable = false,
  signcolumn = "no",
  foldcolumn = "0",
  statuscolumn = "",
  colorcolumn = "",
  winhighlight = "",
}

---@class stet.TraceView
---@field buffer integer
---@field expanded table<string, boolean> By entry key
---@field lines stet.TraceLine[] As drawn
---@field owners stet.TraceEntry[] The call of each line
---@field cache table<stet.TraceEntry, { shape: string, lines: stet.TraceLine[] }>
---@field drawn? string The store's version and the width, where nothing else can change the text

---@type stet.TraceView?
local current

---@param view stet.TraceView
---@param width integer
---@return stet.TraceLine[] lines, stet.TraceEntry[] owners, boolean live
local function layout(view, width)
  local now = require("stet.origins").now()
  local lines, owners, cache, live = {}, {}, {}, false
  for _, row in ipairs(render.tree(store.entries())) do
    local entry, expanded = row.entry, view.expanded[row.entry.key]
    local elapsed = store.is_open(entry.record) and math.max(now - entry.record.started, 0) or nil
    local shape = ("%s %d %s %s"):format(row.branch, width, expanded, elapsed)
    local block = view.cache[entry]
    if not block or block.shape ~= shape then
      block = { shape = shape, lines = expanded and render.details(entry.record, (" "):rep(10)) or {} }
      table.insert(block.lines, 1, render.summary(entry.record, row.branch, width, elapsed))
    end
    cache[entry], live = block, live or elapsed ~= nil
    for _, line in ipairs(block.lines) do
      table.insert(lines, line)
      table.insert(owners, entry)
    end
  end
  view.cache = cache
  return #lines > 0 and lines or { { { "No tool calls yet.", "StetTraceDim" } } }, owners, live
end

---Writes the lines between the first and the last that differ from those drawn.
---@param view stet.TraceView
---@param lines stet.TraceLine[]
local function write(view, lines)
  local first, old_last, last = 1, #view.lines, #lines
  while first <= last and lines[first] == view.lines[first] do
    first = first + 1
  end
  while last >= first and old_last >= first and lines[last] == view.lines[old_last] do
    last, old_last = last - 1, old_last - 1
  end
  local texts = vim.tbl_map(function(line)
    return table.concat(vim.tbl_map(function(piece)
      return piece[1]
    end, line))
  end, vim.list_slice(lines, first, last))
  vim.api.nvim_buf_clear_namespace(view.buffer, NAMESPACE, first - 1, old_last)
  vim.bo[view.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(view.buffer, first - 1, math.max(old_last, #view.lines == 0 and 1 or 0), false, texts)
  vim.bo[view.buffer].modifiable = false
  for row = first, last do
    local column = 0
    for _, piece in ipairs(lines[row]) do
      local mark = { end_col = column + #piece[1], hl_group = piece[2] }
      vim.api.nvim_buf_set_extmark(view.buffer, NAMESPACE, row - 1, column, mark)
      column = mark.end_col
    end
  end
  view.lines = lines
end

---@param owners stet.TraceEntry[]
---@param key string
---@return integer? first, integer? last
local function rows_of(owners, key)
  local first, last
  for row, entry in ipairs(owners) do
    if entry.key == key then
      first, last = first or row, row
    end
  end
  return first, last
end

---The cursor stays with its call. On the last line it follows the newest, unless that call is open for reading.
---@param view stet.TraceView
---@param window integer
local function draw(view, window)
  local width = vim.api.nvim_win_get_width(window)
  local state = ("%d %d"):format(store.version, width)
  if view.drawn == state then
    return
  end
  local row, column = unpack(vim.api.nvim_win_get_cursor(window))
  local owner = view.owners[row]
  local lines, owners, live = layout(view, width)
  local target = #lines
  if owner and (row < #view.lines or view.expanded[owner.key] ~= nil) then
    local first, last = rows_of(owners, owner.key)
    target = first and math.min(first + row - rows_of(view.owners, owner.key), last) or 1
  end
  write(view, lines)
  view.owners, view.drawn = owners, not live and state or nil
  if target ~= vim.api.nvim_win_get_cursor(window)[1] then
    vim.api.nvim_win_set_cursor(window, { target, column })
  end
end

---@param view stet.TraceView
local function toggle_details(view)
  local entry = view.owners[vim.fn.line(".")]
  if entry then
    view.expanded[entry.key], view.drawn = not view.expanded[entry.key], nil
    draw(view, vim.api.nvim_get_current_win())
    view.expanded[entry.key] = view.expanded[entry.key] or nil
  end
end

---@param view stet.TraceView
local function show_diff(view)
  local entry = view.owners[vim.fn.line(".")]
  local proposal = entry and require("stet.trace.review").of(entry.record)
  if proposal then
    require("stet.view").open(proposal)
  else
    require("stet.log").notify("this call has no diff")
  end
end

---@return stet.TraceView
local function create()
  local buffer = vim.api.nvim_create_buf(false, true)
  local view = { buffer = buffer, expanded = {}, lines = {}, owners = {}, cache = {} }
  vim.api.nvim_buf_set_name(buffer, "stet://trace/" .. buffer)
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].undolevels = -1
  for key, action in pairs({ ["<CR>"] = toggle_details, gd = show_diff }) do
    vim.keymap.set("n", key, function()
      action(view)
    end, { buffer = buffer, desc = key == "gd" and "Show this call's diff" or "Show or hide this call's details" })
  end
  vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = buffer, nowait = true, desc = "Close the trace" })
  local function refresh()
    if vim.api.nvim_buf_is_loaded(buffer) then
      local window = vim.fn.bufwinid(buffer)
      if window ~= -1 then
        draw(view, window)
      end
      vim.defer_fn(refresh, REFRESH_MS)
    end
  end
  vim.defer_fn(refresh, REFRESH_MS)
  return view
end

function M.open()
  for group, link in pairs(HIGHLIGHTS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
  if not (current and vim.api.nvim_buf_is_loaded(current.buffer)) then
    current = create()
  end
  local window = vim.fn.win_findbuf(current.buffer)[1]
  if not window then
    local height = math.max(math.floor(vim.o.lines / 2) - 1, 3)
    window = vim.api.nvim_open_win(current.buffer, true, { split = "below", win = -1, height = height })
    for option, value in pairs(WINDOW_OPTIONS) do
      vim.api.nvim_set_option_value(option, value, { win = window, scope = "local" })
    end
    -- A new window inherits these from a review's diff.
    vim.cmd("setlocal nodiff noscrollbind nocursorbind filetype=stet-trace")
  end
  vim.api.nvim_set_current_win(window)
  draw(current, window)
end

return M
