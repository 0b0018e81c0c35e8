-- What a model must learn outside any call, such as an undo. Kept until its agent is connected.
local rpc = require("stet.rpc")

local M = {}

---@type { link: stet.Link, session: string, text: string }[]
local waiting = {}

---@param link stet.Link
function M.deliver(link)
  waiting = vim.tbl_filter(function(notice)
    local addressed = notice.link.agent == link.agent and notice.link.directory == link.directory
    return not (addressed and rpc.send(link, { type = "notice", session = notice.session, text = notice.text }))
  end, waiting)
end

---@param proposal stet.Proposal
---@param text string
function M.tell(proposal, text)
  table.insert(waiting, { link = proposal.link, session = proposal.session, text = text })
  M.deliver(proposal.link)
  for _, link in ipairs(rpc.links()) do
    M.deliver(link)
  end
end

return M
