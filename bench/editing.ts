// What the user does in a review, on a real screen. Each figure includes the redraw.
import { readFileSync, watch } from "node:fs"
import { setTimeout as sleep } from "node:timers/promises"
import { OPENCODE_VERSIONS, ROOT } from "../scripts/programs.ts"
import { edit, python } from "./inputs.ts"
import { median, openStage } from "./stage.ts"
import { stet } from "./subjects.ts"

const RUNS = 5

const everyHundredth = (text) =>
  text
    .split("\n")
    .map((line, i) => (i % 100 === 50 ? `${line}  # checked` : line))
    .join("\n")

const STEPS = {
  open: `bench.propose(bench.files)`,
  "drop a hunk": `vim.cmd("Stet drop")`,
  "type a line": `vim.cmd("normal! ox = 1"); vim.api.nvim_exec_autocmds("TextChanged", { buffer = 0 })`,
  "merge a save": `bench.write("a.py", "# saved\\n" .. bench.files[1].before); require("stet.watch").refresh(require("stet.view").current())`,
  "next file": `require("stet.view.typist").release(); vim.cmd("normal ]f")`,
  "next layout": `vim.cmd("Stet layout")`,
  accept: `bench.files = nil; pcall(require("stet").accept)`,
}

/** The longest that Neovim is busy at a stretch, from a step until all is quiet again. */
async function freeze(nvim, step) {
  await nvim.lua(`probe.reset(); ${step}; vim.cmd.redraw()`)
  await sleep(300)
  return nvim.lua("return probe.longest")
}

async function steps({ nvim }, name, layout, before, after) {
  const files = ["a.py", "b.py"].map((path) => ({ path, before, after }))
  const samples = Object.fromEntries(Object.keys(STEPS).map((step) => [step, []]))
  for (let run = 0; run < RUNS; run++) {
    await nvim.lua(
      `bench.reset(); local layout; layout, bench.files = ...; require("stet").setup({ layout = layout })`,
      layout,
      files,
    )
    await nvim.lua(`for _, file in ipairs(bench.files) do bench.write(file.path, file.before) end; collectgarbage()`)
    await sleep(50)
    for (const [step, code] of Object.entries(STEPS)) samples[step].push(await freeze(nvim, code))
  }
  return {
    name: `${name}, ${layout}`,
    ...Object.fromEntries(Object.entries(samples).map(([step, ms]) => [step, median(ms)])),
  }
}

async function queued({ nvim }) {
  await nvim.lua(`bench.reset(); require("stet").setup({}); bench.file = ...`, {
    before: python(200),
    after: everyHundredth(python(200)),
  })
  const propose = (i) => `bench.propose({ vim.tbl_extend("keep", { path = "${i}.py" }, bench.file) })`
  for (let i = 0; i < 99; i++) await nvim.lua(propose(i))
  const row = {
    name: "100 queued, tab",
    open: await freeze(nvim, propose(99)),
    accept: await freeze(nvim, STEPS.accept),
  }
  await nvim.lua("bench.reset()")
  return row
}

/** From the key reaching Neovim until the file holds the change. */
async function keyToDisk(stage, name, lines, amend) {
  const samples = []
  for (let run = 0; run < RUNS; run++) {
    const { turn } = await stage.propose(edit(lines)(stage.agent.calls))
    if (amend) await stage.nvim.command("normal! A  # mine")
    await sleep(600)
    const written = new Promise((resolve) => {
      const watcher = watch(stage.sandbox.project, () => {
        const now = performance.now()
        if (!readFileSync(stage.sandbox.path("app.py"), "utf8").includes("ceiling=")) return
        watcher.close()
        resolve(now)
      })
    })
    const start = performance.now()
    stage.nvim.client.input("\\a")
    samples.push((await written) - start)
    await turn.done
  }
  return { name, "key to disk": median(samples) }
}

export async function editing() {
  const stage = await openStage(OPENCODE_VERSIONS[0], stet())
  const rows = []
  try {
    for (const lines of [200, 20_000]) {
      rows.push(
        await keyToDisk(stage, `${lines} lines, whole`, lines),
        await keyToDisk(stage, `${lines} lines, rewritten`, lines, true),
      )
    }
    await stage.nvim.lua(
      `package.path = ... .. "/tests/?.lua;" .. package.path; _G.bench = require("support.agent")`,
      ROOT,
    )
    const inputs = [200, 20_000, 200_000].map((lines) => [
      `${lines} lines`,
      python(lines),
      everyHundredth(python(lines)),
    ])
    inputs.push(["20000 lines, all changed", python(20_000), python(20_000, 99).replaceAll("    ", "  ")])
    for (const layout of ["tab", "inline"]) {
      for (const [name, before, after] of inputs) rows.push(await steps(stage, name, layout, before, after))
    }
    return [...rows, await queued(stage)]
  } finally {
    await stage.close()
  }
}
