// A real Neovim on a real terminal, beside a real OpenCode, with the probes in both.
import { cpSync, existsSync, readFileSync, rmSync } from "node:fs"
import { delimiter, dirname, join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { execa } from "execa"
import { neovim, opencode, ROOT } from "../scripts/programs.ts"
import { launch, Sandbox } from "../src/drive/index.ts"
import { connectNeovim, neovimArgs, until } from "../tests/support/neovim.ts"
import { startScreen } from "../tests/support/screen.ts"

const QUIET_MS = 250

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

export async function openStage(version, subject) {
  const sandbox = new Sandbox()
  const [socket, times, binary] = [join(sandbox.root, "nvim"), join(sandbox.root, "times"), await neovim()]
  const env = { PATH: dirname(binary) + delimiter + sandbox.env.PATH, TMPDIR: sandbox.root }
  await execa("git", ["init"], { cwd: sandbox.project })
  const command = [
    binary,
    ...neovimArgs(socket, subject.root ?? sandbox.home),
    "-S",
    join(ROOT, "bench/probe/init.lua"),
  ]
  const screen = await startScreen(command, {
    columns: 200,
    rows: 50,
    cwd: sandbox.project,
    env: { ...sandbox.env, ...env },
  })
  const nvim = await connectNeovim(socket)
  await subject.prepare?.(nvim)
  // 1.x fetches packages into a project's plugin folder unless they seem to be there.
  if (existsSync(sandbox.path(".opencode")))
    cpSync(join(sandbox.home, ".config/opencode"), sandbox.path(".opencode"), { recursive: true })
  const agent = await launch({
    binary: await opencode(version),
    sandbox,
    stet: false,
    plugins: [join(ROOT, "bench/probe"), ...(subject.plugins ?? [])],
    permissions: { edit: "ask" },
    config: { snapshot: false },
    // As a user runs it: without the drive API's own connections.
    env: { ...env, STET_BENCH_TIMES: times, NVIM_LISTEN_ADDRESS: socket, STET_TOOLS: "", STET_DRIVE_TRACE: "" },
  })
  await subject.connect?.(nvim, agent)

  /** Has the model make a call, and waits until it asks and its review is drawn. */
  async function propose({ files, calls }) {
    sandbox.write(files)
    rmSync(times, { force: true })
    await nvim.lua("probe.reset()")
    // A real model takes a while, in which the agent falls idle.
    const reply = () => sleep(150).then(() => calls)
    const turn = await agent.prompt([reply], { model: calls[0].tool.includes("patch") ? "patch" : "edit" })
    // Polling would compete for the two cores with what is being timed.
    await until(() => sleep(400).then(() => existsSync(times)), "the request", 300_000)
    const { start, asked } = JSON.parse(readFileSync(times, "utf8"))
    const drawn =
      subject.root && (await until(() => sleep(50).then(() => nvim.lua("return probe.result(...)", QUIET_MS))))
    return { turn, ms: (drawn?.ready ?? asked) - start, freeze: drawn?.longest }
  }

  async function dismiss({ turn }) {
    for (const request of (await agent.requests()).slice(0, 1)) await agent.reply(request, "reject")
    await turn.done
    if (subject.reset) await nvim.command(subject.reset)
  }

  async function close() {
    nvim.disconnect()
    await Promise.all([screen.stop(), agent.close()])
    sandbox.remove()
  }

  return { sandbox, nvim, screen, agent, propose, dismiss, close }
}
