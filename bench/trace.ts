// What tracing costs: a call on the real OpenCode with and without stet, the bookkeeping alone, and Neovim's side.
import { join } from "node:path"
import { opencode as binary, OPENCODE_VERSIONS, ROOT } from "../scripts/programs.ts"
import { launch, Sandbox } from "../src/drive/index.ts"
import { Backlog } from "../src/trace/backlog.ts"
import { DRIVE_SOCKET } from "../src/trace/feed.ts"
import { RECORDS_KEPT, Trace } from "../src/trace/trace.ts"
import { startNeovim, until } from "../tests/support/neovim.ts"
import { median } from "./stage.ts"

const CALLS = 500
const ROUNDS = 31
const WARM_UP = 5

function fill(trace: Trace, content: string): void {
  for (let number = 0; number < RECORDS_KEPT; number++) {
    const call = trace.run("session", `call_${number}`, { tool: "read", input: { path: `src/file${number}.ts` } })
    trace.end(call, "hook", { status: "completed", result: { content }, observed: "hook" })
  }
}

function bookkeeping(name: string, content: string) {
  const trace = new Trace()
  new Backlog(trace)
  const rounds = Array.from({ length: ROUNDS }, () => {
    const start = performance.now()
    fill(trace, content)
    return (performance.now() - start) / RECORDS_KEPT
  })
  return { name: `trace: record a call, ${name} result`, ms: median(rounds) }
}

/** The script times itself. Rounds alternate between the two servers, so that load affects both. */
async function innerCalls() {
  const options = { binary: await binary(OPENCODE_VERSIONS[1]), plugins: [join(ROOT, "tests/fixtures/trace/tools")] }
  const code = `const start = Date.now()
    for (let n = 0; n < ${CALLS}; n++) await tools.echo({ v: "a" })
    return (Date.now() - start) / ${CALLS}`
  // As a user runs it: with a Neovim, and without the drive API's reader.
  const traced = await launch({ ...options, env: { [DRIVE_SOCKET]: "" } })
  const stops: (() => Promise<void>)[] = [() => traced.close()]
  try {
    const plain = await launch({ ...options, stet: false })
    stops.push(() => plain.close())
    const neovim = await startNeovim(traced.sandbox)
    stops.unshift(() => neovim.kill())
    await until(() => neovim.lua(`return #require("stet.rpc").links() > 0`))
    const time = async (opencode: typeof plain) =>
      Number((await (await opencode.prompt([{ tool: "execute", input: { code } }])).done)[0])
    const rounds: [number, number][] = []
    for (let round = 0; round < WARM_UP + ROUNDS; round++) rounds.push([await time(plain), await time(traced)])
    rounds.splice(0, WARM_UP)
    return [
      { name: "trace: inner call on OpenCode 2.x, without stet", ms: median(rounds.map(([without]) => without)) },
      { name: "trace: added to that call by stet", ms: median(rounds.map(([without, within]) => within - without)) },
    ]
  } finally {
    for (const stop of stops) await stop()
  }
}

async function inNeovim() {
  const sandbox = new Sandbox()
  const neovim = await startNeovim(sandbox)
  try {
    const trace = new Trace()
    fill(trace, "a line of text\n".repeat(1000))
    const [receive, open] = (await neovim.lua(
      `local batch, rounds = ...
      local trace, receive, open = require("stet.trace"), {}, {}
      for round = 1, rounds do
        local start = vim.uv.hrtime()
        trace.receive(batch, { channel = 1000000 })
        local received = vim.uv.hrtime()
        trace.command()
        receive[round], open[round] = (received - start) / 1e6, (vim.uv.hrtime() - received) / 1e6
        vim.cmd.bwipeout()
      end
      return { receive, open }`,
      new Backlog(trace).take(),
      ROUNDS,
    )) as [number[], number[]]
    return [
      { name: `trace: Neovim stores ${RECORDS_KEPT} large records`, ms: median(receive) },
      { name: "trace: Neovim opens the window on them", ms: median(open) },
    ]
  } finally {
    await neovim.kill()
    sandbox.remove()
  }
}

export async function trace(): Promise<{ name: string; ms: number }[]> {
  const recording = [bookkeeping("1 kB", "x".repeat(1000)), bookkeeping("50 MB", "x".repeat(50_000_000))]
  return [...recording, ...(await innerCalls()), ...(await inNeovim())]
}
