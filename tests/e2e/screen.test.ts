// The review on a real terminal, typed at with real keys. Proposals come from the specs' stand-in agent.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { describe, expect, onTestFinished, test } from "vitest"
import { NEOVIM_VERSIONS, neovim, ROOT } from "../../scripts/programs.ts"
import { connectNeovim, neovimArgs, until } from "../support/neovim.ts"
import { startScreen } from "../support/screen.ts"

const source = Array.from({ length: 40 }, (_, i) => `def step_${i + 1}(value):\n    return value + ${i + 1}\n`).join("")
const EDIT = { path: "app.py", before: source, after: source.replace("value + 20", "value * 20") }
const FIRST_LINE_GONE = { path: "notes.txt", before: "the first line\nthe second\n", after: "the second\n" }

async function start(version, options = {}, size = {}) {
  const home = mkdtempSync(join(tmpdir(), "stet-"))
  const socket = join(home, "nvim.sock")
  const screen = await startScreen([await neovim(version), ...neovimArgs(socket)], {
    ...size,
    cwd: home,
    env: { HOME: home, TMPDIR: home, XDG_RUNTIME_DIR: home },
  })
  const editor = await connectNeovim(socket)
  onTestFinished(async () => {
    editor.disconnect()
    await screen.stop()
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  })
  await editor.lua(
    `local root, options = ...
    _G.agent = dofile(root .. "/tests/support/agent.lua")
    agent.reset()
    require("stet").setup(options)
    require("stet.view").warm()`,
    ROOT,
    { pause: 0, ...options },
  )
  return {
    ...screen,
    editor,
    propose: (files, request = {}) => editor.lua("_G.proposal = agent.propose(...)", files, request),
    endElsewhere: () => editor.lua(`agent.fire({ type = "answered", key = proposal.key, approved = false })`),
    verdicts: () => editor.lua("return vim.tbl_map(function(sent) return sent.verdict end, agent.sent)"),
    isShown: () => editor.lua(`return require("stet.view").current() ~= nil`),
    inMode: (mode) => until(async () => (await editor.client.mode).mode === mode, `mode ${mode}`),
  }
}

/** The escape sequences that come right before `word`, on the first row that holds `row`. */
function colourOf(screen, row, word) {
  const sequence = "\u001b\\[[\\d;:]*m"
  const line = screen.split("\n").find((line) => line.replace(new RegExp(sequence, "g"), "").includes(row))
  return line.match(new RegExp(`((?:${sequence})+)${word}`))?.[1]
}

describe.each(NEOVIM_VERSIONS)("Neovim %s", (version) => {
  test("draws a patch side by side at 80x24, and takes an answer by key", async () => {
    const ui = await start(version)
    await ui.propose([EDIT, FIRST_LINE_GONE])
    const screen = await ui.shows(/40 +return value \+ 20 +│ 40 +return value \* 20/)
    expect(screen).toMatch(/update app.py {2}\+1 -1\nupdate notes.txt {2}\+0 -1/)
    expect(screen).toMatch(/spec: update app.py 1\/2 .*\\a accept .*\\r reject .*g\?/)
    expect(screen).toContain("33 unchanged lines")
    await ui.type("]c")
    await ui.shows(/1 the first line +│ +-+\n +2 the second +│ +1 the second/)
    await ui.type("\\d\\a")
    await expect.poll(ui.verdicts).toEqual(["amend"])
  })

  test("raises no hit-enter prompt for a long warning", async () => {
    const ui = await start(version)
    await ui.editor.lua(`agent.fire({ type = "warning", text = ("very long "):rep(20) .. "\\nthe end" })`)
    expect(await ui.shows(/stet: very long.*:Stet status/)).not.toContain("Press ENTER")
    await ui.type(":Stet status\r")
    await ui.shows("the end")
  })

  test.each(["dark", "light"])("draws inline in colour on a wide, %s screen", async (background) => {
    const ui = await start(version, { layout: "inline" }, { columns: 200, rows: 50 })
    await ui.editor.command(`set termguicolors background=${background}`)
    await ui.propose([EDIT, FIRST_LINE_GONE])
    await ui.shows(/39 39 {3}def step_20.*\n40 {4}- {5}return value \+ 20\n {3}40 \+ {5}return value \* 20/)
    const screen = await ui.capture({ colours: true })
    expect(colourOf(screen, "def step_20", "step_20")).toMatch(/38;2/)
    expect(colourOf(screen, "value + 20", "return")).toMatch(/38;2/)
    expect(colourOf(screen, "value + 20", "\\+")).toMatch(/48;2/)
    expect(colourOf(screen, "value * 20", "\\*")).toMatch(/48;2/)
    await ui.type("]c")
    await ui.shows(/1 {3}- the first line\n2 1 {3}the second/)
  })

  test("scrolls through removed lines inline, to those below the last line", async () => {
    const ui = await start(version, { layout: "inline" })
    const after = source.replace(/def step_2\(.*(?=def step_8\()/s, "").replace(/def step_38.*/s, "")
    await ui.propose([{ ...EDIT, after }])
    await ui.shows("- def step_2(")
    for (const row of ["return value + 1", "def step_2(", "return value + 2", "def step_3("]) {
      await ui.press("C-e")
      await expect.poll(async () => (await ui.capture()).split("\n")[2]).toContain(row)
    }
    await ui.type("G")
    await ui.shows("-     return value + 40")
  })

  test("shows control characters and bidirectional overrides", async () => {
    const ui = await start(version, { layout: "inline" })
    const odd = "\u001b[2J\u202e\u2066"
    await ui.propose([{ path: `a${odd}`, before: `old${odd}\n`, after: `new${odd}\n` }], {
      text: `run${odd}`,
      warnings: [`mind${odd}`],
    })
    for (const word of ["a", "old", "new", "run", "mind"]) await ui.shows(`${word}^[[2J<202e><2066>`)
  })

  // The keys that start it, the mode that they lead to, the keys that finish it, and the first line afterwards.
  test.each([
    ["Insert mode", "Ax", "i", "\\ay\u001b", "one twox\\ay"],
    ["the command line", ":s/one/", "c", "\\\\a\r", "\\a two"],
    ["the command-line window", "q:", "n", "inormal A\\a\r", "one two\\a"],
    ["an operator", "d", "no", "w", "two"],
    ["Visual mode", "v", "v", "ed", " two"],
    ["a recording", "qq", "n", "xq", "ne two"],
    ["a plugin's getchar()", "s", "n", "z", "z"],
    ["a half-typed mapping", "Z", "n", "x", "ne two"],
  ])("waits for %s, and takes none of its keys", async (name, first, mode, rest, line) => {
    const ui = await start(version)
    await ui.editor.command("call setline(1, 'one two') | set notimeout | nnoremap Zx x")
    await ui.editor.command("nnoremap s <Cmd>call setline(1, getcharstr())<CR>")
    await ui.editor.client.input(first)
    await ui.inMode(mode)
    // Neovim holds requests back while it waits for the rest of a key sequence.
    const arrival = ui.propose([EDIT])
    if (!(await ui.editor.client.mode).blocking) {
      await arrival
      expect(await ui.isShown(), name).toBe(false)
    }
    await ui.type(rest)
    await arrival
    await ui.shows("value * 20")
    expect(await ui.editor.lua("return vim.fn.getbufoneline(1, 1)")).toBe(line)
    expect(await ui.verdicts()).toEqual([])
  })

  test("waits for Terminal mode", async () => {
    const ui = await start(version)
    await ui.type(":terminal cat\ri")
    await ui.inMode("t")
    await ui.propose([EDIT])
    await ui.type("typed\\a\r")
    await ui.shows(/typed\\a\ntyped\\a/)
    await ui.press("C-\\", "C-n")
    await ui.shows("value * 20")
    await ui.type("\\r")
    await ui.shows("typed\\a")
    expect(await ui.verdicts()).toEqual(["reject"])
  })

  test("lets the user type on through a save of the file", async () => {
    const ui = await start(version)
    await ui.propose([EDIT])
    await ui.shows("value * 20")
    await ui.type("A + 1")
    await ui.shows("value * 20 + 1")
    await ui.editor.lua("agent.write(...)", "app.py", `import os\n${source}`)
    await ui.shows("Changed on disk")
    await ui.type("00\u001b")
    await ui.shows(/41 +return value \+ 20 +│ 41 +return value \* 20 \+ 100/)
  })

  test("keeps the keys of someone who types into a review that ends out of their own file", async () => {
    const ui = await start(version, { pause: 60_000 })
    await ui.editor.command("call setline(1, 'mine') | lua vim.notify = function() end")
    await ui.propose([EDIT])
    await ui.shows("value * 20")
    await ui.type("A + 1")
    await ui.shows("value * 20 + 1")
    await ui.endElsewhere()
    await ui.shows("Outcome: rejected in the terminal")
    await ui.type("dd\u001b")
    await until(async () => !(await ui.isShown()))
    expect(await ui.editor.lua("return vim.fn.getline(1)")).toBe("mine")
  })

  test("closes once the command-line window does", async () => {
    const ui = await start(version)
    await ui.propose([EDIT])
    await ui.shows("value * 20")
    await ui.type("q:")
    await ui.shows("[Command Line]")
    await ui.endElsewhere()
    await ui.type(":q\r")
    await expect.poll(() => ui.editor.lua("return { #vim.api.nvim_list_wins(), vim.v.errmsg }")).toEqual([1, ""])
  })

  test("never grows the command line", async () => {
    const ui = await start(version, { layout: "vsplit" })
    await ui.propose([EDIT], { warnings: ["A warning."] })
    await ui.shows("A warning.")
    await ui.editor.command("wincmd k | wincmd L | wincmd t | wincmd l | Stet note here")
    await ui.resize(100, 40)
    await until(() => ui.editor.lua("return vim.o.lines == 40"))
    await ui.editor.reject()
    expect(await ui.editor.lua("return vim.o.cmdheight")).toBe(1)
  })

  test("fits a tiny screen, and is not answered by :qa!", async () => {
    const ui = await start(version, { layout: "vsplit" }, { columns: 50, rows: 12 })
    await ui.propose([EDIT, FIRST_LINE_GONE], { text: "a command", warnings: ["A warning."] })
    await ui.shows(/a command.*A warning.*value \* 2/s)
    await ui.editor.command("autocmd VimLeave * call writefile([luaeval('#agent.sent')], 'sent')")
    await ui.type(":qa!\r")
    const sent = join(ui.editor.socket, "../sent")
    await expect.poll(() => existsSync(sent) && readFileSync(sent, "utf8")).toBe("0\n")
  })
})
