local agent = require("support.agent")
local stet = require("stet")

describe("an open buffer", function()
  local notify, buffer, path = vim.notify, nil, nil
  local function lines()
    return vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
  end
  local function open(bytes)
    path = agent.write("a [1] %.txt", bytes)
    vim.cmd.edit(vim.fn.fnameescape(path))
    buffer = vim.api.nvim_get_current_buf()
  end
  local function run(command)
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd(command)
    end)
  end
  local function propose(before, after)
    return agent.propose({ { path = "a [1] %.txt", before = before, after = after } })
  end
  local function accept(proposal)
    stet.accept()
    agent.finish(proposal)
  end
  local function is_in_step_with_disk()
    local warned = false
    local autocmd = vim.api.nvim_create_autocmd("FileChangedShell", {
      callback = function()
        warned = true
      end,
    })
    vim.cmd("silent checktime")
    vim.api.nvim_del_autocmd(autocmd)
    return not warned
  end

  before_each(function()
    agent.reset()
    vim.notify = function() end
  end)
  after_each(function()
    agent.reset()
    vim.notify = notify
    vim.cmd("silent %bwipeout!")
  end)

  it("shows an accepted change, unmodified", function()
    open("1\n2\n")
    accept(propose("1\n2\n", "0\n1\n2\n"))
    assert.same({ { "0", "1", "2" }, false, true }, { lines(), vim.bo[buffer].modified, is_in_step_with_disk() })
  end)

  for name, bytes in pairs({
    plain = function(text)
      return text
    end,
    ["with CRLF and a BOM"] = function(text)
      return "\239\187\191" .. text:gsub("\n", "\r\n")
    end,
    ["in Latin-1"] = function(text)
      return text .. "caf\233\n"
    end,
  }) do
    it("keeps unsaved typing, marks and the cursor, as one undo step, " .. name, function()
      open(bytes("1\n2\n3\n4\n"))
      vim.api.nvim_buf_set_lines(buffer, 3, 3, true, { "typed" })
      vim.cmd("4mark a | 4")
      local typed = lines()
      local proposal = propose(bytes("1\n2\n3\n4\n"), bytes("0\n1\nTWO\n3\n4\n"))
      assert.matches("unsaved", proposal.files[1].warnings.unsaved)
      accept(proposal)
      assert.same({ "0", "1", "TWO", "3", "typed", "4" }, vim.list_slice(lines(), 1, 6))
      assert.same({ 5, 5 }, { vim.api.nvim_buf_get_mark(buffer, "a")[1], vim.fn.line(".", vim.fn.bufwinid(buffer)) })
      assert.same({ true, true }, { vim.bo[buffer].modified, is_in_step_with_disk() })
      run("silent write")
      assert.equal(bytes("0\n1\nTWO\n3\ntyped\n4\n"), agent.read("a [1] %.txt"))
      run("silent undo")
      assert.same(typed, lines())
    end)
  end

  it("raises no prompt between the agent's write and the end of its call", function()
    open("1\n2\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    local proposal = propose("1\n2\n", "1\nthree\n")
    stet.accept()
    agent.write("a [1] %.txt", "1\nthree\n")
    assert.equal("", vim.fn.execute("checktime"))
    agent.finish(proposal)
    assert.same({ { "typed", "three" }, {} }, { lines(), vim.api.nvim_get_autocmds({ event = "FileChangedShell" }) })
  end)

  it("keeps a change from elsewhere that came after the typing and before the proposal", function()
    open("1\n2\n3\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("1\nelsewhere\n3\n", "1\nelsewhere\nagent\n"))
    assert.same({ "typed", "elsewhere", "agent" }, lines())
  end)

  it("keeps typing through two proposals, and through the undo of a move", function()
    open("1\n2\n3\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("1\n2\n3\n", "1\nTWO\n3\n"))
    accept(
      agent.propose({ { path = "b.txt", from = "a [1] %.txt", before = "1\nTWO\n3\n", after = "1\nTWO\nTHREE\n" } })
    )
    assert.same({ "typed", "TWO", "THREE" }, lines())
    vim.cmd("Stet undo")
    assert.same({ path, { "typed", "TWO", "3" } }, { vim.api.nvim_buf_get_name(buffer), lines() })
  end)

  it("keeps typing where a patch writes one LF line into a CRLF file", function()
    open("1\r\n2\r\n3\r\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("1\r\n2\r\n3\r\n", "1\r\n2\r\nagent\n"))
    assert.same({ "typed", "2", "agent" }, lines())
  end)

  for name, case in pairs({
    ["CRLF under fileformats=unix"] = { "1\r\n2\r\n", "1\r\nTWO\r\n", "unix" },
    ["mixed endings"] = { "1\r\n2\r\n", "1\r\nTWO\n", "unix,dos" },
    ["an emptied file"] = { "1\n", "", "unix,dos" },
  }) do
    it("writes back what the agent wrote: " .. name, function()
      vim.o.fileformats = case[3]
      finally(function()
        vim.cmd("set fileformats&")
      end)
      open(case[1])
      accept(propose(case[1], case[2]))
      run("silent write")
      assert.equal(case[2], agent.read("a [1] %.txt"))
    end)
  end

  it("is not undone with a command during which it was saved", function()
    local proposal = agent.propose({ { path = "a [1] %.txt", before = "1\n2\n", unknown = "?" } }, { editable = false })
    stet.accept()
    open("1\nagent\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "saved" })
    run("silent write")
    agent.finish(proposal)
    vim.cmd("Stet undo")
    assert.same({ "saved\nagent\n", { "saved", "agent" } }, { agent.read("a [1] %.txt"), lines() })
  end)

  it("keeps typing on a line that an auto-save wrote without autocommands", function()
    open("1\n2\n3\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "ty" })
    run("silent noautocmd write")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("ty\n2\n3\n", "ty\n2\nagent\n"))
    assert.same({ "typed", "2", "agent" }, lines())
  end)

  it("holds both sides where typing conflicts", function()
    open("1\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("1\n", "agent\n"))
    assert.same({ "<<<<<<< yours", "typed", "=======", "agent", ">>>>>>> proposed" }, lines())
  end)

  it("follows a change of line endings", function()
    open("1\r\n2\r\n")
    accept(propose("1\r\n2\r\n", "1\nTWO\n"))
    assert.same({ { "1", "TWO" }, "unix" }, { lines(), vim.bo[buffer].fileformat })
  end)

  it("follows a change of line endings under unsaved typing", function()
    open("1\r\n2\r\n3\r\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("1\r\n2\r\n3\r\n", "1\n2\nTHREE\n"))
    run("silent write")
    assert.equal("typed\n2\nTHREE\n", agent.read("a [1] %.txt"))
  end)

  it("keeps typing, a save from elsewhere and the change together", function()
    open("1\n2\n3\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    local proposal = propose("1\n2\n3\n", "1\n2\nagent\n")
    agent.write("a [1] %.txt", "1\nelsewhere\n3\n")
    accept(proposal)
    assert.same({ "typed", "elsewhere", "agent" }, lines())
  end)

  it("keeps a save that the agent's write overtook", function()
    local proposal = propose("1\n2\n3\n", "1\n2\nagent\n")
    stet.accept()
    open("1\n2\n3\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "saved" })
    run("silent write")
    agent.finish(proposal)
    assert.same({ { "saved", "2", "agent" }, true }, { lines(), vim.bo[buffer].modified })
  end)

  it("follows a move, and keeps the text of a deleted file", function()
    open("1\n2\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(agent.propose({ { path = "b.txt", from = "a [1] %.txt", before = "1\n2\n", after = "1\nTWO\n" } }))
    assert.same({ "b.txt", { "typed", "TWO" } }, { vim.fs.basename(vim.api.nvim_buf_get_name(buffer)), lines() })
    accept(agent.propose({ { path = "b.txt", before = "1\nTWO\n" } }))
    assert.same({ { "typed", "TWO" }, "" }, { lines(), vim.fn.execute("checktime") })
  end)

  it("is left alone where another plugin does its writing", function()
    local written = false
    local autocmd = vim.api.nvim_create_autocmd("BufWriteCmd", {
      pattern = "*.txt",
      callback = function()
        written = true
      end,
    })
    finally(function()
      vim.api.nvim_del_autocmd(autocmd)
    end)
    open("1\n2\n")
    vim.api.nvim_buf_set_lines(buffer, 0, 1, true, { "typed" })
    accept(propose("1\n2\n", "1\nTWO\n"))
    assert.same({ { "typed", "2" }, false }, { lines(), written })
  end)
end)
