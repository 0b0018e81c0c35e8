local agent = require("support.agent")
local stet = require("stet")
local ui = require("lua.view_support")
local view = require("stet.view")

local BOM = "\239\187\191"

local function propose(before, after)
  return agent.propose({ { path = "a.txt", before = before, after = after } })
end

local function two_hunks()
  return propose(ui.numbered(30), ui.numbered(30, { [3] = "three\n", [25] = "x\ny\nz\n" }))
end

for _, layout in ipairs({ "tab", "vsplit", "inline" }) do
  describe("editing a proposal in the " .. layout .. " layout", function()
    ui.isolate({ before_each = before_each, after_each = after_each })
    before_each(function()
      stet.setup({ pause = 0, layout = layout })
    end)

    it("accepts what was typed, and undoes no further than the proposal", function()
      local proposal = two_hunks()
      ui.type("0ciwdrei<Esc>")
      assert.matches("drei", ui.after())
      ui.type("uu")
      assert.equal(proposal.files[1].proposed, ui.after())
      ui.type("<C-r>\\a")
      agent.finish(proposal)
      assert.equal(ui.numbered(30, { [3] = "drei\n", [25] = "x\ny\nz\n" }), agent.read("a.txt"))
    end)

    it("drops a hunk, and takes that back by a second drop or by undo", function()
      local proposed = two_hunks().files[1].proposed
      for _, back in ipairs({ "\\d", "u" }) do
        ui.type("3G\\d")
        assert.equal(ui.numbered(30, { [25] = "x\ny\nz\n" }), ui.after())
        ui.type(back)
        assert.equal(proposed, ui.after())
      end
    end)

    it("drops and takes back an insertion and a removal", function()
      local proposed =
        propose(ui.numbered(30), ui.numbered(30, { [1] = "", [20] = "new\nline 20\n", [30] = "" })).files[1].after
      for _, move in ipairs({ "gg", "19G", "G" }) do
        ui.type(move .. "\\d")
        assert.not_equal(proposed, ui.after())
        ui.type("\\d")
        assert.equal(proposed, ui.after())
      end
    end)

    it("drops a visual range", function()
      two_hunks()
      ui.type("26GV\\d")
      assert.equal(ui.numbered(30, { [3] = "three\n", [25] = "x\nz\n" }), ui.after())
    end)

    it("rejects when everything is dropped", function()
      two_hunks()
      vim.cmd("%Stet drop")
      stet.accept()
      assert.equal("reject", agent.sent[1].verdict)
    end)

    it("drops an added or deleted file with its only hunk", function()
      for _, file in ipairs({ { path = "new", after = "a\nb\n" }, { path = "old", before = "a\nb\n" } }) do
        local kind = agent.propose({ file }).files[1].kind
        ui.type("\\d")
        assert.same({ true, kind }, { stet.pending()[1].files[1].dropped, stet.pending()[1].files[1].kind })
        ui.type("\\d")
        assert.same({ nil, file.after }, { stet.pending()[1].files[1].dropped, ui.after() })
        stet.reject()
      end
    end)

    it("drops whole files in the list, and locks them meanwhile", function()
      local proposal = agent.propose({
        { path = "b", from = "a", before = "a\n", after = "b\n" },
        { path = "c.bin", before = "\0", after = "\0\1" },
        { path = "d", after = "d\n" },
      })
      vim.api.nvim_set_current_win(ui.window("list"))
      ui.type("ggVG\\dG\\d")
      assert.same({ "move   a → b  dropped", "update c.bin  dropped", "add    d  +1 -0" }, ui.lines("list"))
      ui.type("gg<CR>")
      assert.is_false(vim.bo.modifiable)
      stet.accept()
      assert.same({ { path = agent.directory .. "/d", after = "d\n" } }, proposal.approved)
    end)

    it("pins notes that follow edits, and sends them", function()
      two_hunks()
      vim.cmd("25,27Stet note too short")
      ui.type("25GOabove<Esc>ggdd")
      ui.type("ggOone<CR>two<Esc>")
      assert.is_true(vim.list_contains(ui.virtual("main"), "┃ 27-29: too short"))
      stet.reject()
      assert.matches("a.txt:27-29: too short", agent.sent[1].message, 1, true)
    end)

    it("changes and removes a note through the prompt", function()
      local proposal, offered = two_hunks(), {}
      for _, answer in ipairs({ "first", "second", "" }) do
        vim.ui.input = function(options, done)
          table.insert(offered, options.default or "none")
          done(answer)
        end
        ui.type("\\n")
      end
      assert.same({ { "none", "first", "second" }, {} }, { offered, proposal.notes })
    end)

    it("keeps edits, drops, notes, the cursor and undo through every layout", function()
      local proposal = two_hunks()
      ui.type("\\d26GAy<Esc>")
      vim.cmd("Stet note why")
      for _ = 1, 3 do
        ui.type("\\l")
        assert.equal(ui.numbered(30, { [25] = "x\nyy\nz\n" }), ui.after())
        assert.same({ 26, true }, { vim.fn.line("."), vim.list_contains(ui.virtual("main"), "┃ why") })
      end
      ui.type("uu")
      assert.equal(proposal.files[1].proposed, ui.after())
    end)

    it("follows a save, and never undoes it", function()
      local proposal = two_hunks()
      ui.type("\\d26G")
      vim.cmd("Stet note here")
      agent.write("a.txt", "saved\n" .. ui.numbered(30))
      require("stet.watch").refresh(proposal)
      assert.same(
        { "saved", "saved", 27 },
        { ui.lines("main")[1], ui.window("old") and ui.lines("old")[1] or "saved", vim.fn.line(".") }
      )
      assert.matches("Changed on disk", ui.lines("notice")[1])
      ui.type("uuu")
      assert.equal("saved\n" .. proposal.files[1].original.after, ui.after())
      assert.equal(27, proposal.notes[1].first)
    end)

    it("lets the user resolve a conflict", function()
      local proposal = propose("a\n", "b\n")
      agent.write("a.txt", "c\n")
      ui.type("\\a")
      assert.matches("has a conflict", ui.told[#ui.told])
      assert.matches("in conflict", ui.lines("notice")[1])
      ui.type(":g/^[<=>]/d<CR>\\a")
      assert.equal("c\nb\n", proposal.approved[1].after)
    end)

    it("gives the original once every hunk is dropped, and the proposal on undo", function()
      math.randomseed(7)
      for _ = 1, 120 do
        local before, after = ui.random_bytes(), ui.random_bytes()
        if before ~= after then
          local file = propose(before, after).files[1]
          local page = require("stet.view.stage").scene.page
          while page:hunks()[1] do
            local hunk = page:hunks()[math.random(#page:hunks())]
            vim.fn.cursor(hunk.new + 1, 1)
            view.drop()
          end
          assert.equal(before, file.after)
          vim.cmd("silent undo 0")
          assert.equal(after, ui.after())
          agent.reset()
        end
      end
    end)
  end)
end

describe("a proposal's bytes", function()
  ui.isolate({ before_each = before_each, after_each = after_each })

  it("stay as they were outside the accepted hunk of a BOM and CRLF file", function()
    propose(BOM .. "a\r\nb\r\n\233\nd\r\ne", BOM .. "A\r\nb\r\n\233\nd\r\nE")
    ui.type("G\\dggonew<Esc>")
    assert.equal(BOM .. "A\r\nnew\r\nb\r\n\233\nd\r\ne", ui.after())
  end)

  for name, case in pairs({
    ["an added final newline"] = { "a", "a\n", { "a", "\\ No newline at end of file" }, { "a" } },
    ["CRLF turned into LF"] = { "a\r\n", "a\n", { "a\r" }, { "a" } },
    ["LF turned into CRLF"] = { "a\n", "a\r\n", { "a␊" }, { "a" } },
    ["a dropped BOM"] = { BOM .. "a\n", "a\n", { BOM .. "a" }, { "a" } },
  }) do
    it("show " .. name, function()
      propose(case[1], case[2])
      assert.same({ case[3], case[4] }, { ui.lines("old"), ui.lines("main") })
    end)
  end

  it("follow do and dp, and drops on the original side", function()
    two_hunks()
    ui.type("do")
    assert.equal(ui.numbered(30, { [25] = "x\ny\nz\n" }), ui.after())
    ui.type("<C-w>h25Gdp")
    assert.equal(ui.numbered(30), ui.after())
    ui.type("<C-w>lu<C-w>h25G\\d")
    assert.equal(ui.numbered(30), ui.after())
  end)

  it("are spared the agent's damage once anything is dropped", function()
    local lossy = "caf\239\191\189\nb\nc\n"
    agent.propose({
      { path = "a", before = "a\n", after = "b\n" },
      { path = "b", before = "caf\233\nb\nc\n", lossy = lossy, after = lossy .. "d\n" },
    })
    assert.equal(lossy .. "d\n", ui.after(2))
    view.drop()
    assert.equal("caf\233\nb\nc\nd\n", ui.after(2))
  end)

  it("can be taken out of the history after the terminal has answered", function()
    local proposal = propose("a\r\nb\r\nc\n", "A\r\nb\r\nc\n")
    ui.type("Amine<Esc>")
    agent.fire({ type = "answered", key = proposal.key, approved = false })
    view.open(require("stet.history").entries[1])
    assert.same({ "Outcome: your edits, not applied" }, ui.lines("notice"))
    assert.is_false(vim.bo.modifiable)
    ui.type("yy")
    assert.equal("Amine\n", vim.fn.getreg('"'))
    vim.cmd.write(agent.directory .. "/out.txt")
    assert.equal("Amine\r\nb\r\nc\n", agent.read("out.txt"))
  end)

  it("survive a drop of thousands of hunks, with a note in place", function()
    local changes = {}
    for i = 2, 6000, 3 do
      changes[i] = "changed\n"
    end
    local proposal = propose(ui.numbered(6000), ui.numbered(6000, changes))
    vim.cmd("3001Stet note here")
    vim.cmd("1,5998Stet drop")
    assert.equal(ui.numbered(6000, { [5999] = "changed\n" }), ui.after())
    assert.equal(3001, proposal.notes[1].first)
  end)

  it("can't be edited in a request that is answered whole", function()
    agent.propose({ { path = "a", after = "a\n" } }, { editable = false, text = "tee a", warnings = { "Careful." } })
    assert.same({ { "tee a" }, { "Careful." }, { "a" } }, { ui.lines("text"), ui.lines("notice"), ui.lines("main") })
    assert.is_false(vim.bo.modifiable)
    assert.error(view.drop, "this request is answered whole")
  end)
end)
