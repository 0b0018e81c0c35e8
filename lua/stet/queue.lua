-- The proposals whose calls have not ended, oldest first.
local events = require("stet.events")

local M = {}

---@type stet.Proposal[]
M.open = {}

---@return stet.Proposal[] # Those that wait for an answer
function M.pending()
  return vim.tbl_filter(function(proposal)
    return proposal.state == "pending"
  end, M.open)
end

---@param field "id"|"key"
---@param value string
---@return stet.Proposal?
function M.find(field, value)
  return vim.iter(M.open):find(function(proposal)
    return proposal[field] == value
  end)
end

---Adds a proposal, or puts an answered one up for review again.
---@param proposal stet.Proposal
function M.ask(proposal)
  if not vim.list_contains(M.open, proposal) then
    table.insert(M.open, proposal)
  end
  proposal.state, proposal.outcome, proposal.approved = "pending", nil, nil
  require("stet.view").arrive(proposal)
  require("stet.watch").start()
  require("stet.marks").start()
  events.proposal("StetProposal", proposal)
end

---Call after changing a pending proposal from outside the view.
---@param proposal stet.Proposal
function M.changed(proposal)
  require("stet.view").update(proposal)
  events.proposal("StetUpdate", proposal)
end

---Closes the review. The proposal stays open until its call ends.
---@param proposal stet.Proposal
---@param outcome string
function M.answer(proposal, outcome)
  local was_pending = proposal.state == "pending"
  require("stet.view").sync()
  proposal.state, proposal.outcome, proposal.since = "answered", outcome, require("stet.origins").now()
  if was_pending then
    require("stet.view").close(proposal)
  end
  require("stet.buffers").hush(proposal, true)
  events.proposal("StetAnswer", proposal)
end

---@param proposal stet.Proposal
function M.remove(proposal)
  proposal.state = "ended"
  require("stet.buffers").hush(proposal, false)
  M.open = vim.tbl_filter(function(other)
    return other ~= proposal
  end, M.open)
  events.proposal("StetEnd", proposal)
end

return M
