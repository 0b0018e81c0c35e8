-- Takes the firings of command hooks. docs/adr/command-hooks.md has the plan.
local calls = require("stet.hook.calls")
local decision = require("stet.hook.decision")
local ending = require("stet.hook.ending")

local M = {}

---As `LIMITS.files` in src/limits.ts.
local MAX_FILES = 2000
local PASS = { verdict = "pass" }
local UNANSWERED = { verdict = "reject", message = "The review ended without an answer, so nothing was applied." }

---@param folder? string
---@param files stet.File[]
---@return boolean
local function all_within(folder, files)
  local function is_inside(path)
    return folder ~= nil and require("stet.proposal").name({ directory = folder }, path) ~= path
  end
  return vim.iter(files):all(function(file)
    return is_inside(file.path) and is_inside(file.from or file.path)
  end)
end

---@param call stet.Call
---@param firing stet.HookFiring
---@return stet.HookOutcome? # Nil once a review is open
local function start(call, firing)
  local request, failure = require("stet.hook.request").of(call)
  call.title = request.title
  call:look(request.files, call:reader())
  local is_private = call.kind == "edit" and not failure and all_within(firing.own, request.files)
  local is_standing = decision.is_standing(call)
    and (call.kind == "shell" or all_within(call.link.directory, request.files))
  if not firing.review or is_private then
    return PASS
  elseif is_standing and not (firing.remembers and firing.step == "permission") then
    call.outcome = not firing.remembers and { verdict = "accept" } or nil
    return call.outcome or PASS
  end
  failure = failure or #request.files > MAX_FILES and ("it touches more than %d files"):format(MAX_FILES) or nil
  if failure then
    -- Let through, it could still apply, and unreviewed: after a parallel call, or by a looser match.
    calls.forget(call)
    return { verdict = "reject", message = ("Nothing was applied: %s."):format(failure) }
  end
  call.writes = firing.writes
  request.editable = request.editable and (firing.step == "before" or firing.writes)
  call.outcome, call.proposal = nil, call:propose(request)
  if firing.terminal ~= "asks too" then
    call.proposal.can_defer = firing.terminal == "can ask"
  end
  require("stet.pre_tool").ask(call.proposal)
end

---@param firing stet.HookFiring
---@param link stet.Link
---@return stet.HookOutcome? # Nil where the hook is to wait
local function review(firing, link)
  local call = calls.find(firing, link)
  if not (call or firing.review or firing.step == "before") then
    return PASS
  end
  call = call or calls.add(firing, link)
  call.shell, call.warning, call.heard = firing.call.shell, firing.call.warning, vim.uv.now()
  if call.proposal and not firing.review and (call:is_pending() or not call.outcome) then
    ending.give_up(call)
    return UNANSWERED
  elseif not call.outcome and not call:is_pending() then
    -- Before the review opens, as a handler of its event may answer at once.
    call.waiting = firing.review == "hold" and { link } or {}
    return start(call, firing) or firing.review == "announce" and { verdict = "ask" } or nil
  elseif firing.review == "announce" then
    return { verdict = "ask" }
  elseif call:is_pending() then
    table.insert(call.waiting, link)
    return nil
  elseif call.delivered and firing.step == "permission" then
    return { verdict = call.outcome.verdict, message = call.outcome.message }
  end
  call.waiting, call.delivered = { link }, true
  return call.outcome
end

---An agent that asks once for each file gets the answers of the latest calls that touch it.
---@param firing stet.HookFiring
---@param link stet.Link
---@return stet.HookOutcome
local function gate(firing, link)
  local real = require("stet.disk").real
  local wanted, batch, verdicts = real(firing.call.path), nil, {}
  for call in vim.iter(calls.within(link.agent, firing)):rev() do
    local touches = call.kind == "edit"
      and vim.iter(call.seen):any(function(file)
        return real(file.path) == wanted
      end)
    if touches and (batch or call.batch) == call.batch then
      batch = call.batch
      verdicts[call:is_accepted() and "accept" or not call:is_pending() and call.outcome and call.outcome.verdict or "none"] =
        true
    end
  end
  return verdicts.none and UNANSWERED
    or (verdicts.ask or verdicts.accept) and { verdict = verdicts.ask and "ask" or "accept" }
    or PASS
end

---@param firing stet.HookFiring
---@param link stet.Link
---@param report? string
---@return stet.HookOutcome
local function with_notices(firing, link, report)
  local texts = not firing.thread and require("stet.notices").take(link.agent, firing.session) or {}
  texts[#texts + 1] = report
  return { verdict = "pass", message = texts[1] and table.concat(texts, "\n\n") }
end

---@type table<string, fun(firing: stet.HookFiring, link: stet.Link): stet.HookOutcome?>
local STEPS = {
  before = review,
  permission = function(firing, link)
    return (firing.call.path and gate or review)(firing, link)
  end,
  after = function(firing, link)
    local call = calls.find(firing, link)
    local report = call and ending.after(call, firing)
    return firing.writes and PASS or with_notices(firing, link, report)
  end,
  prompt = with_notices,
  stop = function(firing, link)
    for _, call in ipairs(calls.within(link.agent, firing)) do
      ending.give_up(call)
      calls.forget(call)
    end
    return PASS
  end,
}

---@param firing stet.HookFiring
---@param link stet.Link
function M.receive(firing, link)
  local outcome = STEPS[firing.step](firing, link)
  if outcome then
    calls.reply(link, outcome)
  end
end

return M
