// What a hook doesn't know, it leaves alone.
import { join } from "node:path"
import { execa } from "execa"
import { afterAll, expect, it } from "vitest"
import { ROOT } from "../../../scripts/programs.ts"
import { Sandbox } from "../../../src/drive/sandbox.ts"
import { EDITS } from "../../support/agents/payloads.ts"
import { startNeovim } from "../../support/neovim.ts"

const sandbox = new Sandbox({ "a.txt": "old\n" })
const SILENT = { exitCode: 0, stdout: "", stderr: "" }
const nvim = await startNeovim(sandbox)

const stet = (args, input = "", env = {}) =>
  execa(process.execPath, [join(ROOT, "bin", "stet.cjs"), ...args], {
    input,
    env: { ...sandbox.env, ...env },
    extendEnv: false,
    reject: false,
  })

afterAll(async () => {
  await nvim.kill()
  sandbox.remove()
})

it.each(Object.entries(EDITS))(
  "%s's hook speaks only of an edit that it knows, in a project with a Neovim",
  async (agent, edit) => {
    const { event, payload } = edit(sandbox.project, "old", "new")
    const known = JSON.stringify(payload)
    const unknown = [
      "",
      "{",
      "null",
      "[]",
      "{}",
      known.replace(/"(Edit|edit|apply_patch)"/, '"constructor"'),
      known.replace(/"(old_str|command)/, '"other'),
    ]
    for (const input of [...unknown, known.replaceAll(sandbox.project, sandbox.home)])
      expect(await stet(["hook", agent, event], input), input).toMatchObject(SILENT)
    expect(await stet(["hook", agent, "NewEvent"], known)).toMatchObject(SILENT)
    expect(await nvim.pending()).toEqual([])

    const hook = stet(["hook", agent, event], known)
    await nvim.proposals()
    await nvim.reject({ reason: "because" })
    expect((await hook).stdout).toMatch(/"deny".*because/)
  },
)

it("leaves Claude Code's hooks idle when Copilot runs them", async () => {
  const { event, payload } = EDITS.claudecode(sandbox.project, "old", "new")
  expect(await stet(["hook", "claudecode", event], JSON.stringify(payload), { COPILOT_CLI: "1" })).toMatchObject(SILENT)
})

it("names a wrong command line", async () => {
  expect(await stet([])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Usage") })
  expect(await stet(["hook", "nobody", "event"])).toMatchObject({ exitCode: 1, stderr: "stet: no such agent: nobody" })
})
