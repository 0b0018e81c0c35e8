local agent = require("support.agent")
local stet = require("stet")

describe("answering", function()
  before_each(agent.reset)

  it("lets the agent write a proposal that is accepted whole", function()
    local proposal = agent.propose({ { path = "a.txt", before = "a\n", after = "b\n" } })
    stet.accept()
    assert.same({}, stet.pending())
    assert.equal("accept", agent.finish(proposal).verdict)
    assert.equal("accepted", require("stet.history").entries[1].outcome)
  end)
end)
