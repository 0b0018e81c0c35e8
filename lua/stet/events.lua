-- The User events. See :help stet-events.
local M = {}

---@param name "StetProposal"|"StetUpdate"|"StetAnswer"|"StetEnd"
---@param proposal stet.Proposal
function M.proposal(name, proposal)
  local files = vim.tbl_map(function(file)
    return { path = file.path, kind = file.kind, from = file.from }
  end, proposal.files)
  M.emit(
    name,
    { id = proposal.id, agent = proposal.agent, tool = proposal.tool, outcome = proposal.outcome, files = files }
  )
end

---@param name string
---@param data? table
function M.emit(name, data)
  -- A fault in a user's handler must not leave a review half closed.
  local ok, problem = pcall(vim.api.nvim_exec_autocmds, "User", { pattern = name, data = data, modeline = false })
  if not ok then
    require("stet.log").warn(("a %s handler failed: %s"):format(name, problem))
  end
end

return M
