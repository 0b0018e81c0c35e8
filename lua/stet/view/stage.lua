-- The one review on show: puts it up, follows what the user does to it, and takes it down.
local Windows = require("stet.view.windows")
local buffer = require("stet.view.buffer")
local draw = require("stet.view.draw")
local inline = require("stet.view.inline")
local keys = require("stet.view.keys")
local log = require("stet.log")
local sides = require("stet.view.sides")
local typist = require("stet.view.typist")

local api = vim.api

local M = {}

---@class stet.Scene
---@field review stet.Review
---@field layout stet.Layout
---@field windows stet.Windows
---@field page? stet.Page The one last drawn

---@type stet.Scene?
M.scene = nil

---Told when the user closes a review without answering.
---@type fun(review: stet.Review)
M.on_dismiss = nil

---@return boolean # Whether the user has closed or taken over none of its windows and buffers
local function is_intact()
  local scene = M.scene
  return scene ~= nil
    and scene.windows:is_intact()
    and (not scene.page or (scene.page:is_alive() and not scene.page.is_unloaded))
end

function M.hide()
  local scene = M.scene
  if not scene then
    return
  end
  M.scene = nil
  api.nvim_del_augroup_by_name("stet.stage")
  scene.review:sync()
  draw.leave(scene)
  keys.close_help()
  if scene.windows:focus() and vim.fn.mode():find("^[iR]") then
    vim.cmd.stopinsert()
  elseif scene.windows:focus() and vim.fn.mode():find("^[vVsS\22\19]") then
    vim.cmd("normal! \27")
  elseif scene.windows:focus() and vim.fn.mode(1):find("^no") then
    -- The operator would take its motion, and its text, from the user's own window.
    api.nvim_feedkeys("\27", "in", false)
  end
  inline.clear()
  scene.windows:close()
  sides.restore()
end

---Closes the review without answering.
function M.dismiss()
  local review = M.scene and M.scene.review
  if review then
    M.hide()
    M.on_dismiss(review)
  end
end

---@return stet.Scene? # The scene, unless the user has broken it up, in which case the rest of it is closed
function M.current()
  if M.scene and not is_intact() and not typist.is_locked() then
    M.dismiss()
  end
  return M.scene
end

function M.redraw()
  if not is_intact() or typist.is_locked() then
    return
  end
  assert(M.scene).review:sync()
  local ok, problem = pcall(draw.all, M.scene)
  -- A review that is half drawn must not be answered.
  if not ok then
    M.dismiss()
    log.write(tostring(problem))
    log.warn(tostring(problem):find("E36:") and "no room for the review" or "could not draw the review; see the log")
  end
end

function M.scrolled()
  if is_intact() and assert(M.scene).review:sync() then
    M.redraw()
  elseif is_intact() then
    buffer.quietly(function()
      draw.viewport(M.scene)
    end)
  end
end

---@param scene stet.Scene
local function moved(scene)
  local focus, line = scene.windows:focus(), vim.fn.line(".")
  if focus == "list" and line ~= scene.review.index and vim.fn.mode() == "n" then
    scene.review:turn_to(line)
    M.redraw()
  elseif focus == "main" and line == 1 then
    M.scrolled()
  elseif focus == "main" and line == vim.fn.line("$") and vim.fn.mode() == "n" then
    require("stet.view.cursor").reveal_bottom(scene.review:page())
  end
end

---@param scene stet.Scene
local function listen(scene)
  local group = api.nvim_create_augroup("stet.stage", {})
  local function on(events, callback)
    api.nvim_create_autocmd(events, {
      group = group,
      nested = true,
      callback = function(event)
        callback(event)
      end,
    })
  end
  on({ "WinClosed", "BufWinEnter", "BufUnload", "CmdwinLeave" }, vim.schedule_wrap(M.current))
  on("CmdwinLeave", vim.schedule_wrap(M.redraw))
  on("WinScrolled", function()
    if scene.windows.tab == api.nvim_get_current_tabpage() then
      M.scrolled()
    end
  end)
  on({ "TextChanged", "TextChangedI", "InsertLeave" }, function(event)
    -- Diff mode keeps up with typing by itself.
    if scene.page and event.buf == scene.page.new and (event.event ~= "TextChangedI" or scene.layout == "inline") then
      M.redraw()
    end
  end)
  on("CursorMoved", function()
    if is_intact() then
      moved(scene)
    end
  end)
  on("TabEnter", function()
    if is_intact() then
      draw.options(scene)
    else
      sides.restore()
    end
  end)
end

---Shows a review, and puts the cursor in it.
---@param review stet.Review
---@param layout stet.Layout
function M.show(review, layout)
  local scene = M.current()
  if not (scene and scene.review == review and scene.layout == layout) then
    M.hide()
    scene = { review = review, layout = layout, windows = Windows.open(review:page().new, layout == "vsplit") }
    M.scene = scene
    listen(scene)
  end
  -- A fault in someone's WinEnter handler must not leave the review half drawn.
  vim.cmd(("silent! call win_gotoid(%d)"):format(scene.windows.ids.main))
  M.redraw()
end

return M
