-- Does ahead of time what a review would otherwise wait for.
local M = {}

---@param link stet.Link An agent that has just connected
function M.load(link)
  for _, name in ipairs({ "pre_tool", "watch", "marks", "agents." .. link.agent }) do
    require("stet." .. name)
  end
  require("stet.view").warm()
end

---@param message { path: string }
function M.receive(message)
  require("stet.view").warm(message.path)
end

return M
