-- Takes back an applied proposal, and keeps what was changed since.
local disk = require("stet.disk")
local history = require("stet.history")
local model = require("stet.proposal")

local M = {}

---@param proposal stet.Proposal
---@return boolean
local function is_applied(proposal)
  return #(proposal.applied or {}) > 0
end

---@param proposal stet.Proposal
---@return stet.Change[] # Removals last, so that a failure part-way loses no text
local function reversal(proposal)
  local writes, removals, destinations = {}, {}, {}
  for _, change in ipairs(proposal.applied) do
    destinations[change.from or false] = change.path
  end
  for _, change in ipairs(proposal.applied) do
    local now = disk.read(change.path)
    local merged, conflict = require("stet.merge").three_way(change.after, now.bytes, change.before)
    local cause = now.unreadable
      or conflict and "later edits overlap the change"
      or change.overlapped and "you saved it while the call ran, and that can't be told from the call's change"
    if cause then
      error(("can't undo, and nothing was changed: %s: %s"):format(model.name(proposal, change.path), cause), 0)
    elseif merged ~= now.bytes then
      local undo = { path = change.path, before = now.bytes, after = merged, from = destinations[change.path] }
      table.insert(merged and writes or removals, undo)
    end
  end
  return vim.list_extend(writes, removals)
end

---@param id? string Default: the history entry on show, else the last one applied
function M.undo(id)
  local shown = require("stet.view").current()
  local proposal = id and history.find(id)
    or not id and (shown and shown.state == "ended" and shown or vim.iter(history.entries):find(is_applied))
  if not proposal or not is_applied(proposal) then
    error("nothing to undo", 0)
  end
  local done, failure = {}, nil
  for _, change in ipairs(reversal(proposal)) do
    local ok, problem = pcall(disk.write, change.path, change.after, proposal.traits[change.path])
    if not ok then
      failure = ("undid %d files, but not %s: %s"):format(#done, model.name(proposal, change.path), problem)
      break
    end
    table.insert(done, change)
  end
  if #done > 0 then
    require("stet.notices").tell(proposal, require("stet.report").undone(proposal, done))
    require("stet.buffers").follow(done)
  end
  if failure then
    error(failure, 0)
  end
  proposal.applied, proposal.outcome = nil, "undone"
  require("stet.log").notify(("undid the change of %s"):format(os.date("%H:%M:%S", proposal.time)))
end

return M
