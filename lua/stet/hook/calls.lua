-- The calls that command hooks have reported. Each hook is a process of its own, so all that links them is kept here.
local disk = require("stet.disk")
local rpc = require("stet.rpc")

local M = {}

---Calls that no hook reports the end of are forgotten, oldest first.
local MAX_CALLS = 50

---@class stet.Call: stet.HookCall
---@field key string
---@field link stet.Link Of its first hook
---@field session string
---@field thread? string
---@field title? string
---@field seen stet.Snapshot[] Its files, before whatever history does not know of yet
---@field heard integer When a hook last spoke of it, by `vim.uv.now()`
---@field waiting stet.Link[] The hooks that wait for the answer
---@field writes? boolean See stet.HookFiring
---@field proposal? stet.Proposal
---@field outcome? stet.HookOutcome The answer, for every hook that asks
---@field delivered? boolean A hook has had the answer
---@field report? string What to tell the model once the call has run
---@field inexact table<string, true> The paths where the rewritten call only comes close to what the user accepted
local Call = {}
Call.__index = Call

---@type stet.Call[] Oldest first
local calls = {}
local count = 0

---@param call stet.Call
---@return boolean
local function is_idle(call)
  return not call.proposal or call.proposal.state == "ended"
end

---@param firing stet.HookFiring
---@param link stet.Link
---@return stet.Call
function M.add(firing, link)
  count = count + 1
  local fields =
    { link = link, session = firing.session, thread = firing.thread, seen = {}, waiting = {}, inexact = {} }
  fields.key, fields.heard = "hook" .. count, vim.uv.now()
  local call = setmetatable(vim.tbl_extend("error", firing.call, fields), Call)
  if #calls >= MAX_CALLS then
    M.forget(vim.iter(calls):find(is_idle))
  end
  table.insert(calls, call)
  return call
end

---@param call? stet.Call
function M.forget(call)
  calls = vim.tbl_filter(function(other)
    return other ~= call
  end, calls)
end

---@param agent string
---@param origin { session: string, thread?: string }
---@return stet.Call[] # Oldest first
function M.within(agent, origin)
  return vim.tbl_filter(function(call)
    return call.link.agent == agent and call.session == origin.session and call.thread == origin.thread
  end, calls)
end

---@param firing stet.HookFiring
---@param link stet.Link
---@return stet.Call?
function M.find(firing, link)
  local wanted = assert(firing.call)
  return vim.iter(M.within(link.agent, firing)):rev():find(function(call)
    if call.id and wanted.id then
      return call.id == wanted.id
    end
    local rewritten = call.outcome and call.outcome.args
    return firing.step ~= "before"
      and (vim.deep_equal(call.args, wanted.args) or vim.deep_equal(rewritten, wanted.args))
  end)
end

---@param proposal stet.Proposal An open one
---@return stet.Call
function M.of(proposal)
  return vim.iter(calls):find(function(call)
    return call.proposal == proposal
  end)
end

---@param link stet.Link
---@param outcome stet.HookOutcome
---@return boolean sent
function M.reply(link, outcome)
  return rpc.send(link, { type = "outcome", json = vim.json.encode(outcome) })
end

---@param outcome stet.HookOutcome
---@return boolean # Whether a hook was there to take it
function Call:release(outcome)
  local sent = false
  for _, link in ipairs(self.waiting) do
    sent = M.reply(link, outcome) or sent
  end
  self.heard = vim.uv.now()
  return sent
end

---@return boolean
function Call:is_pending()
  return self.proposal ~= nil and self.proposal.state == "pending"
end

---@return boolean
function Call:is_accepted()
  local verdict = self.outcome and not self:is_pending() and self.outcome.verdict
  return verdict == "accept" or verdict == "always"
end

---@param path string
---@return stet.Call? # The next accepted call of the batch that changes this path, and may have done so by now
function Call:successor(path)
  local is_later = false
  for _, other in ipairs(self.batch and M.within(self.link.agent, self) or {}) do
    if is_later and other.batch == self.batch and other:is_accepted() and not is_idle(other) then
      for _, change in ipairs(other.proposal.approved or {}) do
        if change.path == path then
          return other
        end
      end
    end
    is_later = is_later or other == self
  end
end

---@return fun(path: string): stet.Snapshot # Reads files as they will be once the batch's earlier calls have run
function Call:reader()
  local read, ahead = disk.reader(), {}
  for _, earlier in ipairs(self.batch and M.within(self.link.agent, self) or {}) do
    if earlier == self then
      break
    elseif earlier.batch == self.batch and not is_idle(earlier) then
      for _, change in ipairs(earlier.proposal.approved or {}) do
        local now = ahead[change.path] or read(change.path)
        local bytes, conflict = require("stet.merge").three_way(change.before, now.bytes, change.after)
        ahead[change.path] = conflict and now or { path = change.path, bytes = bytes }
      end
    end
  end
  return function(path)
    return ahead[path] or read(path)
  end
end

---Notes what the call's files hold now.
---@param files { path: string, from?: string }[]
---@param read? fun(path: string): stet.Snapshot
function Call:look(files, read)
  read = read or disk.reader()
  self.seen = {}
  for _, file in ipairs(files) do
    table.insert(self.seen, read(file.path))
    self.seen[#self.seen + 1] = file.from and read(file.from)
  end
end

---@param request stet.Request
---@return stet.Proposal
function Call:propose(request)
  local origin =
    { key = self.key, call = self.id or self.key, session = self.session, tool = self.tool, directory = self.directory }
  return require("stet.pre_tool").propose(request, origin, self.link)
end

return M
