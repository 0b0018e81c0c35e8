// STET_SOAK=2000 is the full run.
import { readdirSync, watch } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { ROOT } from "../../scripts/programs.ts"
import { random } from "../support/edits.ts"
import { startNeovim, until } from "../support/neovim.ts"
import { numbered, withOpenCode } from "../support/project.ts"

const PROPOSALS = Number(process.env.STET_SOAK ?? 120)
const SEED = Number(process.env.STET_SEED ?? 1)
const BEFORE = numbered(200)

const LEFTOVERS = `
  local timers = 0
  vim.uv.walk(function(handle)
    timers = timers + (handle:get_type() == "timer" and handle:is_active() and 1 or 0)
  end)
  return {
    buffers = #vim.api.nvim_list_bufs(),
    windows = #vim.api.nvim_list_wins(),
    open = #require("stet.queue").open,
    timers = timers,
    error = vim.v.errmsg,
  }`

withOpenCode("a soak", { plugins: [join(ROOT, "tests/fixtures/heap")] }, (project) => {
  const rng = random(SEED)

  /** Kilobytes in use after a full collection. */
  async function memory() {
    project.sandbox.write({ "../home/heap": "" })
    return {
      opencode: Number(await until(() => project.read("../home/heap"))) / 1024,
      neovim: await project.nvim.lua(`collectgarbage(); collectgarbage(); return collectgarbage("count")`),
    }
  }

  async function propose(name) {
    const ending = rng.pick(["accept", "amend", "reject", "terminal yes", "terminal no", "interrupt"])
    const word = ending === "accept" || ending === "terminal yes" ? "agent" : "REFUSED"
    project.sandbox.write({ [name]: BEFORE })
    return {
      name,
      ending,
      word,
      ...(await project.agent.prompt([project.agent.calls.edit(name, "line 2\n", `${word}\n`)])),
    }
  }

  /** Returns what the file must hold afterwards. */
  async function end({ name, ending, word, session }) {
    const path = project.sandbox.path(name)
    const disk = rng.chance(30) ? BEFORE.replace("line 150\n", "saved\n") : BEFORE
    const { id, files } = (await project.nvim.pending()).find(({ files }) => files[0].path === path)
    const request = (await project.agent.requests()).find(({ sessionID }) => sessionID === session.id)
    if (ending === "amend") {
      // One step, as a rebase between reading `after` and answering would make the contents stale.
      const amend = `local id, path, disk, contents = ...
        vim.fn.writefile(vim.split(disk, "\\n"), path, "b")
        require("stet").accept({ id = id, contents = { [path] = contents } })`
      await project.nvim.lua(amend, id, path, disk, files[0].after.replace(word, "mine"))
      return disk.replace("line 2\n", "mine\n")
    }
    if (disk !== BEFORE) project.sandbox.write({ [name]: disk })
    if (ending === "accept") await project.nvim.accept({ id })
    else if (ending === "reject") await project.nvim.reject({ id, reason: rng.pick(["", "no"]) })
    else if (ending === "interrupt") await session.interrupt()
    else await project.agent.reply(request, ending === "terminal yes" ? "once" : "reject")
    return word === "agent" ? disk.replace("line 2\n", "agent\n") : disk
  }

  async function round(count, mayKill) {
    const turns = []
    for (let i = 0; i < count; i++) turns.push(await propose(`${i}.txt`))
    await Promise.all([project.nvim.proposals(count), project.requests(count)])
    const expected = turns.map(() => BEFORE)
    if (mayKill && rng.chance(10)) {
      await project.nvim.kill()
      project.nvim = await startNeovim(project.sandbox)
      await project.nvim.proposals(count)
    }
    if (mayKill && rng.chance(5)) {
      await project.agent.stop()
      await project.agent.start()
    } else {
      for (const [i, turn] of turns.entries()) expected[i] = await end(turn)
      await Promise.all(turns.map(({ done }) => done))
    }
    await Promise.all([project.nvim.proposals(0), project.requests(0)])
    expect(
      turns.map(({ name }) => project.read(name)),
      turns.map(({ ending }) => ending).join(),
    ).toEqual(expected)
  }

  it(`of ${PROPOSALS} proposals loses nothing and leaves nothing`, {
    timeout: 120_000 + PROPOSALS * 2000,
  }, async () => {
    const clean = await project.nvim.lua(LEFTOVERS)
    const leaks = []
    const watcher = watch(
      project.sandbox.project,
      (_, name) => name.endsWith(".txt") && project.read(name)?.includes("REFUSED") && leaks.push(name),
    )
    const samples = []
    for (let done = 0; done < PROPOSALS; ) {
      const count = 1 + rng.below(4)
      // A kill resets memory, so the second half has none.
      await round(count, done < PROPOSALS / 2)
      done += count
      if (done > PROPOSALS * 0.75 && samples.length === 0) samples.push(await memory())
    }
    watcher.close()
    expect(leaks).toEqual([])
    await expect.poll(() => project.nvim.lua(LEFTOVERS)).toEqual(clean)
    expect(readdirSync(join(project.sandbox.home, ".local/state/stet/neovims"))).toEqual([`${project.nvim.pid}.json`])
    expect(readdirSync(project.sandbox.project).filter((name) => !name.endsWith(".txt"))).toEqual([])
    samples.push(await memory())
    console.log("Kilobytes at three quarters, and at the end:", samples)
    // The history and the trace are still filling up in a short run.
    for (const side of ["neovim", "opencode"])
      expect(samples[1][side], side).toBeLessThan(samples[0][side] * 1.1 + 1024)
  })
})
