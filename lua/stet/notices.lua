-- What a model must learn outside any call, such as an undo. Kept until its agent is connected.
local rpc = require("stet.rpc")

local M = {}

---@type { link: stet.Link, session: string, text: string }[]
local waiting = {}

---For a command hook, which asks for them.
---@param agent string
---@param session string
---@return string[]
function M.take(agent, session)
  local texts = {}
  waiting = vim.tbl_filter(function(notice)
    local addressed = notice.link.agent == agent and notice.session == session
    texts[#texts + 1] = addressed and notice.text or nil
    return not addressed
  end, waiting)
  return texts
end

---@param link stet.Link
function M.deliver(link)
  waiting = vim.tbl_filter(function(notice)
    local addressed = not link.brief and notice.link.agent == link.agent and notice.link.directory == link.directory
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
