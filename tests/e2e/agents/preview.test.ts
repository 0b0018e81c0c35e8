// The preview against what each real agent writes, for generated calls.
import { relative } from "node:path"
import { expect, it } from "vitest"
import { claudecode, codex, copilotEditing, copilotPatching } from "../../support/agents/programs.ts"
import { withAgent } from "../../support/agents/project.ts"
import { generateCase, random } from "../../support/edits.ts"
import { until } from "../../support/neovim.ts"

const SEED = Number(process.env.STET_SEED ?? 1)
const RUNS = Number(process.env.STET_RUNS ?? 75)
const NOTHING = "Nothing was applied"

/** Drops a line of each file that is written, and adds one. */
const amend = (project, seed) =>
  project.nvim.lua(
    `local contents = {}
    for _, file in ipairs(require("stet").pending()[1].files) do
      local lines = require("stet.text").lines(file.after or "")
      table.remove(lines, ... % math.max(#lines, 1) + 1)
      table.insert(lines, math.floor(... / 100) % (#lines + 1) + 1, ({ "mine\\n", "\\n", "  mine \\r\\n" })[... % 3 + 1])
      contents[file.path] = file.after and table.concat(lines)
    end
    require("stet").accept({ contents = contents })
    return vim.tbl_map(vim.base64.encode, contents)`,
    seed,
  )

/** Accepts the call, as it is unless `seed` is given. Returns the disk beside what the review promised. */
async function compare(project, files, call, seed) {
  const turn = await project.propose(files, call)
  const promised = project.files()
  const [proposal] = await until(async () => {
    const pending = await project.nvim.pending()
    return (turn.told() || pending.length > 0) && pending
  })
  const name = (path) => relative(project.sandbox.project, path)
  for (const file of proposal?.files ?? []) {
    expect(file.bytes.before?.toString("latin1")).toBe(project.files()[name(file.from ?? file.path)])
    if (file.from) delete promised[name(file.from)]
    promised[name(file.path)] = file.bytes.after?.toString("latin1")
  }
  if (proposal && seed !== undefined && !proposal.files.some((file) => file.unknown)) {
    for (const [path, base64] of Object.entries(await amend(project, seed)))
      promised[name(path)] = Buffer.from(base64, "base64").toString("latin1")
  } else if (proposal) await project.nvim.accept()
  return { told: await turn.done, promised, written: project.files(), files: proposal?.files ?? [] }
}

// The last figure is the share of calls that may go without an exact preview.
for (const [title, agent, args, tolerance] of [
  ["Claude Code", claudecode, ["--permission-mode", "acceptEdits"], 0.05],
  ["Codex", codex, ["-s", "workspace-write", "--dangerously-bypass-hook-trust"], 0],
  ["Copilot's edit", copilotEditing, ["--allow-all-tools"], 0.3],
  ["Copilot's patch", copilotPatching, ["--allow-all-tools"], 0.3],
]) {
  withAgent(`the preview for ${title}`, agent, { args }, (project) => {
    const { edit, write, patch } = agent.calls
    const calls = {
      edit: (name, ...rest) => edit?.(project.path(name), ...rest),
      write: (name, content) => write?.(project.path(name), content),
      patch: (text) => patch?.(text),
    }

    it(`is what it writes for ${RUNS} generated calls, a third of them amended`, { timeout: RUNS * 4000 }, async () => {
      const rng = random(SEED)
      const refused = []
      let [exact, unknown] = [0, 0]
      for (let run = 0; run < RUNS; ) {
        const { files, call } = generateCase(rng, calls)
        if (!call) continue
        const result = await compare(project, files, call, run % 3 === 2 ? rng.below(10_000) : undefined)
        const context = JSON.stringify({ run: run++, call, a: files["a.txt"].toString() })
        if (result.told.includes(NOTHING)) refused.push({ files, call, context })
        if (result.files.some((file) => file.unknown)) unknown++
        else {
          expect(result.promised, context).toEqual(result.written)
          exact += Math.min(result.files.length, 1)
        }
      }
      expect(exact).toBeGreaterThan(RUNS / 3)
      expect(unknown).toBeLessThanOrEqual(RUNS * tolerance)

      // What stet refused as bound to fail does fail without it, if only part-way or by a loose match.
      await project.nvim.kill()
      const worked = []
      for (const { files, call, context } of refused) {
        const told = await (await project.propose(files, call)).done
        if (!/fail|exist|no match|ambiguous|no changes|required/i.test(told)) worked.push(context)
      }
      expect(worked.length, worked.join("\n")).toBeLessThanOrEqual(Math.floor(RUNS * tolerance * 0.1))
    })
  })
}
