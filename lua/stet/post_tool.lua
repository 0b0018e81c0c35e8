-- A call has ended: closes its review, and records what it did to the disk.
local disk = require("stet.disk")
local history = require("stet.history")
local log = require("stet.log")
local model = require("stet.proposal")
local queue = require("stet.queue")

local M = {}

---@param proposal stet.Proposal
---@return stet.Change[] # Every path that the call may have touched, with what it held before
local function touched(proposal)
  local changes = {}
  for _, file in ipairs(proposal.files) do
    if not file.dropped and not (file.unknown and not file.before and file.kind ~= "add") then
      table.insert(changes, { path = file.path, before = not file.from and file.before or nil, from = file.from })
      table.insert(changes, file.from and { path = file.from, before = file.before })
    end
  end
  return changes
end

---@param proposal stet.Proposal
---@param read fun(path: string): stet.Snapshot
---@return stet.Change[]
local function applied(proposal, read)
  return vim.tbl_filter(function(change)
    local now = read(change.path)
    change.after = now.bytes
    return not now.unreadable and change.after ~= change.before
  end, touched(proposal))
end

---@param proposal stet.Proposal
---@param read fun(path: string): stet.Snapshot
local function report_surprises(proposal, read)
  local files = {}
  for _, change in ipairs(proposal.approved or {}) do
    local now = read(change.path)
    if not now.unreadable and now.bytes ~= change.after then
      table.insert(files, model.file({ path = change.path, before = change.after, after = now.bytes }))
    end
  end
  if #files > 0 then
    local fields =
      { id = proposal.id .. "#disk", outcome = "changed after approval", files = files, applied = {}, notes = {} }
    history.add(vim.tbl_extend("force", proposal, fields))
    log.warn(
      ("%s differs from what you approved (a formatter?); see :Stet history"):format(
        model.name(proposal, files[1].path)
      )
    )
  end
end

---@param firing { key: string, error?: string, files?: stet.Snapshot[] }
function M.receive(firing)
  local proposal = queue.find("key", firing.key)
  if not proposal then
    return
  end
  local read = disk.reader(firing.files)
  if proposal.state == "pending" then
    require("stet.answered").elsewhere(
      proposal,
      firing.error and "ended: " .. firing.error or "answered in the terminal"
    )
  elseif proposal.approved or proposal.unasked then
    proposal.applied = applied(proposal, read)
  end
  if firing.error and proposal.approved then
    proposal.outcome = "failed: " .. firing.error
    log.warn(("%s failed: %s"):format(proposal.title, firing.error))
  end
  queue.remove(proposal)
  if proposal.unasked then
    proposal.files = model.from_changes(proposal.applied)
  end
  if #proposal.files > 0 or not proposal.unasked then
    history.add(proposal)
  end
  if not firing.error then
    report_surprises(proposal, read)
  end
  require("stet.buffers").follow(proposal.applied or {}, proposal.since)
end

---The agent's end of the link is gone.
---@param proposal stet.Proposal
function M.abandon(proposal)
  M.receive({ key = proposal.key, error = proposal.agent .. " is gone" })
end

return M
