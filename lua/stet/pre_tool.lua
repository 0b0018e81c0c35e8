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

---@param request stet.Request
---@param origin { key: string, call: string, session: string, tool: string, directory: string, started?: number, files?: stet.Snapshot[] }
---@param link stet.Link
---@return stet.Proposal
function M.propose(request, origin, link)
  local read, traits = require("stet.disk").reader(origin.files), {}
  for _, file in ipairs(request.files) do
    local was = (file.from or file.kind == "delete") and read(file.from or file.path)
    traits[file.from or file.path] = was and { mode = was.mode, link = was.link } or nil
  end
  return vim.tbl_extend("keep", request, {
    id = unused_id(origin.call),
    key = origin.key,
    link = link,
    agent = link.agent,
    session = origin.session,
    call = origin.call,
    tool = origin.tool,
    directory = origin.directory,
    time = os.time(),
    since = origin.started or require("stet.origins").now(),
    traits = traits,
    notes = {},
  })
end

---@param proposal stet.Proposal
function M.ask(proposal)
  buffers.flag_unsaved(proposal, buffers.unsaved())
  queue.ask(proposal)
end

---@param proposal stet.Proposal
---@param outcome? string
function M.go_ahead(proposal, outcome)
  proposal.state, proposal.outcome, proposal.unasked = "answered", outcome or "applied without asking", true
  table.insert(queue.open, proposal)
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
  if request then
    (firing.request and M.ask or M.go_ahead)(M.propose(request, firing, link))
  end
end

return M
