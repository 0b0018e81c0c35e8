-- A call is about to run: turns the firing into a proposal.
local buffers = require("stet.buffers")
local history = require("stet.history")
local queue = require("stet.queue")

local M = {}

---@class stet.Normaliser
---@field normalise fun(firing: stet.PreTool, link: stet.Link): stet.Request?

---@param call string
---@return string # The call's id, numbered where a call asks twice or an agent reuses ids
local function unused_id(call)
  local id, count = call, 1
  while queue.find("id", id) or history.find(id) do
    count = count + 1
    id = ("%s#%d"):format(call, count)
  end
  return id
end

---@param firing stet.PreTool
---@param link stet.Link
function M.receive(firing, link)
  local known = queue.find("key", firing.key)
  if known then
    known.link = link
    return
  end
  ---@type stet.Normaliser
  local normaliser = require("stet.agents." .. link.agent)
  local request = normaliser.normalise(firing, link)
  if not request then
    return
  end
  ---@type stet.Proposal
  local proposal = vim.tbl_extend("keep", request, {
    id = unused_id(firing.call),
    key = firing.key,
    link = link,
    agent = link.agent,
    session = firing.session,
    call = firing.call,
    tool = firing.tool,
    directory = firing.directory,
    time = os.time(),
    notes = {},
  })
  if firing.request then
    buffers.flag_unsaved(proposal, buffers.unsaved())
    queue.ask(proposal)
  else
    proposal.state, proposal.outcome = "answered", "applied without asking"
    table.insert(queue.open, proposal)
  end
end

return M
