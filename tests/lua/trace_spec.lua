local agent = require("support.agent")
local stet = require("stet")

local order = 0

local function record(fields)
  order = order + 1
  return vim.tbl_extend("keep", fields, {
    id = "call" .. order,
    call = "call" .. order,
    tool = "read",
    session = "session",
    status = "completed",
    final = "unsupported",
    start_order = order,
    started = 1000 + order,
    duration = 12,
  })
end

local function send(records, fields)
  local batch = { type = "trace", source = "spec", fresh = false, dropped = {} }
  batch.records = vim.tbl_map(function(each)
    return { each.start_order, vim.json.encode(each) }
  end, records)
  agent.fire(vim.tbl_extend("force", batch, fields or {}))
end

local function lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

local function wait_for(text)
  assert(
    vim.wait(10000, function()
      return table.concat(lines(), "\n"):find(text, 1, true) ~= nil
    end),
    text .. " never showed"
  )
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mx", false)
end

describe("the trace", function()
  local notify, open, told = vim.notify, require("stet.view").open, {}

  before_each(function()
    agent.reset()
    send({}, { fresh = true })
    told = {}
    vim.notify = function(text)
      table.insert(told, text)
    end
  end)

  after_each(function()
    if vim.bo.filetype == "stet-trace" then
      press("q")
    end
    agent.reset()
    send({}, { fresh = true })
    vim.notify, require("stet.view").open = notify, open
  end)

  it("gives copies in start order, follows changes and answers each batch", function()
    local first, second = record({ status = "running" }), record({})
    send({ second, first })
    assert.same({ first, second }, stet.trace())
    stet.trace()[1].tool = "changed"
    assert.equal("read", stet.trace()[1].tool)
    first.status = "error"
    send({ first }, { dropped = { second.start_order } })
    assert.same({ first }, stet.trace())
    assert.same({ { type = "trace" }, { type = "trace" }, { type = "trace" } }, agent.sent)
  end)

  it("closes the running calls of an agent that has gone", function()
    send({ record({ status = "running" }) })
    agent.alive = false
    assert.same({ "unfinished", "disconnect" }, { stet.trace()[1].status, stet.trace()[1].ended_by })
  end)

  it("puts inner calls under their execute, also when another call started in between", function()
    send({
      record({ id = "outer", tool = "execute", input = { code = "a()\n  b()" } }),
      record({ parent = "outer", tool = "a", input = { n = 1 }, result = { content = "one" } }),
      record({ input = { limit = 5, path = "x.txt" }, status = "error", error = "no such file" }),
      record({ parent = "outer", tool = "b", status = "unfinished", ended_by = "outer" }),
    })
    vim.cmd("Stet trace")
    assert.same({
      "   12ms ✓ execute a() b()",
      "   12ms ├ ✓ a n=1 → one",
      "   12ms └ ? b → no after hook; closed with its outer call",
      "   12ms ✗ read x.txt limit=5 → no such file",
    }, lines())
  end)

  it("follows the newest call from the last line, and otherwise stays with its call", function()
    vim.cmd("Stet trace")
    local oldest = record({ input = "one" })
    send({ oldest, record({ input = "two" }), record({ input = "three" }) })
    wait_for("three")
    assert.equal(3, vim.fn.line("."))
    press("k")
    send({ record({ input = "four" }) }, { dropped = { oldest.start_order } })
    wait_for("four")
    assert.same({ "   12ms ✓ read two", 3 }, { vim.fn.getline("."), #lines() })
  end)

  it("shows details, saying what is observed and what is not known", function()
    send({ record({ parent = "gone", result = { content = "a\nb" }, observed = "handler" }) })
    vim.cmd("Stet trace")
    press("<CR>")
    assert.equal(1, vim.fn.line("."))
    assert.matches("result, observed at the handler: \n +content: \n +│ a\n +│ b", table.concat(lines(), "\n"))
    assert.matches("what the script received: unsupported", table.concat(lines()))
    press("G<CR>")
    assert.equal(1, #lines())
  end)

  it("keeps a model's text as text, on one line for each call", function()
    local text = "a\nb\r\0\27[2J\226\128\174%{x} vim: ft=c " .. ("漢"):rep(300)
    send({ record({ id = text, tool = text, input = { [text] = text }, error = text, progress = { vim.NIL } }) })
    vim.cmd("Stet trace")
    assert.equal(1, #lines())
    assert.is_true(vim.api.nvim_strwidth(lines()[1]) <= vim.api.nvim_win_get_width(0))
    press("<CR>")
    local shown = table.concat(lines())
    assert.matches("<0d><00><1b>[2J<202e>%{x}", shown, 1, true)
    assert.is_nil(shown:find("%c") or shown:find("\226\128\174"))
  end)

  it("jumps to the diff of a call, pending or ended, and not to that of its namesakes", function()
    local proposal = agent.propose({ { path = "a.txt", before = "a\n", after = "b\n" } })
    local opened = {}
    require("stet.view").open = function(shown)
      table.insert(opened, shown)
    end
    send({
      record({ call = proposal.call, tool = "edit" }),
      record({ call = proposal.call, tool = "edit", session = "other" }),
      record({ call = proposal.call, tool = "edit", started = (proposal.time + 5) * 1000 }),
    })
    vim.cmd("Stet trace")
    press("gggdjgdjgd")
    agent.fire({ type = "post_tool", key = proposal.key })
    vim.cmd("Stet trace")
    press("gggd")
    assert.same({ proposal.id, proposal.id }, { opened[1].id, opened[2].id, opened[3] })
    assert.equal("stet: this call has no diff", told[1])
  end)

  it("leaves the user's windows and options as they were", function()
    local function state()
      return { vim.api.nvim_list_wins(), vim.api.nvim_list_bufs(), vim.go.winbar, vim.wo.winbar, vim.go.cursorline }
    end
    local before = state()
    vim.cmd("Stet trace")
    vim.cmd("tabnew | setlocal bufhidden=wipe")
    vim.cmd("Stet trace")
    vim.cmd("$tabclose")
    assert.same({ "No tool calls yet." }, lines())
    assert.equal(#before[1] + 1, #vim.api.nvim_list_wins())
    press("q")
    assert.same(before, state())
  end)

  it("exports to a private file, under the name given, and never over another", function()
    local call = record({ input = { empty = vim.empty_dict(), null = vim.NIL } })
    send({ call })
    local name = "my %# $HOME *.jsonl"
    vim.cmd("Stet trace export " .. agent.directory .. "/" .. name)
    local header, line = unpack(vim.split(agent.read(name), "\n"))
    assert.equal("unsupported", vim.json.decode(header).capabilities.final_value)
    assert.same(call, vim.json.decode(line))
    assert.equal("rw-------", vim.fn.getfperm(agent.directory .. "/" .. name))
    vim.cmd("Stet trace export " .. agent.write("mine", "work"))
    assert.equal("work", agent.read("mine"))
    assert.matches("could not export the trace: EEXIST", told[2])
  end)

  it("names what it takes when given something else", function()
    vim.cmd("Stet trace exprot")
    assert.same({ "stet: trace takes nothing or `export [path]`, not `exprot`" }, told)
  end)
end)
