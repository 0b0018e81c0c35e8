local calls = require("stet.tools.calls")
local rpc = require("stet.rpc")
local tools = require("stet.tools")

-- Stands in for the agent's half: `sent` holds the requests that Neovim made on the present link.
local hub = { channel = 2000000 }

local function wait(condition)
  assert(vim.wait(20000, condition, 1), "timed out")
end

function hub.say(message)
  rpc.receive(hub.channel, vim.tbl_extend("force", message, { type = "tools" }))
end

function hub.connect(epoch, running)
  hub.channel, hub.sent = hub.channel + 1, {}
  hub.open = hub.channel
  rpc.receive(hub.channel, { type = "hello", protocol = rpc.PROTOCOL, agent = "opencode", directory = hub.directory })
  wait(function()
    return hub.sent[1] ~= nil
  end)
  hub.producer = table.remove(hub.sent, 1).producer
  hub.say({ op = "welcome", epoch = epoch or "epoch", running = running or {} })
end

function hub.acknowledge(problem)
  hub.say({ op = "ack", seq = table.remove(hub.sent, 1).seq, error = problem })
end

function hub.call(key, tool, input)
  hub.say({ op = "call", key = key, id = key, session = "s", tool = tool, input = vim.json.encode(input or {}) })
end

-- Makes a call and returns its ending. Files named "secret" are not readable.
function hub.run(tool, input)
  hub.call("key", tool, input)
  while true do
    wait(function()
      return hub.sent[1] ~= nil
    end)
    local request = table.remove(hub.sent, 1)
    local paths = request.paths
      and vim.tbl_filter(function(path)
        return not path:find("secret")
      end, request.paths)
    hub.say({ op = "ack", seq = request.seq, paths = paths })
    if request.op == "finish" or request.op == "fail" then
      return request.message and "failed: " .. request.message or request.result.text
    end
  end
end

local function serve(list)
  tools.attach({ tools = list })
  hub.acknowledge()
end

local function tool(name, run)
  return { name = name, description = "A tool.", run = run }
end

local function ops()
  return vim.tbl_map(function(request)
    return request.op
  end, hub.sent)
end

-- Starts a call that the spec ends itself.
local function start(key)
  hub.last = nil
  hub.call(key, "hold")
  wait(function()
    return hub.last ~= nil
  end)
  return hub.last
end

local hold = tool("hold", function(call)
  hub.last, hub.runs = call, hub.runs + 1
end)

describe("tools", function()
  local is_open, send, notify, away_ms

  before_each(function()
    is_open, send, notify, away_ms = rpc.is_open, rpc.send, vim.notify, calls.away_ms
    rpc.is_open = function(link)
      return link.channel == hub.open
    end
    rpc.send = function(link, message)
      if link.channel == hub.open and message.type == "tools" then
        hub.json = vim.base64.decode(message.data)
        table.insert(hub.sent, vim.json.decode(hub.json))
      end
    end
    hub.told, hub.runs, hub.directory = {}, 0, vim.fn.tempname()
    vim.notify = function(text)
      table.insert(hub.told, text)
    end
    vim.fn.mkdir(hub.directory, "p")
    hub.directory = vim.uv.fs_realpath(hub.directory)
    tools.attach({ tools = { hold } })
    hub.connect()
    while hub.sent[1] do
      hub.acknowledge()
    end
  end)

  after_each(function()
    calls.cancel_where(function()
      return true
    end, "over")
    hub.open = nil
    vim.api.nvim_del_augroup_by_name("stet.tools")
    rpc.is_open, rpc.send, vim.notify, calls.away_ms = is_open, send, notify, away_ms
  end)

  it("names what is wrong with a set", function()
    assert.error_matches(tools.attach, "a list of tools")
    assert.error_matches(function()
      tools.attach({ tools = { { name = "a" } } })
    end, "tool 1 needs a name and a run function")
    assert.error_matches(function()
      tools.attach({ tools = { { name = "a", run = print, description = print } } })
    end, "the set is not JSON")
    assert.error_matches(function()
      tools.editor({ "hover" })
    end, 'no editor tool "hover"')
    assert.same({}, hub.sent)
  end)

  it("sends an empty table as an object where a schema needs one", function()
    local schema = { properties = { required = {}, list = { items = {} } }, required = {}, anyOf = { {} } }
    tools.attach({ tools = { { name = "a", run = print, input_schema = schema } } })
    for _, part in ipairs({ '"required":{}', '"required":[]', '"items":{}', '"anyOf":[{}]' }) do
      assert.truthy(hub.json:find(part, 1, true), part)
    end
  end)

  it("keeps the last set when one is refused, and offers an unanswered one again", function()
    tools.attach({ tools = { tool("hold", error) } })
    hub.acknowledge("no")
    assert.same({ "stet: OpenCode refused the tools. no" }, hub.told)
    start("1")
    tools.attach({ tools = { tool("next", error) } })
    hub.connect("relaunched")
    assert.same({ "hold", "next" }, { hub.sent[1].tools[1].name, hub.sent[2].tools[1].name })
  end)

  for name, run in pairs({
    ["it broke"] = function()
      error("it broke")
    end,
    ["later"] = function(call)
      local timer = assert(vim.uv.new_timer())
      timer:start(
        0,
        0,
        call:wrap(function()
          timer:close()
          error("later in " .. vim.fn.mode())
        end)
      )
    end,
    ["the result is not JSON"] = function(call)
      call:finish({ structured = { print } })
    end,
    ["over the limit"] = function(call)
      call:finish({ text = ("x"):rep(16 * 1024 * 1024) })
    end,
    ["finish needs"] = function(call)
      call:finish("text")
    end,
    ["progress needs"] = function(call)
      call:progress({ 1 })
    end,
  }) do
    it("fails the call and nothing else: " .. name, function()
      serve({ tool("bad", run), hold })
      local other = start("other")
      assert.matches("^failed: .*" .. name, hub.run("bad"))
      assert.is_false(other.ended)
    end)
  end

  it("ends a call once", function()
    local call = start("1")
    call:finish()
    assert.truthy(hub.json:find('"result":{}', 1, true))
    call:fail("again")
    call:progress({ late = true })
    assert.same({ "finish" }, ops())
  end)

  it("answers a replay with what was not acknowledged, and runs nothing twice", function()
    local done, cancelled = start("1"), start("2")
    cancelled:on_cancel(function(reason)
      hub.reason = reason
    end)
    hub.open = nil
    done:progress({ step = 1 })
    done:progress({ step = 2 })
    done:finish({ text = "done" })
    hub.connect("epoch", { "1" })
    hub.call("1", "hold")
    start("3")
    assert.same({ "attach", "progress", "finish" }, ops())
    assert.same({ step = 2 }, hub.sent[2].update)
    assert.equal(3, hub.runs)
    assert.matches("connection was down", hub.reason)
  end)

  it("does not run a call whose cancellation is already waiting", function()
    hub.call("1", "hold")
    hub.say({ op = "cancel", key = "1", reason = "late" })
    assert.equal("2", start("2").id)
    assert.equal(1, hub.runs)
  end)

  it("tells every on_cancel, also after one that throws and after the fact", function()
    local call, reasons = start("1"), {}
    local function note(reason)
      table.insert(reasons, reason)
    end
    call:on_cancel(error)
    call:on_cancel(note)
    hub.say({ op = "cancel", key = "1", reason = "stop" })
    call:on_cancel(note)
    call:finish()
    assert.same({ "stop", "stop" }, reasons)
    assert.same({}, hub.sent)
  end)

  it("cancels the calls of an OpenCode that stays away, and can't be replayed them", function()
    calls.away_ms = 30
    local call, before = start("1"), hub.producer
    hub.open = nil
    wait(function()
      return call.ended
    end)
    hub.connect()
    assert.not_equal(before, hub.producer)
  end)

  it("stops for good after a fatal error", function()
    local call = start("1")
    hub.say({ op = "fatal", message = "too old" })
    tools.attach({ tools = { hold } })
    assert.is_true(call.ended)
    assert.same({}, hub.sent)
    assert.same({ "stet: tools are off for this OpenCode: too old" }, hub.told)
  end)

  it("shows running calls in a short, plain status", function()
    assert.equal("", tools.status())
    local first, second = start("1"), start("2")
    first:progress({ total = 9, done = 2, detail = {} })
    second:progress({ message = "a\n\27[2J" .. ("é"):rep(500) })
    start("3")
    assert.equal("hold: done=2 total=9, hold: a  [2J" .. ("é"):rep(27) .. "…, +1", tools.status())
    first:finish()
    second:fail("no")
    assert.equal("hold", tools.status())
  end)

  describe("of the editor", function()
    local lsp = require("stet.tools.lsp")
    local attach_ms, answer_ms = lsp.attach_ms, lsp.answer_ms
    local paths

    local function write(name, lines)
      vim.fn.writefile(lines, hub.directory .. "/" .. name)
      return hub.directory .. "/" .. name
    end

    local function keys(text)
      vim.api.nvim_feedkeys(vim.keycode(text), "nx", false)
    end

    before_each(function()
      paths = {
        write("a $HOME %.txt", { "😀 greeting é greet", "vim: tabstop=3" }),
        write("lib.txt", { "define greet" }),
        write("secret.txt", { "greet" }),
      }
      assert(loadfile("tests/fixtures/tools/language-server.lua"))(paths)
      serve(tools.editor())
      vim.cmd.tabnew()
    end)

    after_each(function()
      lsp.attach_ms, lsp.answer_ms = attach_ms, answer_ms
      vim.api.nvim_del_augroup_by_name("words")
      vim.cmd("tabclose!")
      for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
        if vim.startswith(vim.api.nvim_buf_get_name(buffer), hub.directory) then
          vim.api.nvim_buf_delete(buffer, { force = true })
        end
      end
      for _, client in ipairs(vim.lsp.get_clients()) do
        client.rpc.terminate()
      end
      wait(function()
        return #vim.lsp.get_clients() == 0
      end)
    end)

    it("find a symbol in a file that is not open, without obeying its modeline", function()
      local modeline = vim.o.modeline
      vim.o.modeline = true
      local input = { path = "a $HOME %.txt", line = 1, symbol = "greet" }
      assert.equal("lib.txt:1:8: define greet", hub.run("editor_definition", input))
      local uses = "a $HOME %.txt:1:18: 😀 greeting é greet\nlib.txt:1:8: define greet"
      assert.equal(uses, hub.run("editor_references", input))
      local buffer = vim.bo[vim.fn.bufadd(paths[1])]
      vim.o.modeline = modeline
      assert.same({ 8, false }, { buffer.tabstop, buffer.buflisted })
    end)

    it("say why they find nothing, and unload what they loaded", function()
      lsp.attach_ms, lsp.answer_ms = 10, 10
      local path = write("plain.unknown", { "word" })
      assert.matches("no such file", hub.run("editor_definition", { path = ".", line = 1, symbol = "word" }))
      assert.matches("Line 2 does not", hub.run("editor_definition", { path = path, line = 2, symbol = "word" }))
      assert.matches("No language server", hub.run("editor_definition", { path = path, line = 1, symbol = "word" }))
      wait(function()
        return vim.fn.bufloaded(path) == 0
      end)
    end)

    it("list diagnostics worst first, for all files or for one", function()
      for index, path in ipairs(paths) do
        vim.fn.bufload(vim.fn.bufadd(path))
        local diagnostic = { lnum = 0, col = 1, severity = 4 - index, message = "m" .. index }
        vim.diagnostic.set(vim.api.nvim_create_namespace("spec"), vim.fn.bufadd(path), { diagnostic })
      end
      assert.equal("lib.txt:1:2: warning: m2\na $HOME %.txt:1:2: info: m1", hub.run("editor_diagnostics"))
      assert.equal("lib.txt:1:2: warning: m2", hub.run("editor_diagnostics", { path = "./lib.txt" }))
      assert.matches("^failed", hub.run("editor_diagnostics", { path = "secret.txt" }))
    end)

    it("give the last selection of each kind, and none from a buffer that is no file", function()
      vim.cmd.edit(write("text.unknown", { "oné two", "three four" }))
      assert.matches("^Nothing", hub.run("editor_selection"))
      for typed, expected in pairs({
        ["gg0vll<Esc>"] = "1-1 (last selected)\noné",
        ["G0Vk<Esc>"] = "1-2 (last selected)\noné two\nthree four",
        ["gg0l<C-v>jl<Esc>"] = "1-2 (last selected)\nné\nhr",
      }) do
        keys(typed)
        assert.equal("text.unknown:" .. expected, hub.run("editor_selection"))
      end
      vim.bo.buftype = "nofile"
      assert.matches("^Nothing", hub.run("editor_selection"))
    end)
  end)
end)
