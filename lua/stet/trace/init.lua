-- The trace of the agents' tool calls. See docs/trace.md.
local store = require("stet.trace.store")

local M = {}

---@param batch stet.TraceBatch
---@param link stet.Link
function M.receive(batch, link)
  -- The agent sends nothing more until it has this answer.
  require("stet.rpc").send(link, { type = "trace" })
  store.apply(batch, link)
end

---@return stet.TraceRecord[] # In start order
function M.records()
  return vim.tbl_map(function(entry)
    return vim.deepcopy(entry.record)
  end, store.entries())
end

---@param argument? string Nothing, or "export [path]"
function M.command(argument)
  if not argument then
    return require("stet.trace.view").open()
  end
  local word, path = argument:match("^(%S+)%s*(.-)%s*$")
  if word ~= "export" then
    error(("trace takes nothing or `export [path]`, not `%s`"):format(argument), 0)
  end
  require("stet.trace.export").write(path ~= "" and path or nil)
end

return M
