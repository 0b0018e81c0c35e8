-- One file of a proposal, or its text, in buffers. Carries edits from the buffer to the model, and changes back.
local buffer = require("stet.view.buffer")
local display = require("stet.display")
local model = require("stet.proposal")
local notes = require("stet.view.notes")
local selection = require("stet.selection")
local spare = require("stet.view.spare")
local summary = require("stet.view.summary")
local syntax = require("stet.view.syntax")

---@class stet.Page
---@field proposal stet.Proposal
---@field file? stet.File Nil for the request's own text
---@field new integer The buffer of the proposed side, or of the only one
---@field old? integer The buffer of the original side; nil where there is no diff to show
---@field style stet.Style
---@field old_lines string[]
---@field lines string[] Of `new`, as of the last sync
---@field view? vim.fn.winsaveview.ret Where the user left it
---@field has_long_line boolean So long that highlighting or wrapping it would freeze
---@field is_unloaded? boolean The user has emptied or deleted one of its buffers
---@field anchors table<stet.Note, [integer, integer]>
---@field private shown { before?: string, after?: string } The bytes that the buffers stand for
---@field private tick integer
---@field private cached_hunks? stet.Hunk[]
local Page = {}
Page.__index = Page

---@param lines string[]
---@return boolean
local function has_long_line(lines)
  for _, line in ipairs(lines) do
    if #line > 20000 then
      return true
    end
  end
  return false
end

---@param proposal stet.Proposal
---@param file? stet.File
---@return stet.Page
function Page.create(proposal, file)
  local self = setmetatable({ proposal = proposal, file = file, shown = {}, lines = {}, old_lines = {} }, Page)
  local name = file and model.name(proposal, file.path) or "request"
  local lines, filetype = summary.of(proposal, file)
  if lines then
    self.new, self.lines, self.cached_hunks = buffer.create(), lines, {}
    buffer.fill(self.new, lines)
  elseif file then
    local ready = spare.take(file.path)
    self.old, self.new, self.style, self.shown.before = ready.old, ready.new, ready.style, ready.bytes
    self.old_lines, self.lines = ready.lines, ready.lines
    self:load()
    filetype = syntax.filetype(file.path, assert(file.after and self.new or self.old))
  end
  self.has_long_line = has_long_line(self.lines) or has_long_line(self.old_lines)
  for side, target in pairs({ original = self.old, proposed = self.new }) do
    buffer.name(target, side .. "/" .. name)
    syntax.start(target, not self.has_long_line and filetype or nil)
  end
  notes.anchor(self)
  self.tick = vim.b[self.new].changedtick
  return self
end

---@return boolean
function Page:is_alive()
  return buffer.is_alive(self.new) and (not self.old or buffer.is_alive(self.old))
end

function Page:delete()
  buffer.delete(self.new)
  buffer.delete(self.old)
end

---@return boolean # Whether the user has left out the whole file, other than by undoing its changes in the buffer
function Page:is_struck_out()
  return self.file ~= nil
    and self.file.dropped == true
    and (self.file.from ~= nil or self.file.after ~= self.file.before)
end

---@return boolean
function Page:is_editable()
  return self.proposal.state == "pending" and self.proposal.editable == true and self.old ~= nil
end

---@param lines string[]
---@return stet.Hunk[] # From `lines` to the proposed side
function Page:hunks_from(lines)
  return display.hunks(lines, self.lines)
end

---@return stet.Hunk[]
function Page:hunks()
  self.cached_hunks = self.cached_hunks or self:hunks_from(self.old_lines)
  return self.cached_hunks
end

---@param hunks stet.Hunk[] From `lines` to the proposed side
---@param lines string[]
---@param undoable boolean
function Page:revert(hunks, lines, undoable)
  local spared = {}
  for note in pairs(self.anchors) do
    vim.list_extend(spared, { note.first, note.last })
  end
  buffer.edit(self.new, self.lines, selection.reverting(hunks, lines), { undoable = undoable, spared = spared })
end

---@private
---@param bytes? string
---@param undoable boolean
function Page:show(bytes, undoable)
  local lines = display.lines(bytes, self.style)
  if self.anchors then
    self:revert(self:hunks_from(lines), lines, undoable)
  else
    -- A spare buffer holds most of the text already.
    buffer.fill(self.new, lines, self.lines)
  end
  self.lines = lines
end

---Brings the buffers up to date with the file.
---@private
function Page:load()
  local file = assert(self.file)
  local style = display.style(file.before, file.after or file.proposed)
  local is_rebased = file.before ~= self.shown.before or not vim.deep_equal(style, self.style)
  self.style = style
  if is_rebased then
    local lines = display.lines(file.before, style)
    buffer.fill(self.old, lines, self.old_lines)
    self.old_lines = lines
  end
  -- Undoing past a rebase would take the user's own save out of the proposal. One step is left: all their edits.
  local has_step = (is_rebased or not self.anchors)
    and file.proposed ~= file.after
    and self:is_editable()
    and not require("stet.merge").has_markers(file.proposed)
    and vim.deep_equal(style, display.style(file.before, file.proposed))
  if has_step then
    self:show(file.proposed, false)
    self.anchors = self.anchors or {}
  end
  self:show(file.after, has_step or not is_rebased)
  self.shown, self.cached_hunks = { before = file.before, after = file.after }, nil
  self.tick = vim.b[self.new].changedtick
end

---Takes in what was changed in the model.
function Page:update()
  if not self.old or (self.file.before == self.shown.before and self.file.after == self.shown.after) then
    return
  end
  local previous, views = self.lines, {}
  for _, window in ipairs(vim.fn.win_findbuf(self.new)) do
    views[window] = vim.api.nvim_win_call(window, vim.fn.winsaveview)
  end
  self:load()
  notes.anchor(self)
  -- Rebuilding the undo step replaces the very lines that the user is typing in.
  local hunks = display.hunks(self.lines, previous)
  for window, view in pairs(views) do
    view.lnum = math.max(selection.old_line(hunks, view.lnum), 1)
    view.topline = selection.old_line(hunks, view.topline)
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
end

---Copies the user's edits into the model.
---@return boolean changed
function Page:sync()
  if not buffer.is_alive(self.new) or self.tick == vim.b[self.new].changedtick or not self:is_editable() then
    return false
  end
  local file = assert(self.file)
  local was_struck_out = self:is_struck_out()
  self.tick, self.lines, self.cached_hunks = vim.b[self.new].changedtick, buffer.lines(self.new), nil
  ---@type string?
  local bytes = display.bytes(self.lines, self.style)
  -- An empty buffer stands for no file, where one side has none.
  if not self.lines[1] and bytes ~= file.proposed and not (file.before and file.proposed) then
    bytes = nil
  end
  file.after, self.shown.after = bytes, bytes
  local is_undone = bytes == file.before and not (file.before and file.proposed)
  file.dropped = was_struck_out or is_undone or nil
  file.kind = model.kind(is_undone and { before = file.before, after = file.proposed } or file)
  notes.follow(self)
  return true
end

return Page
