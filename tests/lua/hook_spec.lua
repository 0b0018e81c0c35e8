-- The endings that no real agent reaches quickly, and the loose matches that must stay exact.
local agent = require("support.agent")
local ending = require("stet.hook.ending")
local history = require("stet.history")
local queue = require("stet.queue")
local rpc = require("stet.rpc")
local stet = require("stet")

local count = 0

local function outcome()
  return agent.sent[1] and vim.json.decode(agent.sent[1].json)
end

local function hook(name, firing)
  agent.fire({ type = "hello", protocol = rpc.PROTOCOL, agent = name, directory = agent.directory, brief = true })
  agent.sent = {}
  agent.fire(vim.tbl_extend("keep", firing, { type = "hook", session = agent.directory }))
  return outcome()
end

local function call(tool, args)
  count = count + 1
  return { id = "hooked" .. count, kind = "edit", tool = tool, args = args, directory = agent.directory }
end

local function patch(...)
  return call(
    "apply_patch",
    { patch = table.concat({ "*** Begin Patch", "*** Update File: a", ... }, "\n") .. "\n*** End Patch" }
  )
end

local function settled()
  assert(vim.wait(20000, function()
    return #queue.open == 0
  end))
end

describe("command hooks", function()
  local patience = ending.PATIENCE_MS
  before_each(function()
    agent.reset()
    ending.PATIENCE_MS = { pending = 0, answered = 0 }
  end)
  after_each(function()
    ending.PATIENCE_MS = patience
    agent.reset()
  end)

  it("finish an amendment whose after-tool hook never comes, and tell the model later", function()
    local path = agent.write("a", "old\n")
    hook("codex", { step = "before", review = "hold", call = patch("@@", "-old", "+new") })
    stet.accept({ contents = { [path] = "mine" } })
    assert.matches("\n+mine\n", outcome().args.patch, 1, true)
    agent.write("a", "mine\n")
    settled()
    assert.equal("mine", agent.read("a"))
    assert.matches("rewritten by the user", hook("codex", { step = "prompt" }).message)
    assert.is_nil(hook("codex", { step = "prompt" }).message)
  end)

  it("correct nothing but what the rewritten call wrote", function()
    local path, made = agent.write("a", "old\n"), patch("@@", "-old", "+new")
    hook("codex", { step = "before", review = "hold", call = made })
    stet.accept({ contents = { [path] = "mine" } })
    made.args = outcome().args
    agent.write("a", "a save\n")
    hook("codex", { step = "after", call = made })
    assert.equal("a save\n", agent.read("a"))
  end)

  it("close an announced review that no permission hook takes up", function()
    local write = call("Write", { file_path = "a", content = "new\n" })
    assert.equal("ask", hook("claudecode", { step = "before", review = "announce", call = write }).verdict)
    assert.equal(1, #stet.pending())
    settled()
  end)

  it("keep an answer for the permission hook that is yet to come", function()
    local write = call("Write", { file_path = "a", content = "new\n" })
    hook("claudecode", { step = "before", review = "announce", call = write })
    stet.reject({ reason = "early" })
    write.id = nil
    assert.matches("early", hook("claudecode", { step = "permission", review = "hold", call = write }).message)
    settled()
  end)

  it("tell the model nothing of an amendment that the terminal overtook", function()
    local write = call("Write", { file_path = "a", content = "new\n" })
    hook("claudecode", { step = "before", review = "hold", call = write })
    stet.accept({ contents = { [agent.directory .. "/a"] = "mine\n" } })
    agent.write("a", "new\n")
    assert.is_nil(hook("claudecode", { step = "after", call = write }).message)
    assert.equal("accepted in the terminal", history.entries[1].outcome)
    assert.equal("mine\n", history.entries[2].files[1].after)
  end)

  it("leave the agent's own notes alone", function()
    local write = call("Write", { file_path = "own/plan.md", content = "" })
    local given =
      hook("claudecode", { step = "before", review = "hold", own = agent.directory .. "/own", call = write })
    assert.equal("pass", given.verdict)
  end)

  -- stylua: ignore
  for title, case in pairs({
    ["a loose match before an exact one"] = { " x\nx\n", { "@@", "-x", "+y" }, " x\ny\n", " y\nx\n" },
    ["additions after an anchor"] = { "a\nb\n", { "@@ a", "+x" }, "a\nb\nx\n", "a\nx\nb\n" },
    ["no final newline"] = { "a\nb", { "@@", "-a", "+x" }, "x\nb\n", "x\nb" },
    ["a blank last line"] = { "a\n\n", { "@@", "-a", "+x" }, "x\n\n", "x\n" },
    ["mixed endings"] = { "a\nb\r\nc\r\n", { "@@", "-b", "+x" }, "a\nx\nc\r\n", "a\r\nx\r\nc\r\n" },
    ["typography in context"] = { "a – b\nc\n", { "@@", " a - b", "-c", "+x" }, "a – b\nx\n", "a – b\nx\n" },
  }) do
    it("preview each agent's own result for " .. title, function()
      agent.write("a", case[1])
      for i, name in ipairs({ "codex", "copilot" }) do
        hook(name, { step = "before", review = "hold", call = patch(unpack(case[2])) })
        assert.equal(case[2 + i], stet.pending()[i].files[1].after)
      end
    end)
  end

  it("decode bytes as a UTF-8 decoder does", function()
    local decoded = require("stet.hook.files").decoded
    assert.equal("é€😀", decoded("é€😀"))
    assert.equal(
      (("?a|??|?b|???|é?|????"):gsub("?", "\u{fffd}")),
      decoded("\xe9a|\xc0\x80|\xe2\x82b|\xed\xa0\x80|é\x80|\xf4\x90\x80\x80")
    )
  end)
end)
