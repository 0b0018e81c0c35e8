-- What the agent's half reports between the question and the call's end.
local disk = require("stet.disk")
local log = require("stet.log")
local model = require("stet.proposal")
local queue = require("stet.queue")

local M = {}

---The review was ended from outside this Neovim.
---@param proposal stet.Proposal
---@param outcome string
function M.elsewhere(proposal, outcome)
  queue.answer(proposal, outcome)
  if model.is_edited(proposal) or #proposal.notes > 0 then
    local fields = { id = proposal.id .. "#edits", outcome = "your edits, not applied", state = "ended" }
    fields.files = vim.deepcopy(proposal.files)
    require("stet.history").add(vim.tbl_extend("force", proposal, fields))
    log.warn(("%s; your edits to the proposal are in :Stet history"):format(outcome))
  end
end

---Back to what the agent read and would write.
---@param proposal stet.Proposal
local function discard_edits(proposal)
  proposal.notes = {}
  for _, file in ipairs(proposal.files) do
    file.before, file.proposed, file.after = file.original.before, file.original.after, file.original.after
    file.dropped, file.conflict = nil, nil
  end
end

---@param proposal stet.Proposal
---@param message { approved: boolean }
local function answered(proposal, message)
  M.elsewhere(proposal, message.approved and "accepted in the terminal" or "rejected in the terminal")
  proposal.approved = nil
  if message.approved then
    discard_edits(proposal)
    proposal.approved = model.changes(proposal.files)
  end
end

---@param proposal stet.Proposal
---@param message { files: stet.Snapshot[] }
local function stale(proposal, message)
  local rebase = require("stet.rebase")
  rebase.onto(proposal, disk.reader(message.files))
  for _, file in ipairs(proposal.files) do
    if file.conflict or file.unknown then
      file.dropped, file.conflict, proposal.outcome = true, true, "accepted, but in conflict with a save"
      log.warn(
        ("%s changed on disk and can't be merged; your version was kept"):format(model.name(proposal, file.path))
      )
    end
  end
  proposal.approved = model.changes(proposal.files)
  require("stet.answer").send(proposal, require("stet.answer").amendment(proposal))
end

---@param proposal stet.Proposal
local function reopen(proposal)
  queue.ask(proposal)
  require("stet.watch").refresh(proposal)
  log.warn("a file or the request changed just as you answered")
end

local HANDLERS = { answered = answered, stale = stale, reopen = reopen }

---@param message table
function M.receive(message)
  local proposal = queue.find("key", message.key)
  if proposal then
    HANDLERS[message.type](proposal, message)
  end
end

return M
