local agent = require("support.agent")
local stet = require("stet")
local ui = require("lua.view_support")
local view = require("stet.view")

local function propose(path, request)
  return agent.propose({ { path = path or "a.py", before = "x = 1\n", after = "x = 2\n" } }, request)
end

local function patch()
  return agent.propose({
    { path = "a.txt", before = ui.numbered(60), after = ui.numbered(60, { [20] = "x\n", [50] = "y\nz\n" }) },
    { path = "new/b.txt", after = "b\n" },
    { path = "c.txt", before = "c\n" },
  })
end

for _, layout in ipairs({ "tab", "vsplit", "inline" }) do
  describe("a review in the " .. layout .. " layout", function()
    ui.isolate({ before_each = before_each, after_each = after_each })
    before_each(function()
      stet.setup({ pause = 0, layout = layout })
    end)

    it("lists a patch, starts on the first change and folds the rest", function()
      patch()
      assert.same({ "update a.txt  +3 -2", "add    new/b.txt  +1 -0", "delete c.txt  +0 -1" }, ui.lines("list"))
      assert.same({ 20, 1, -1 }, { vim.fn.line("."), vim.fn.foldclosed(5), vim.fn.foldclosed(20) })
      assert.equal(layout == "vsplit" and 1 or 2, vim.fn.tabpagenr("$"))
      assert.is_nil(vim.uv.fs_stat(agent.directory .. "/new"))
    end)

    it("runs ]c and [c across the files", function()
      patch()
      local stops = {}
      for _, keys in ipairs({ "]c", "]c", "]c", "]c", "2[c", "[c", "[c" }) do
        ui.type(keys)
        table.insert(stops, vim.fn.expand("%:t") .. vim.fn.line("."))
      end
      assert.same({ "a.txt50", "b.txt1", "c.txt1", "c.txt1", "a.txt50", "a.txt20", "a.txt20" }, stops)
    end)

    it("keeps CTRL-O within the file on show", function()
      vim.cmd.edit(agent.write("mine.txt", ui.numbered(9)))
      ui.type("G")
      patch()
      ui.type("]c<C-o>")
      assert.equal("a.txt20", vim.fn.expand("%:t") .. vim.fn.line("."))
      ui.type("<C-o><C-o>]f<C-o>")
      assert.equal("b.txt", vim.fn.expand("%:t"))
    end)

    it("leaves nothing behind", function()
      vim.cmd("vsplit | vertical resize 25 | split | resize 4")
      local function state()
        return { ui.counts(), vim.fn.winrestcmd(), vim.fn.win_getid(), vim.o.diffopt, vim.o.scrollopt, vim.wo.diff }
      end
      local start = state()
      for _ = 1, 3 do
        view.warm(agent.directory .. "/a.txt")
        local proposal = patch()
        ui.type("]f]fg?")
        stet.reject()
        agent.finish(proposal)
        assert.same(start, state())
      end
    end)

    for _, command in ipairs({ "quit", "tabclose", "bwipeout", "bdelete", "edit!", "only", "enew", "wincmd t | quit" }) do
      it("is not answered by :" .. command .. ", and reopens with its edits", function()
        patch()
        ui.type("Amine<Esc>")
        pcall(vim.cmd, "silent " .. command)
        vim.wait(0)
        assert.same({}, agent.sent)
        vim.cmd("Stet open")
        assert.equal("xmine", ui.lines("main")[20])
        assert.matches("xmine", ui.after())
        stet.reject()
        vim.wait(0)
        for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
          assert.not_matches("stet:", vim.api.nvim_buf_get_name(buffer))
        end
        assert.same({ false, "" }, { vim.wo.diff, vim.wo.winbar })
      end)
    end

    for name, prepare in pairs({
      ["a terminal"] = function()
        vim.api.nvim_open_term(0, {})
      end,
      ["a file explorer"] = function()
        vim.cmd("setlocal buftype=nofile bufhidden=wipe nomodifiable winfixwidth winfixbuf")
      end,
      ["a float"] = function()
        local place = { relative = "editor", row = 0, col = 0, width = 70, height = 20 }
        vim.api.nvim_open_win(vim.api.nvim_create_buf(false, true), true, place)
      end,
    }) do
      it("shows beside " .. name .. ", and returns there", function()
        prepare()
        local start = { ui.counts(), vim.fn.win_getid(), vim.fn.bufnr() }
        propose()
        assert.equal("x = 2", vim.fn.getline(1))
        for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
          assert.equal("", vim.api.nvim_win_get_config(window).relative)
        end
        stet.accept()
        assert.same(start, { ui.counts(), vim.fn.win_getid(), vim.fn.bufnr() })
        vim.wo.winfixbuf = false
      end)
    end

    it("keeps an odd path as text", function()
      local name = "%{execute('let g:ran=1')} #1 [a] \"b\" | $HOME\27\n\226\128\174.py"
      propose(name)
      assert.matches(
        "%{execute('let g:ran=1')} #1 [a] \"b\" | $HOME^[^J<202e>.py",
        ui.winbar(ui.window("old") and "old" or "main"),
        1,
        true
      )
      vim.cmd.redraw()
      assert.is_nil(vim.g.ran)
    end)

    it("highlights without FileType, a modeline or a swap file", function()
      vim.cmd("syntax on | set swapfile modeline")
      local events = {}
      ui.on({ "FileType", "SwapExists", "BufReadPre" }, function(event)
        table.insert(events, event.event)
      end)
      agent.write("a.py", "")
      agent.write(".a.py.swp", "b0VIM")
      agent.propose({ { path = "a.py", before = "pass\n", after = "return\n# vim: set ts=3 ft=sh:\n" } })
      vim.cmd("silent doautocmd BufEnter")
      assert.equal("pythonStatement", vim.fn.synIDattr(vim.fn.synID(1, 1, 1), "name"))
      assert.same({ {}, 8, "" }, { events, vim.bo.tabstop, vim.fn.swapname("%") })
    end)

    it("is left alone by auto-save and format-on-save", function()
      local formatted = 0
      ui.on("BufWritePre", function()
        formatted = formatted + 1
      end)
      propose()
      ui.type("A0<Esc>")
      vim.cmd("wall | update")
      assert.same({}, agent.sent)
      stet.accept()
      assert.same({ 0, 1, "amend" }, { formatted, #agent.sent, agent.sent[1].verdict })
    end)

    it("shows warnings as they come and go", function()
      local proposal = propose()
      vim.fn.bufload(vim.fn.bufadd(proposal.files[1].path))
      vim.fn.setbufline(proposal.files[1].path, 1, "typed")
      assert.is_true(vim.wait(5000, function()
        return ui.window("notice") ~= nil
      end))
      assert.matches("unsaved typing", ui.lines("notice")[1])
      vim.bo[vim.fn.bufnr(proposal.files[1].path)].modified = false
      assert.is_true(vim.wait(5000, function()
        return ui.window("notice") == nil
      end))
      assert.same({ ui.window("main"), layout ~= "inline" }, { vim.fn.win_getid(), vim.wo.diff })
    end)
  end)
end

describe("the review", function()
  ui.isolate({ before_each = before_each, after_each = after_each })

  it("summarises what it can't show", function()
    agent.propose({
      { path = "a.png", before = "\0a", after = "\0bc" },
      { path = "b.txt", after = ("\n"):rep(500001) },
      { path = "c.txt", kind = "update", unknown = "it is odd", diff = "-a\n+b\n" },
    })
    assert.same({ "A binary file.", "", "Now:      2 bytes", "Proposed: 3 bytes" }, ui.lines("main"))
    ui.type("]f")
    assert.matches("more than 500000 lines", ui.lines("main")[1])
    ui.type("]f")
    assert.same({ "-a", "+b" }, ui.lines("main"))
    assert.matches("it is odd", ui.lines("notice")[1])
    ui.type("\\a")
    assert.equal("accept", agent.sent[1].verdict)
  end)

  it("goes through the queue", function()
    local first, second, third = propose("a"), propose("b"), propose("c")
    assert.matches("spec: .*a %(queue 1/3%)", ui.winbar("old"))
    ui.type("\\[")
    assert.equal(third, view.current())
    ui.type("\\]\\r")
    assert.same({ "rejected", second.id }, { first.outcome, view.current().id })
  end)

  it("stays closed once closed, until something new arrives", function()
    propose("a")
    propose("b")
    ui.type("\\q")
    assert.is_nil(view.current())
    assert.equal(propose("c"), view.current())
  end)

  it("waits for :Stet open when told to", function()
    stet.setup({ auto_open = false })
    local proposal = propose()
    assert.is_nil(view.current())
    vim.cmd("Stet open")
    assert.equal(proposal, view.current())
  end)

  it("opens only for open files in visible-only mode", function()
    vim.cmd("Stet visible")
    vim.cmd.edit(agent.write("b", "x = 1\n"))
    local hidden = propose("a")
    assert.is_nil(view.current())
    assert.equal(propose("b"), view.current())
    stet.accept()
    assert.is_nil(view.current())
    vim.cmd("Stet visible")
    assert.equal(hidden, view.current())
  end)

  it("is not answered by keys that come without a pause", function()
    stet.setup({ pause = 60000 })
    require("stet.view.typist").release()
    propose("a")
    propose("b")
    ui.type("\\a\\A\\rj\\a")
    assert.same({}, agent.sent)
    vim.cmd("Stet open")
    ui.type("\\a\\a")
    assert.equal(1, #agent.sent)
  end)

  it("asks for a reason, and does not answer if that is cancelled", function()
    propose()
    for _, reason in ipairs({ false, "too big" }) do
      vim.ui.input = function(_, done)
        done(reason or nil)
      end
      ui.type("\\R")
    end
    assert.same({ 1, "too big" }, { #agent.sent, agent.sent[1].message })
  end)

  it("has only the keys that are configured and apply, and none elsewhere", function()
    local global = vim.api.nvim_get_keymap("n")
    stet.setup({ pause = 0, keys = { accept = "<F2>", reject = false } })
    propose()
    assert.same({ "", "", "" }, { vim.fn.maparg("\\a", "n"), vim.fn.maparg("\\r", "n"), vim.fn.maparg("\\t", "n") })
    assert.matches("<F2> accept", ui.winbar("main"))
    assert.same(global, vim.api.nvim_get_keymap("n"))
    ui.type("<F2>")
    propose("b", { can_defer = true })
    ui.type("g?")
    assert.matches("\\t +Answer in the agent's terminal", table.concat(vim.fn.getline(1, "$")))
    stet.setup({ pause = 0, keys = false })
    stet.reject()
    propose("c")
    assert.same({}, vim.api.nvim_buf_get_keymap(0, "n"))
  end)

  it("shows every change whatever the user's diff options, and gives them back", function()
    vim.cmd("set diffopt=iwhiteall,icase,iblank diffexpr=Missing()")
    agent.propose({ { path = "a", before = "a b\n", after = "A  b\n" } })
    assert.not_equal(0, vim.fn.diff_hlID(1, 1))
    vim.cmd.tabprevious()
    assert.same({ "iwhiteall,icase,iblank", "Missing()" }, { vim.o.diffopt, vim.o.diffexpr })
    vim.cmd.tabnext()
    assert.not_equal(0, vim.fn.diff_hlID(1, 1))
    stet.reject()
    assert.same({ "iwhiteall,icase,iblank", "Missing()" }, { vim.o.diffopt, vim.o.diffexpr })
  end)

  it("stays out of the user's own diff", function()
    stet.setup({ pause = 0, layout = "vsplit" })
    vim.cmd("diffthis | vnew | diffthis")
    propose()
    assert.equal(2, vim.fn.tabpagenr())
    stet.reject()
    assert.same({ true, 2 }, { vim.wo.diff, vim.fn.winnr("$") })
  end)

  it("leaves a file that the user opens in one of its windows", function()
    propose()
    vim.cmd.edit(agent.write("mine.txt", "mine\n"))
    vim.wait(0)
    stet.reject()
    assert.same({ "mine", false, "", true }, { vim.fn.getline(1), vim.wo.diff, vim.wo.winbar, vim.wo.wrap })
  end)

  it("is drawn although one of the user's autocommands fails", function()
    vim.cmd("syntax on")
    ui.on({ "WinEnter", "BufEnter", "Syntax" }, function()
      error("faulty")
    end)
    propose()
    assert.same({ "x = 2", true }, { vim.fn.getline(1), vim.wo.diff })
    vim.api.nvim_create_augroup("spec", {})
    vim.v.errmsg = ""
  end)

  it("uses tree-sitter for a language that the user highlights with it", function()
    if not pcall(vim.treesitter.start, 0, "lua") then
      return pending("this Neovim has no Lua parser")
    end
    vim.cmd("noautocmd set filetype=lua")
    stet.setup({ pause = 0, layout = "inline" })
    agent.propose({ { path = "a.lua", before = "return 1\n", after = "return 2\n" } })
    assert.is_table(vim.treesitter.highlighter.active[vim.fn.bufnr()])
    assert.matches("@keyword", vim.inspect(vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })))
  end)

  it("shows the same after warming up, whatever the file held then", function()
    local texts = { "", "\n", "a\nb\nc\n", "a\nB\nc\n", "a\nb\nc", "a\r\nb\r\n", "\239\187\191a\nb\nc\n", "a\n" }
    local function shown(before, after)
      agent.propose({ { path = "a.py", before = before, after = after } })
      vim.cmd("silent undo")
      local sides = vim.tbl_map(function(window)
        return require("stet.view.buffer").lines(vim.api.nvim_win_get_buf(window))
      end, vim.api.nvim_tabpage_list_wins(0))
      assert.equal(after, stet.pending()[1].files[1].after)
      agent.reset()
      return sides
    end
    for i, before in ipairs(texts) do
      for _, after in ipairs(texts) do
        local cold = shown(before, after)
        for _, earlier in ipairs({ before, texts[i % #texts + 1] }) do
          view.warm(agent.write("a.py", earlier))
          assert.same(cold, shown(before, after))
        end
      end
    end
  end)

  it("takes a tab page where a sidebar leaves no room for a split", function()
    stet.setup({ layout = "vsplit", pause = 0 })
    vim.cmd("topleft 30vnew | setlocal winfixwidth | wincmd p")
    agent.propose({ { path = "a", before = "1\n", after = "2\n" } })
    assert.equal(2, vim.fn.tabpagenr("$"))
  end)

  it("warms up for any kind of file", function()
    for _, name in ipairs({ "a.h", "a.ts", "a.m", "a.conf", "a.txt", "a.html", "a.sql", "a.r", "a.tex", "a" }) do
      view.warm(agent.directory .. "/" .. name)
    end
    assert.is_true(vim.wait(5000, function()
      return ui.counts()[1] == 1
    end))
  end)

  it("keeps the sides level where there are too many hunks for 'scrollbind'", function()
    local changes = {}
    for i = 5, 5000, 5 do
      changes[i] = i % 10 == 0 and "" or "a\nb\nc\nd\n"
    end
    agent.propose({ { path = "a", before = ui.numbered(5000), after = ui.numbered(5000, changes) } })
    vim.fn.search("^line 4001$")
    ui.type("zt")
    for _ = 1, 15 do
      ui.type("<C-e>")
      require("stet.view.stage").scrolled()
      local line = vim.fn.search("^line 4018$", "n")
      assert.equal(vim.fn.screenpos(0, line, 1).row, vim.fn.screenpos(ui.window("old"), 4018, 1).row)
    end
  end)
end)
