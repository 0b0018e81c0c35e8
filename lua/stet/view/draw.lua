-- Makes the windows show a review as it is now.
local Windows = require("stet.view.windows")
local buffer = require("stet.view.buffer")
local cursor = require("stet.view.cursor")
local folds = require("stet.view.folds")
local inline = require("stet.view.inline")
local list = require("stet.view.list")
local notes = require("stet.view.notes")
local notice = require("stet.view.notice")
local sides = require("stet.view.sides")
local winbar = require("stet.view.winbar")

local api = vim.api

local M = {}

local MIN_LINES_FOR_LIST = 16

---@param scene stet.Scene
---@param page stet.Page
---@param has_notice boolean
---@return table<stet.Role, integer>
local function buffers(scene, page, has_notice)
  local review = scene.review
  local files = #review.proposal.files
  -- Virtual lines can't be scrolled through, so a deleted file is shown by its own buffer.
  local is_deleted = scene.layout == "inline" and page.old and not page.file.after and not page.file.proposed
  return {
    text = review.proposal.text and files > 0 and review:page_of().new or nil,
    list = files > 1 and vim.o.lines >= MIN_LINES_FOR_LIST and review:panel("list") or nil,
    notice = has_notice and review:panel("notice") or nil,
    old = scene.layout ~= "inline" and page.old or nil,
    main = is_deleted and page.old or page.new,
  }
end

---@param ids table<stet.Role, integer>
---@param review stet.Review
local function size_panels(ids, review)
  local most = math.max(math.floor(vim.o.lines / 5), 2)
  for _, role in ipairs({ "text", "list", "notice" }) do
    local window = ids[role]
    if window then
      Windows.set(window, { wrap = role ~= "list", linebreak = true, list = false, cursorline = false, scrolloff = 0 })
      Windows.set(window, { statusline = role == "list" and "%= %L files " or " " })
      local rows = role == "list" and #review.proposal.files or api.nvim_win_text_height(window, {}).all
      local has_bar = role == "text" or vim.go.winbar ~= ""
      local main_row = api.nvim_win_get_position(ids.main)[1]
      -- Where the user has moved it to the side, its spare rows would go to the command line.
      if api.nvim_win_get_position(window)[1] + api.nvim_win_get_height(window) <= main_row then
        api.nvim_win_set_height(window, math.min(rows, role == "list" and most or most + 2) + (has_bar and 1 or 0))
      end
    end
  end
end

---@param scene stet.Scene
local function bars(scene)
  for role, bar in pairs(winbar.bars(scene.windows.ids, scene.review)) do
    Windows.set(scene.windows.ids[role], { winbar = bar })
  end
end

---@param scene stet.Scene
---@param page stet.Page
local function dress(scene, page)
  local ids = scene.windows.ids
  -- First, as they take a row from their windows.
  bars(scene)
  if ids.old then
    sides.dress(ids, page)
  elseif page.old then
    inline.dress(ids.main, page)
  else
    Windows.set(ids.main, { wrap = not page.has_long_line })
  end
  api.nvim_win_call(ids.main, function()
    for _, note in ipairs(notes.of(page)) do
      folds.open(note.last)
    end
    if page.view then
      vim.fn.winrestview(page.view)
      cursor.centre()
      vim.fn.winrestview(page.view)
    else
      cursor.go_to(page, cursor.first(page))
    end
  end)
end

---Redraws what depends on the viewport.
---@param scene stet.Scene
function M.viewport(scene)
  local ids, page = scene.windows.ids, scene.review:page()
  bars(scene)
  if page.old and not ids.old then
    inline.paint(ids.main, page)
  end
  api.nvim_win_call(scene.windows:focus() == "old" and ids.old or ids.main, cursor.reveal_top)
  if ids.old then
    sides.follow(ids, page)
  end
  if ids.list and not list.draw(ids.list, scene.review) then
    vim.defer_fn(require("stet.view.stage").scrolled, 1)
  end
end

---@param scene stet.Scene
function M.options(scene)
  if scene.windows.ids.old and scene.windows.tab == api.nvim_get_current_tabpage() then
    sides.configure(scene.review:page())
  else
    sides.restore()
  end
end

---Remembers the cursor, for when the page is shown again.
---@param scene stet.Scene
function M.leave(scene)
  if scene.page and scene.windows:holds("main") and scene.windows.buffers.main == scene.page.new then
    scene.page.view = api.nvim_win_call(scene.windows.ids.main, vim.fn.winsaveview)
  end
end

---@param scene stet.Scene
---@param wanted table<stet.Role, integer>
---@param sentences [string, string][]
local function place(scene, wanted, sentences)
  local review, windows = scene.review, scene.windows
  local ids, page = windows.ids, review:page()
  M.leave(scene)
  local old, main = ids.old, windows.buffers.main
  local is_rearranged = windows:arrange(wanted)
  local is_fresh = page ~= scene.page or old ~= ids.old or main ~= wanted.main
  scene.page = page
  vim.bo[page.new].modifiable = page:is_editable() and not page:is_struck_out()
  if ids.notice then
    notice.draw(wanted.notice, sentences)
  end
  if ids.text then
    notes.draw(review:page_of(), api.nvim_win_get_width(ids.text))
  end
  if is_rearranged or ids.notice or ids.text then
    size_panels(ids, review)
  end
  if ids.list and is_fresh then
    list.select(ids.list, review)
  end
  M.options(scene)
  local gutter = (#tostring(#page.lines) + 2) * (ids.old and 1 or 2)
  notes.draw(page, math.max(api.nvim_win_get_width(ids.main) - gutter - 1, 10))
  notice.mark_conflicts(page)
  if is_fresh then
    inline.clear()
    dress(scene, page)
  elseif ids.old then
    sides.refresh(ids, page)
  elseif page.old and wanted.main == page.new then
    folds.expose(ids.main, page:hunks())
  end
  M.viewport(scene)
end

---@param scene stet.Scene
function M.all(scene)
  -- Loading a syntax needs autocommands, so the buffers come first.
  local page = scene.review:page()
  local sentences = notice.sentences(page)
  local wanted = buffers(scene, page, #sentences > 0)
  buffer.quietly(function()
    place(scene, wanted, sentences)
  end)
end

return M
