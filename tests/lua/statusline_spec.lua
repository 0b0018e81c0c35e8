local agent = require("support.agent")
local stet = require("stet")

describe("the statusline", function()
  require("lua.view_support").isolate({ before_each = before_each, after_each = after_each })

  it("counts what waits", function()
    assert.equal("", stet.statusline())
    agent.propose({ { path = "a", after = "a\n" } })
    agent.propose({ { path = "b", after = "b\n" } })
    assert.equal("stet: 2 to review", stet.statusline())
  end)

  it("adds the tools' status as text", function()
    local tools = package.loaded["stet.tools"]
    finally(function()
      package.loaded["stet.tools"] = tools
    end)
    package.loaded["stet.tools"] = {
      status = function()
        return "build 50%{1+1}"
      end,
    }
    assert.equal("build 50%{1+1}", vim.api.nvim_eval_statusline(stet.statusline(), {}).str)
  end)
end)
