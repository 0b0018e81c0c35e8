local agent = require("support.agent")
local history = require("stet.history")
local stet = require("stet")

local function written(decision)
  local files = {}
  for _, write in ipairs(decision.writes) do
    files[vim.fs.basename(write.path)] = write.after and vim.base64.decode(write.after) or false
  end
  return files
end

describe("answering", function()
  local notify, told = vim.notify, nil
  before_each(function()
    agent.reset()
    told = ""
    vim.notify = function(text)
      told = told .. text
    end
  end)
  after_each(function()
    agent.reset()
    vim.notify = notify
  end)

  local function propose()
    return agent.propose({ { path = "a.txt", before = "1\n2\n3\n", after = "one\n2\n3\n" } })
  end

  it("lets the agent write a proposal that is accepted whole", function()
    local proposal = propose()
    stet.accept()
    assert.same({}, stet.pending())
    assert.equal("accept", agent.finish(proposal).verdict)
    assert.equal("accepted", history.entries[1].outcome)
  end)

  it("takes leaving out everything as a rejection", function()
    local proposal = propose()
    stet.accept({ contents = { [proposal.files[1].path] = "1\n2\n3\n" } })
    assert.equal("reject", agent.sent[1].verdict)
  end)

  it("drops a move whose destination is refused, and makes a copy of one whose source is kept", function()
    local files = { { path = "to", from = "from", before = "x\n", after = "y\n" }, { path = "new", after = "n\n" } }
    local move = agent.propose(files).files[1]
    stet.accept({ contents = { [move.path] = false } })
    assert.same({ new = "n\n" }, written(agent.sent[1]))
    move = agent.propose(files).files[1]
    stet.accept({ contents = { [move.from] = "x\n" } })
    assert.same({ new = "n\n", to = "y\n" }, written(agent.sent[2]))
  end)

  it("names what is wrong with a call, and keeps the proposal", function()
    local path = propose().files[1].path
    for cause, options in pairs({
      ["no proposal nope"] = { id = "nope" },
      ["/elsewhere is not part of the proposal"] = { contents = { ["/elsewhere"] = "" } },
      ["must be a string or false, not 3"] = { contents = { [path] = 3 } },
    }) do
      assert.error_matches(function()
        stet.accept(options)
      end, cause, nil, true)
    end
    assert.same({ 1, {} }, { #stet.pending(), agent.sent })
  end)

  it("holds a conflict with a save until the user resolves it", function()
    local path = propose().files[1].path
    agent.write("a.txt", "uno\n2\n3\n")
    assert.error_matches(stet.accept, "a.txt has a conflict")
    assert.matches("uno\n=======\none\n", stet.pending()[1].files[1].after)
    stet.accept({ contents = { [path] = "both\n2\n3\n" } })
    assert.same({ ["a.txt"] = "both\n2\n3\n" }, written(agent.sent[1]))
  end)

  it("clears a conflict when the file goes back to what it was", function()
    local proposal = propose()
    agent.write("a.txt", "uno\n2\n3\n")
    require("stet.watch").refresh(proposal)
    os.remove(proposal.files[1].path)
    require("stet.watch").refresh(proposal)
    agent.write("a.txt", "1\n2\n3\n")
    stet.accept()
    assert.equal("accept", agent.sent[1].verdict)
  end)

  it("keeps the source of a move onto a file when the destination is left out", function()
    local files = require("stet.proposal").from_changes({
      { path = "b", before = "b\n", after = "a\n", from = "a" },
      { path = "a", before = "a\n" },
    })
    files[2].moved_to = files[2].moved_to and vim.fs.joinpath(agent.directory, files[2].moved_to)
    stet.accept({ contents = { [agent.propose(files).files[1].path] = "b\n" } })
    assert.equal("reject", agent.sent[1].verdict)
  end)

  it("has the model read again when a changed file is rejected", function()
    local proposal = propose()
    agent.write("a.txt", "uno\n2\n3\n")
    require("stet.watch").refresh(proposal)
    stet.reject()
    assert.matches("read it again: a.txt", agent.sent[1].message)
  end)

  it("does not overwrite a file that appears where a move was going", function()
    agent.propose({ { path = "to", from = "from", before = "x\n", after = "x\n" } })
    agent.write("to", "mine\n")
    assert.error_matches(stet.accept, "to has a conflict")
  end)

  it("bounds what the model is told about a large rewrite", function()
    local path = propose().files[1].path
    stet.accept({ contents = { [path] = ("a long line\n"):rep(20000) .. ("x"):rep(100000) } })
    assert.is_true(#agent.sent[1].message < 9000)
    assert.matches("more lines: read the file", agent.sent[1].message)
  end)

  for ending, finish in pairs({
    ["the terminal answers"] = function(proposal)
      agent.fire({ type = "answered", key = proposal.key, approved = true })
    end,
    ["the agent dies"] = function()
      agent.alive = false
      vim.wait(5000, function()
        return #stet.pending() == 0
      end)
    end,
  }) do
    it("keeps the user's edits when " .. ending, function()
      local proposal = propose()
      proposal.files[1].after = "my rewrite\n"
      require("stet.queue").changed(proposal)
      finish(proposal)
      assert.equal("my rewrite\n", history.find(proposal.id .. "#edits").files[1].after)
      assert.matches(":Stet history", told)
    end)
  end

  describe("and undoing", function()
    local function apply(files)
      local proposal = agent.propose(files)
      stet.accept()
      agent.finish(proposal)
    end

    it("takes back every kind of change, keeps later edits, and tells the agent", function()
      vim.fn.setfperm(agent.write("from", "x\n"), "rwxr-----")
      apply({
        { path = "a.txt", before = "1\n2\n3\n", after = "one\n2\n3\n" },
        { path = "new", after = "n\n" },
        { path = "gone", before = "g\n" },
        { path = "to", from = "from", before = "x\n", after = "y\n" },
      })
      agent.write("a.txt", "one\n2\nthree\n")
      vim.cmd("Stet undo")
      assert.same({ "a.txt", "from", "gone" }, vim.fn.readdir(agent.directory))
      assert.same({ "1\n2\nthree\n", "x\n", "g\n" }, vim.tbl_map(agent.read, { "a.txt", "from", "gone" }))
      assert.equal("rwxr-----", vim.fn.getfperm(agent.directory .. "/from"))
      assert.matches("The user undid", agent.sent[#agent.sent].text)
    end)

    it("brings back a symlink, and keeps a hard link", function()
      vim.uv.fs_link(agent.write("a.txt", "1\n"), agent.directory .. "/twin")
      vim.uv.fs_symlink(agent.write("target", "t\n"), agent.directory .. "/link")
      apply({ { path = "a.txt", before = "1\n", after = "2\n" }, { path = "link", before = "t\n" } })
      vim.cmd("Stet undo")
      assert.same({ "1\n", "link" }, { agent.read("twin"), vim.fn.getftype(agent.directory .. "/link") })
    end)

    it("refuses on a conflict, and changes nothing", function()
      apply({ { path = "new", after = "n\n" }, { path = "a.txt", before = "1\n", after = "one\n" } })
      agent.write("a.txt", "uno\n")
      vim.cmd("Stet undo")
      assert.matches("can't undo.*a%.txt", told)
      assert.same({ "n\n", "uno\n" }, vim.tbl_map(agent.read, { "new", "a.txt" }))
    end)

    it("brings back a save that a command overwrote", function()
      local proposal = agent.propose({ { path = "a.txt", before = "1\n", after = "2\n" } }, { editable = false })
      agent.write("a.txt", "saved\n")
      stet.accept()
      assert.matches("Changed on disk", proposal.files[1].unknown)
      agent.write("a.txt", "2\n")
      agent.finish(proposal)
      vim.cmd("Stet undo")
      assert.equal("saved\n", agent.read("a.txt"))
    end)

    it("keeps the last hundred", function()
      for _ = 1, 101 do
        history.add({ id = "filler", files = {} })
      end
      assert.equal(100, #history.entries)
      history.entries = {}
    end)
  end)
end)
