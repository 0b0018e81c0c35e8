-- Runs busted inside Neovim. Errors in scheduled callbacks only set v:errmsg, so they are checked here.
local root = vim.fn.getcwd()
vim.opt.runtimepath:prepend(root)
package.path = root .. "/tests/?.lua;" .. package.path
vim.o.swapfile = false
vim.cmd.runtime("plugin/stet.lua")

package.preload["stet-report"] = function()
  return function(options)
    local busted = require("busted")
    local handler = require("busted.outputHandlers.base")()
    local stray = 0
    busted.subscribe({ "test", "end" }, function(element)
      vim.wait(0)
      if vim.v.errmsg ~= "" then
        stray = stray + 1
        io.write(("\nERROR %s\n%s\n"):format(handler.getFullName(element), vim.v.errmsg))
        vim.v.errmsg = ""
      end
      return nil, true
    end)
    busted.subscribe({ "suite", "end" }, function()
      for _, problem in ipairs(vim.list_extend(vim.list_extend({}, handler.failures), handler.errors)) do
        local trace = options.verbose and problem.trace and problem.trace.traceback or ""
        io.write(("\nFAIL %s\n%s%s\n"):format(problem.name, tostring(problem.message), trace))
      end
      local failed = handler.failuresCount + handler.errorsCount + stray
      io.write(("\n%d passed, %d failed, %d skipped\n"):format(handler.successesCount, failed, handler.pendingsCount))
      io.flush()
      return nil, true
    end)
    return handler
  end
end

table.insert(_G.arg, 1, "--output=stet-report")
table.insert(_G.arg, 1, "--no-auto-insulate")
require("busted.runner")({ standalone = false })
