-- Which proposals concern a file that the user has open.
local M = {}

local real = require("stet.disk").real

---@return fun(proposal: stet.Proposal): boolean # True also for one with no files, which no mark would point to
function M.test()
  local open = {}
  for _, info in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    open[real(info.name)] = true
  end
  return function(proposal)
    return #proposal.files == 0
      or vim.iter(proposal.files):any(function(file)
        return open[real(file.from or file.path)] == true
      end)
  end
end

return M
