-- Turns the user's answer into what a command hook tells its agent.
local calls = require("stet.hook.calls")
local disk = require("stet.disk")
local ending = require("stet.hook.ending")
local model = require("stet.proposal")
local request = require("stet.hook.request")

local M = {}

---A small rewrite survives a save elsewhere in the file. Only the whole file is sure to match in one place.
local CONTEXTS = { 3, math.huge }

---@type table<string, true> What the user has accepted for always
local standing = {}

---@param call stet.Call
---@return string
local function scope(call)
  return table.concat({ call.link.agent, call.session, call.kind == "shell" and call.args.command or "" }, "\0")
end

---"Always" holds for one session: for its edits, or for one command.
---@param call stet.Call
---@return boolean
function M.is_standing(call)
  return standing[scope(call)] ~= nil
end

---@param effect stet.File[]
---@param wanted stet.File[]
---@return table<string, true> # The paths that the effect is not known to leave as wanted
local function shortfall(effect, wanted)
  local written, missed = {}, {}
  for _, change in ipairs(model.changes(effect)) do
    written[change.path] = change
  end
  for _, change in ipairs(model.changes(wanted)) do
    missed[change.path] = not (written[change.path] and written[change.path].after == change.after) or nil
  end
  return missed
end

---@param call stet.Call
---@param proposal stet.Proposal
---@return table? args The rewrite that comes closest to the user's version
---@return table<string, true> inexact
local function rewrite(call, proposal)
  local tool, best, inexact = request.tool(call), nil, {}
  local wanted = vim.tbl_filter(function(file)
    return not model.is_left_out(file)
  end, proposal.files)
  for _, context in ipairs(wanted[1] and tool.rewrite and CONTEXTS or {}) do
    local args = tool.rewrite(call, wanted, context)
    if args then
      local effect, failure = request.effect(call, args)
      if not failure then
        best, inexact = args, shortfall(effect, wanted)
      end
    end
    if best and not next(inexact) then
      break
    end
  end
  return best, inexact
end

---@param call stet.Call
---@param proposal stet.Proposal
---@param decision stet.Decision
---@return stet.HookOutcome
local function amend(call, proposal, decision)
  local args, inexact = rewrite(call, proposal)
  -- An agent may refuse to write a file that changed since it read it.
  local is_rebased = vim.iter(proposal.files):any(function(file)
    return file.before ~= file.original.before
  end)
  if not decision.writes[1] then
    -- A save has made the change already.
    return { verdict = "reject", message = decision.message }
  elseif call.writes and (not args or next(inexact) or is_rebased) then
    return { verdict = "accept", writes = decision.writes, message = decision.message }
  elseif not args then
    error(("%s's %s tool can't write this version: change it, or reject"):format(proposal.agent, call.tool), 0)
  end
  call.inexact = inexact
  return { verdict = "accept", args = args }
end

---@param call stet.Call
---@param proposal stet.Proposal
---@param decision stet.Decision
---@return stet.HookOutcome
local function outcome_of(call, proposal, decision)
  if decision.verdict == "defer" then
    return { verdict = "ask" }
  elseif decision.verdict == "reject" then
    local reason = decision.message and "\n\n" .. decision.message or ""
    return { verdict = "reject", message = "The user rejected this in review; nothing was applied." .. reason }
  end
  local outcome = decision.verdict == "amend" and amend(call, proposal, decision) or { verdict = decision.verdict }
  local expects = {}
  for _, change in ipairs(call.kind == "edit" and model.changes(proposal.files) or {}) do
    local now = disk.read(change.path).bytes
    table.insert(expects, { path = change.path, before = now and vim.base64.encode(now) })
  end
  outcome.key, outcome.expects = proposal.key, expects[1] and expects
  return outcome
end

---Raises an error, and changes nothing, where the answer can't be carried out.
---@param proposal stet.Proposal
---@param decision stet.Decision
function M.give(proposal, decision)
  local call = calls.of(proposal)
  call.inexact = {}
  call.outcome = outcome_of(call, proposal, decision)
  call.report = call.outcome.key and not call.outcome.writes and decision.message or nil
  call.delivered = call:release(call.outcome)
  if call.waiting[1] and not call.delivered then
    call.outcome = nil
    ending.close(call, proposal.agent .. " is gone")
    error(proposal.agent .. " is gone; nothing was applied", 0)
  elseif decision.verdict == "always" then
    standing[scope(call)] = true
  elseif decision.verdict == "defer" then
    require("stet.answered").elsewhere(proposal, "handed to the terminal")
    ending.close(call)
  end
end

return M
