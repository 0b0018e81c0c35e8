-- What the rest of stet may ask of the review's windows. Decides which proposal is on show, and when.
local Review = require("stet.view.review")
local config = require("stet.config")
local log = require("stet.log")
local queue = require("stet.queue")
local spare = require("stet.view.spare")
local stage = require("stet.view.stage")
local typist = require("stet.view.typist")

local M = {}

-- A pause has no event, so it is polled for, only while a review waits.
local POLL_MS = 25

---@type table<stet.Proposal, stet.Review>
local reviews = {}
---Proposals that the user closed without answering, and those that they were told are waiting.
---@type table<stet.Proposal, "dismissed"|"announced">
local handled = setmetatable({}, { __mode = "k" })
---Reviews that have ended, until their windows can be closed.
---@type stet.Review[]
local ended = {}
---@type stet.Proposal?
local last_shown
local is_polling = false

require("stet.view.highlights").define()

---@param review stet.Review
local function free(review)
  reviews[review.proposal] = reviews[review.proposal] ~= review and reviews[review.proposal] or nil
  review:delete()
end

---@param proposal stet.Proposal
local function show(proposal)
  local previous = stage.current()
  reviews[proposal] = reviews[proposal] or Review.create(proposal)
  handled[proposal], last_shown = nil, proposal
  stage.show(reviews[proposal], config.options.layout)
  if previous and previous.review.proposal ~= proposal and previous.review.proposal.state ~= "pending" then
    free(previous.review)
  end
  spare.discard()
end

---@return stet.Proposal? # The oldest that should open by itself
local function candidate()
  local is_wanted = config.options.visible_only and require("stet.view.visible").test()
  return config.options.auto_open
      and vim.iter(queue.pending()):find(function(proposal)
        return handled[proposal] ~= "dismissed" and (not is_wanted or is_wanted(proposal))
      end)
    or nil
end

---@param proposal stet.Proposal
local function announce(proposal)
  -- A message would draw over the command line, and the user there is about to be done.
  if not handled[proposal] and vim.fn.mode():find("^[itR]") then
    handled[proposal] = "announced"
    log.notify("a review waits for Normal mode")
  end
end

---Closes the reviews that have ended and opens the next, as soon as the user's typing allows.
---@param is_following? boolean The user has just answered one, and so is not typing anything else
local function settle(is_following)
  -- If the window closed under a typist, the rest of their keys would run as commands in their own file.
  local is_in_use = stage.scene and stage.scene.windows:focus() and typist.is_mid_word()
  while ended[1] and not typist.is_locked() and not is_in_use do
    local review = table.remove(ended)
    if stage.scene and stage.scene.review == review then
      stage.hide()
    end
    free(review)
  end
  local scene = stage.current()
  local proposal = not (scene and scene.review.proposal.state == "pending") and candidate()
  if proposal and (is_following or not typist.is_busy()) then
    show(proposal)
    typist.guard()
  elseif (proposal or ended[1]) and not is_polling then
    is_polling = true
    vim.defer_fn(function()
      is_polling = false
      settle()
    end, POLL_MS)
    if proposal then
      announce(proposal)
    end
  end
end

function stage.on_dismiss(review)
  if review.proposal.state ~= "pending" then
    return free(review)
  end
  -- Closing one review says "not now", so the others that wait do not take its place.
  for _, proposal in ipairs(queue.pending()) do
    handled[proposal] = "dismissed"
  end
  log.notify("still pending; see :Stet open")
end

---Does ahead of time what the first review, or the review of this file, would wait for.
---@param path? string
function M.warm(path)
  if not path then
    vim.filetype.match({ filename = "warm.txt", contents = {} })
    require("stet.rebase")
  elseif config.options.auto_open and not stage.scene and not typist.is_in_a_mode() then
    spare.prepare(path)
  end
end

---A proposal has become pending. Shows it now, later or not at all, as the options and the user's typing allow.
---@param proposal stet.Proposal
function M.arrive(proposal)
  stage.current()
  handled[proposal] = nil
  stage.scrolled()
  settle()
  vim.cmd(M.current() == proposal and "redraw" or "redrawstatus!")
end

---A pending proposal's files, contents or warnings were changed from outside, after a `sync`.
---@param proposal stet.Proposal
function M.update(proposal)
  local scene = stage.current()
  local stale = reviews[proposal] and reviews[proposal]:update() or {}
  if scene and scene.review.proposal == proposal then
    stage.redraw()
  end
  for _, page in ipairs(stale) do
    page:delete()
  end
end

---A proposal is no longer pending: frees all that was made for it, and moves on to the next.
---@param proposal stet.Proposal
function M.close(proposal)
  local scene = stage.scene
  local was_reading = scene ~= nil
    and scene.review.proposal == proposal
    and scene.windows:focus() ~= nil
    and not typist.is_in_a_mode()
  ended[#ended + 1], reviews[proposal] = reviews[proposal], nil
  last_shown = last_shown ~= proposal and last_shown or nil
  if was_reading then
    typist.release()
  end
  spare.discard()
  settle(was_reading)
  if stage.scene == scene then
    stage.redraw()
  end
  vim.cmd("redrawstatus!")
end

---Copies the user's edits and the notes' positions from the buffers into the proposals. Cheap when nothing changed.
function M.sync()
  for _, review in pairs(reviews) do
    if review:sync() and stage.scene and stage.scene.review == review then
      vim.schedule(stage.redraw)
    end
  end
end

---@return stet.Proposal? # The proposal on show, pending or not
function M.current()
  local scene = stage.current()
  return scene and scene.review.proposal
end

---Shows a proposal now, read-only unless it is pending. Default: the one last on show, else the oldest.
---@param proposal? stet.Proposal
function M.open(proposal)
  if typist.is_locked() then
    error("close the command-line window first", 0)
  end
  proposal = proposal or (last_shown and last_shown.state == "pending" and last_shown) or queue.pending()[1]
  show(proposal or error("nothing to review", 0))
  -- The user is reviewing again.
  handled = setmetatable({}, { __mode = "k" })
  typist.release()
end

---Shows the next or previous pending proposal.
---@param direction 1|-1
function M.step(direction)
  local pending, current = queue.pending(), M.current()
  local index = vim.iter(ipairs(pending)):find(function(_, proposal)
    return proposal == current
  end)
  M.open(pending[index and (index - 1 + direction) % #pending + 1 or direction == 1 and 1 or #pending])
end

---@return stet.Scene
local function on_show()
  return stage.current() or error("no review is on show; :Stet open shows one", 0)
end

---Leaves out, or takes back, the hunk or file under the cursor, or a range of lines.
---@param range? [integer, integer]
function M.drop(range)
  local scene = on_show()
  require("stet.view.drop").toggle(scene, range)
  require("stet.proposal").keep_unmoved_sources(scene.review.proposal)
  queue.changed(scene.review.proposal)
  -- Diff mode has folded the dropped lines away.
  require("stet.view.folds").open(vim.fn.line("."))
end

---@param text? string Asked for when absent
---@param range? [integer, integer]
function M.note(text, range)
  require("stet.view.pin").note(on_show(), text, range)
end

---@param name? stet.Layout Default: the next one
function M.layout(name)
  if name and not vim.list_contains(config.LAYOUTS, name) then
    error(("there is no layout %s: choose tab, vsplit or inline"):format(vim.inspect(name)), 0)
  end
  config.options.layout = name or ({ tab = "inline", inline = "vsplit", vsplit = "tab" })[config.options.layout]
  if M.current() then
    M.open(M.current())
  else
    log.notify("the layout is " .. config.options.layout)
  end
end

function M.toggle_visible()
  config.options.visible_only = not config.options.visible_only
  log.notify(config.options.visible_only and "reviews open only for files that are open" or "all reviews open")
  settle()
end

return M
