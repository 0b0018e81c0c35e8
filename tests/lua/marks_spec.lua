-- What is common to all explorers, with a stand-in for oil. tests/e2e/trees.test.ts has the real ones.
local agent = require("support.agent")
local queue = require("stet.queue")
local stet = require("stet")

describe("marks", function()
  local buffer, folder

  -- The listing as it is drawn.
  local function drawn()
    local lines, virtual = vim.api.nvim_buf_get_lines(buffer, 0, -1, false), {}
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { details = true })) do
      local details = mark[4]
      lines[mark[2] + 1] = (lines[mark[2] + 1] or "") .. (details.virt_text and details.virt_text[1][1] or "")
      for _, line in ipairs(details.virt_lines or {}) do
        table.insert(virtual, line[1][1])
      end
    end
    return table.concat(vim.list_extend(lines, virtual), ", ")
  end

  local function expect(listing)
    vim.wait(5000, function()
      return drawn() == listing
    end, 1)
    assert.equal(listing, drawn())
  end

  local function change(path)
    return { path = path, before = "1\n", after = "2\n" }
  end

  before_each(function()
    agent.reset()
    stet.setup({ auto_open = false })
    folder = agent.directory
    buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, { "sub", "a", "b" })
    vim.bo[buffer].filetype = "oil"
    package.loaded.oil = {
      get_current_dir = function()
        return folder .. "/"
      end,
      get_entry_on_line = function(_, line)
        return { id = line, name = vim.fn.getbufoneline(buffer, line) }
      end,
    }
    require("stet.marks").start()
  end)

  after_each(function()
    agent.reset()
    stet.setup({})
    vim.api.nvim_buf_delete(buffer, { force = true })
    package.loaded.oil = nil
  end)

  it("shows every kind in a later tick, and leaves the text alone", function()
    local tick = vim.b[buffer].changedtick
    agent.propose({
      change("sub/deep/x"),
      { path = "a", before = "1\n" },
      { path = "c", from = "b", before = "1\n", after = "1\n" },
      { path = "new/two\nlines", after = "" },
    })
    assert.equal("sub, a, b", drawn())
    expect("sub •, a -, b →, new/two^Jlines +, c ←")
    assert.equal(tick, vim.b[buffer].changedtick)
  end)

  it("keeps a proposal's marks until its call ends, whatever the others do", function()
    local first, second = agent.propose({ change("a") }), agent.propose({ change("a"), change("b") })
    stet.accept({ id = first.id })
    expect("sub, a ~, b ~")
    agent.fire({ type = "post_tool", key = second.key, error = "interrupted" })
    expect("sub, a ~, b")
    agent.fire({ type = "post_tool", key = first.key })
    expect("sub, a, b")
  end)

  it("skips a dropped file", function()
    local proposal = agent.propose({ change("a"), change("b") })
    expect("sub, a ~, b ~")
    proposal.files[1].dropped = true
    queue.changed(proposal)
    expect("sub, a, b ~")
  end)

  it("follows the explorer's lines", function()
    agent.propose({ change("a") })
    expect("sub, a ~, b")
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, { "b", "aa", "a" })
    expect("b, aa, a ~")
  end)

  it("marks a folder that the explorer reaches through a symbolic link", function()
    folder = vim.fn.tempname()
    assert(vim.uv.fs_symlink(agent.directory, folder))
    agent.propose({ change("a"), { path = "c", after = "" } })
    expect("sub, a ~, b, c +")
  end)

  it("can be turned off", function()
    agent.propose({ change("a") })
    expect("sub, a ~, b")
    stet.setup({ auto_open = false, marks = { enabled = false } })
    agent.propose({ change("b") })
    expect("sub, a, b")
  end)

  it("loads no explorer", function()
    package.loaded.oil = nil
    local required = false
    package.preload.oil = function()
      required = true
    end
    agent.propose({ change("a") })
    local passed = false
    vim.defer_fn(function()
      passed = true
    end, 2)
    assert(vim.wait(5000, function()
      return passed
    end))
    package.preload.oil = nil
    assert.same({ false, "sub, a, b" }, { required, drawn() })
  end)
end)
