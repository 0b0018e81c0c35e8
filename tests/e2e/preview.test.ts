import { symlinkSync } from "node:fs"
import { relative } from "node:path"
import { expect, it } from "vitest"
import cases from "../fixtures/edit-cases.json" with { type: "json" }
import { generateCase, random } from "../support/edits.ts"
import { until } from "../support/neovim.ts"
import { patch, tree, withOpenCode } from "../support/project.ts"

const SEED = Number(process.env.STET_SEED ?? 1)
const RUNS = Number(process.env.STET_RUNS ?? 120)

/** Approves the call in the terminal, so that the host alone writes. Returns the disk beside what the preview promised. */
async function compare(project, files, call) {
  const folder = project.sandbox.project
  const turn = await project.propose(files, call)
  const promised = tree(folder)
  let ended = false
  turn.done.finally(() => {
    ended = true
  })
  const [proposal] = await until(async () => {
    const pending = await project.nvim.pending()
    return (ended || pending.length > 0) && pending
  })
  for (const file of proposal?.files ?? []) {
    expect(file.bytes.before?.toString("latin1")).toBe(tree(folder)[relative(folder, file.from ?? file.path)])
    if (file.from) delete promised[relative(folder, file.from)]
    promised[relative(folder, file.path)] = file.bytes.after?.toString("latin1")
  }
  if (proposal) await project.agent.reply((await project.requests())[0], "once")
  await turn.done
  await project.nvim.proposals(0)
  return { promised, written: tree(folder), files: proposal?.files ?? [] }
}

withOpenCode("the preview", {}, (project, generation) => {
  it.each(cases)("is what the host writes: $name", async ({ before, tool, args, ...after }) => {
    const { calls } = project.agent
    const call = {
      edit: () => calls.edit(args.filePath, args.oldString, args.newString, args.replaceAll),
      write: () => calls.write(args.filePath, args.content),
      apply_patch: () => calls.patch(args.patchText),
    }[tool]()
    const { promised, written, files } = await compare(project, before, call)
    const recorded = after[`after_${generation}x`]
    expect(promised).toEqual(written)
    expect(files.length === 0).toBe(recorded === "unchanged")
    for (const [name, text] of Object.entries(recorded === "unchanged" ? before : recorded))
      expect(project.read(name)).toBe(text)
  })

  it("names the file that a path through a symlink and `..` reaches", async () => {
    project.sandbox.write({ "deep/in/keep": "" })
    symlinkSync("deep/in", project.sandbox.path("ln"))
    const turn = await project.agent.prompt([project.agent.calls.write(`${project.sandbox.project}/ln/../x.txt`, "x")])
    const [{ files }] = await project.nvim.proposals()
    await project.nvim.accept()
    await turn.done
    expect(project.read(files[0].path)).toBe("x")
  })

  it("is unknown for one file patched under two names", async () => {
    project.sandbox.write({ real: "1\n2\n" })
    symlinkSync("real", project.sandbox.path("alias"))
    const text = patch("*** Update File: real", "@@", "-1", "+one", "*** Update File: alias", "@@", "-2", "+two")
    const turn = await project.agent.prompt([project.agent.calls.patch(text)], { model: "patch" })
    const unknown = expect.stringContaining("two names")
    expect((await project.nvim.proposals())[0].files).toMatchObject([{ unknown }, { unknown }])
    await project.nvim.reject()
    await turn.done
  })

  it(`is what the host writes for ${RUNS} generated calls`, { timeout: RUNS * 3000 }, async () => {
    const rng = random(SEED)
    const unknown = []
    let exact = 0
    for (let run = 0; run < RUNS; run++) {
      const { files, call } = generateCase(rng, project.agent.calls)
      const context = JSON.stringify({ run, call, a: files["a.txt"].toString() })
      const result = await compare(project, files, call)
      if (result.files.some((file) => file.unknown)) unknown.push(context)
      else {
        expect(result.promised, context).toEqual(result.written)
        exact += Math.min(result.files.length, 1)
      }
    }
    expect(exact).toBeGreaterThan(RUNS / 2)
    expect(unknown.length, unknown.join("\n")).toBeLessThanOrEqual(Math.floor(RUNS / 200))
  })
})
