// Marks in the real explorers. Each runs when its variable holds the path of a checkout: see docs/trees.md.
import { existsSync, readdirSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { afterEach, describe, expect, it } from "vitest"
import { ROOT } from "../../scripts/programs.ts"
import { Sandbox } from "../../src/drive/sandbox.ts"
import { startNeovim } from "../support/neovim.ts"

const EXPLORERS = {
  "neo-tree": {
    variable: "STET_NEO_TREE",
    beside: ["plenary.nvim", "nui.nvim"],
    setup: `require("neo-tree").setup({ enable_git_status = false })`,
    open: "Neotree show",
    redraw: `require("neo-tree.sources.manager").refresh("filesystem")`,
  },
  "nvim-tree": {
    variable: "STET_NVIM_TREE",
    setup: `require("nvim-tree").setup({ git = { enable = false } })`,
    open: "execute 'NvimTreeOpen' | wincmd p",
    redraw: `require("nvim-tree.api").tree.reload()`,
  },
  oil: {
    variable: "STET_OIL",
    setup: `require("oil").setup()`,
    open: "topleft 40vsplit | execute 'Oil .' | wincmd p",
    redraw: `require("oil.view").rerender_all_oil_buffers()`,
  },
}

const PATCH = [
  { path: "changed.txt", before: "a\n", after: "b\n" },
  { path: "gone %1 [x].txt", before: "a\n" },
  { path: "added.txt", after: "a\n" },
  { path: "to.txt", from: "from.txt", before: "a\n", after: "a\n" },
  { path: "fresh/deep/new.txt", after: "a\n" },
  { path: "sub/inner.txt", before: "a\n", after: "b\n" },
]
const FILES = Object.fromEntries(
  [...PATCH.filter((file) => file.before).map((file) => file.from ?? file.path), "same.txt"].map((name) => [
    name,
    "a\n",
  ]),
)
const MARKED = [
  /changed\.txt ~/,
  /gone %1 \[x\]\.txt -/,
  /added\.txt \+/,
  /from\.txt →/,
  /to\.txt ←/,
  /new\.txt \+/,
  /sub\/? •/,
]
const ANY_MARK = /txt [-+~←→]|•|added|fresh/

let sandbox: Sandbox
let editor: Awaited<ReturnType<typeof startNeovim>>

afterEach(async () => {
  await editor.kill()
  sandbox.remove()
})

const screen = () =>
  editor.lua(`
    vim.cmd.redraw()
    local lines = {}
    for row = 1, vim.o.lines do
      lines[row] = ""
      for column = 1, 40 do lines[row] = lines[row] .. vim.fn.screenstring(row, column) end
    end
    return table.concat(lines, "\\n")`)

const propose = (files = PATCH) => editor.lua(`proposal = agent.propose(...)`, files)
const end = () => editor.lua(`agent.fire({ type = "post_tool", key = proposal.key, error = "interrupted" })`)

async function expectMarks() {
  for (const mark of MARKED) await expect.poll(screen).toMatch(mark)
  expect(await screen()).toMatch(/same\.txt {3}/)
}

for (const [name, explorer] of Object.entries(EXPLORERS)) {
  const given = process.env[explorer.variable]?.split(delimiter) ?? []

  describe.skipIf(given.length === 0)(name, () => {
    async function start(marks = {}) {
      sandbox = new Sandbox(FILES)
      editor = await startNeovim(sandbox)
      await editor.lua(
        `local root, marks = ...
        package.path = root .. "/tests/?.lua;" .. package.path
        vim.fn.mkdir(vim.fn.stdpath("data"), "p")
        agent = require("support.agent")
        agent.reset()
        agent.directory = vim.fn.getcwd()
        require("stet").setup({ auto_open = false, marks = marks })
        require("stet.marks").start()`,
        ROOT,
        { enabled: true, ...marks },
      )
    }

    async function openTree() {
      const beside = (explorer.beside ?? []).map((dependency) => join(dirname(given[0]), dependency))
      await editor.lua(`vim.opt.runtimepath:append((...)) vim.cmd("runtime! plugin/*tree.lua") ${explorer.setup}`, [
        ...given,
        ...beside.filter(existsSync),
      ])
      await editor.command(explorer.open)
      await expect.poll(screen).toMatch(/same\.txt/)
    }

    async function expectNoComplaint() {
      expect(await editor.notifications()).not.toMatch(/could not|error/i)
      expect(await editor.lua("return vim.v.errmsg")).toBe("")
    }

    it("marks each kind, keeps the marks through a redraw, and clears them at the end", async () => {
      await start()
      await openTree()
      const window = await editor.lua("return vim.fn.win_getid()")
      await propose()
      await expectMarks()
      sandbox.write({ "aaa.txt": "" })
      await editor.lua(explorer.redraw)
      await expect.poll(screen).toMatch(/aaa\.txt/)
      await expectMarks()
      expect(await editor.lua("return vim.fn.win_getid()")).toBe(window)
      expect(await editor.lua("return vim.fn.getbufinfo({ bufmodified = 1, buflisted = 1 })")).toEqual([])
      await end()
      await expect.poll(screen).not.toMatch(ANY_MARK)
      expect(readdirSync(sandbox.project)).not.toContain("fresh")
      await expectNoComplaint()
    })

    it("marks a tree that is loaded after the proposal", async () => {
      await start()
      await propose()
      await openTree()
      await expectMarks()
      await expectNoComplaint()
    })

    it("marks a tree that is in another tab", async () => {
      await start()
      await openTree()
      await editor.command("tabnew")
      await propose()
      await expect
        .poll(() =>
          editor.lua(
            "return #vim.api.nvim_buf_get_extmarks(vim.fn.tabpagebuflist(1)[1], vim.api.nvim_create_namespace('stet.marks'), 0, -1, {})",
          ),
        )
        .toBeGreaterThan(0)
      await editor.command("tabfirst")
      await expectMarks()
      await expectNoComplaint()
    })

    it.runIf(name !== "oil").each([
      [{ path: "sub/inner.txt", before: "a\n", after: "b\n" }, /inner\.txt ~/],
      [{ path: "sub/fresh/new.txt", after: "b\n" }, /new\.txt \+/],
    ])("reveals %o from another tab, without taking the focus", async (file, mark) => {
      await start({ reveal: true })
      await openTree()
      await editor.command("tabnew")
      const window = await editor.lua("return vim.fn.win_getid()")
      await propose([file])
      const text = "return table.concat(vim.fn.getbufline(vim.fn.tabpagebuflist(1)[1], 1, '$'))"
      await expect.poll(() => editor.lua(text)).toMatch(/inner\.txt/)
      expect(await editor.lua("return vim.fn.win_getid()")).toBe(window)
      await editor.command("tabfirst")
      await expect.poll(screen).toMatch(mark)
      await expectNoComplaint()
    })

    it.runIf(name === "neo-tree")("keeps the cursor on its file, and shows the disk after an accept", async () => {
      await start()
      await openTree()
      await editor.command("wincmd t | call search('same')")
      const current = () => editor.lua("return vim.api.nvim_get_current_line()")
      await propose()
      await expectMarks()
      expect(await current()).toMatch(/same\.txt/)
      sandbox.write({ "zzz.txt": "" })
      await editor.lua(explorer.redraw)
      await expect.poll(screen).toMatch(/zzz\.txt/)
      await expectMarks()
      expect(await current()).toMatch(/same\.txt/)
      await editor.lua(`require("stet").accept() agent.finish(proposal)`)
      await expect.poll(screen).not.toMatch(/gone|from\.txt|txt [-+~←→]/)
      expect(await screen()).toMatch(/added\.txt/)
      await expectNoComplaint()
    })

    it.runIf(name === "oil")("leaves oil with nothing to save", async () => {
      await start()
      await openTree()
      await propose()
      await expectMarks()
      const edits = `local buffer = vim.fn.winbufnr(1)
        return { vim.bo[buffer].modified, (require("oil.mutator.parser").parse(buffer)) }`
      expect(await editor.lua(edits)).toEqual([false, []])
    })
  })
}
