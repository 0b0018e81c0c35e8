-- How a call ends: by its after-tool hook, or by the lack of one.
local calls = require("stet.hook.calls")
local disk = require("stet.disk")
local log = require("stet.log")
local model = require("stet.proposal")
local post_tool = require("stet.post_tool")

local M = {}

---How long a review waits for the permission hook that was announced, and an answer for the after-tool hook.
M.PATIENCE_MS = { pending = 5000, answered = 30000 }

---@param bytes? string
---@return string # Without all that a tool may fail to express: blanks, line endings, a BOM and invalid bytes
local function gist(bytes)
  local decoded = require("stet.hook.files").decoded(bytes or "")
  return (decoded:gsub("%s+", ""):gsub("\u{feff}", ""))
end

---Writes the bytes that the agent's tool could not, unless the file has come to say something else.
---@param call stet.Call
---@return stet.Snapshot[] # The files that a later call has taken over, as this one left them
local function correct(call)
  local passed_on = {}
  for _, change in ipairs(call.proposal.approved or {}) do
    local successor = call:successor(change.path)
    local now = call.inexact[change.path] and not successor and disk.read(change.path)
    if successor then
      successor.inexact[change.path] = successor.inexact[change.path] or call.inexact[change.path]
      table.insert(passed_on, { path = change.path, bytes = change.after })
    elseif now and now.bytes ~= change.after then
      local is_done = gist(now.bytes) == gist(change.after) and pcall(disk.write, change.path, change.after)
      if not is_done then
        call.report = ("%s\n\n%s differs from this after all: read it again."):format(call.report or "", change.path)
      end
    end
  end
  call.inexact = {}
  return passed_on
end

---@param call stet.Call
---@return boolean
local function has_written(call)
  return vim.iter(call.proposal.approved or {}):any(function(change)
    return disk.read(change.path).bytes ~= change.before
  end)
end

---Ends the proposal. The call may yet run, so it is remembered with its files as they are now.
---@param call stet.Call
---@param failure? string
---@param files? stet.Snapshot[] In place of what is on disk
function M.close(call, failure, files)
  local proposal = call.proposal
  if proposal and proposal.state ~= "ended" then
    post_tool.receive({ key = proposal.key, error = failure, files = files })
    call:look(proposal.files)
  end
end

---No after-tool hook has come, and the disk is all there is to go by.
---@param call stet.Call
function M.give_up(call)
  local proposal = call.proposal
  if not proposal or proposal.state == "ended" then
    return
  elseif proposal.state == "pending" then
    call.outcome = nil
    call:release({ verdict = "reject", message = "The user had not answered the review; nothing was applied." })
    return M.close(call, "answered in the terminal, or interrupted")
  elseif call.kind == "shell" or not next(proposal.approved or {}) then
    -- A command may still be running.
    proposal.approved = proposal.approved and {}
    return M.close(call)
  elseif not has_written(call) then
    return M.close(call, proposal.agent .. " did not carry it out")
  end
  local files = correct(call)
  if call.report then
    require("stet.notices").tell(proposal, call.report)
    call.report = nil
  end
  M.close(call, nil, files)
end

---@param call stet.Call
---@return boolean # Whether its batch is held up by a review
local function is_held_up(call)
  return call.batch ~= nil
    and vim.iter(calls.within(call.link.agent, call)):any(function(other)
      return other.batch == call.batch and other:is_pending()
    end)
end

---Called over and over while a proposal is open.
---@param proposal stet.Proposal
function M.check(proposal)
  local call = calls.of(proposal)
  local is_overdue = vim.uv.now() - call.heard > M.PATIENCE_MS[proposal.state]
  if proposal.state == "pending" then
    is_overdue = call.waiting[1] and not vim.iter(call.waiting):any(require("stet.rpc").is_open)
      or not call.waiting[1] and is_overdue
  elseif not call:is_accepted() then
    is_overdue = true
  elseif is_held_up(call) then
    call.heard, is_overdue = vim.uv.now(), false
  end
  if is_overdue then
    M.give_up(call)
  end
end

---The terminal's yes came before any answer from here.
---@param proposal stet.Proposal
local function overruled(proposal)
  local shown = vim.deepcopy(proposal.files)
  require("stet.answered").receive({ type = "answered", key = proposal.key, approved = true })
  for i, file in ipairs(proposal.files) do
    -- A save that the review has followed is no part of the change, but the agent's own write may have been followed too.
    if file.after and disk.read(file.path).bytes ~= shown[i].before then
      file.before, file.proposed, file.after = shown[i].before, shown[i].proposed, shown[i].proposed
    end
  end
  proposal.approved = model.changes(proposal.files)
end

---@param call stet.Call
---@param firing stet.HookFiring
---@return boolean # Whether what ran is what the answer from here asked for
local function was_obeyed(call, firing)
  local outcome = call.delivered and call:is_accepted() and call.outcome
  if outcome and outcome.writes then
    return firing.writes == true
  end
  return outcome and (not outcome.args or vim.deep_equal(outcome.args, firing.call.args)) or false
end

---@param call stet.Call
---@param firing stet.HookFiring
---@return string? # What to tell the model
function M.after(call, firing)
  local proposal = call.proposal
  local is_open = proposal and proposal.state ~= "ended"
  local obeyed = was_obeyed(call, firing)
  if is_open and not obeyed then
    if assert(proposal).state == "answered" then
      log.warn("the terminal's answer came first")
    end
    overruled(assert(proposal))
    call:release({ verdict = "pass" })
  end
  local files = obeyed and not firing.error and proposal and correct(call) or nil
  if is_open then
    M.close(call, firing.error, files)
  elseif call.seen[1] then
    local request = require("stet.requests").unasked(call.title, { files = call.seen })
    local late = call:propose(vim.tbl_extend("keep", request, { text = call.args.command }))
    require("stet.pre_tool").go_ahead(late, proposal and (obeyed and "accepted" or "accepted in the terminal"))
    post_tool.receive({ key = late.key })
  end
  calls.forget(call)
  -- The report of an amendment says that it is on disk.
  return obeyed and not (firing.error and call.outcome.args) and call.report or nil
end

return M
