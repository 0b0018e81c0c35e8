// A tool call's round trip: through stet alone, and on the real OpenCode next to a plugin tool that does nothing.
import { once } from "node:events"
import { join } from "node:path"
import { opencode as binary, OPENCODE_VERSIONS, ROOT } from "../scripts/programs.ts"
import { launch, Sandbox, type Tools } from "../src/drive/index.ts"
import { Link } from "../src/link.ts"
import { Hub } from "../src/tools/hub.ts"
import { acceptNeovim } from "../src/tools/neovim.ts"
import { Producer } from "../src/tools/producer.ts"
import { listenOnSocket } from "../src/tools/serve.ts"
import { startNeovim, until } from "../tests/support/neovim.ts"
import { median } from "./stage.ts"

type Neovim = Awaited<ReturnType<typeof startNeovim>>

/** Serves "script" from TypeScript and "lua" from Neovim, until the producer stops. */
async function serve(tools: Tools, neovim: Neovim): Promise<void> {
  await tools.attach({ tools: [{ name: "script", description: "Repeats its input." }] })
  const answer = async () => {
    for (;;) {
      const call = await tools.take()
      await call.finish({ structured: call.input })
    }
  }
  answer().catch(() => {})
  await neovim.lua(`
    vim.api.nvim_create_autocmd("User", { pattern = "StetTools", command = "let g:attached = 1" })
    local function run(call) call:finish({ structured = call.input }) end
    require("stet.tools").attach({ tools = { { name = "lua", description = "Repeats its input.", run = run } } })`)
  await until(() => neovim.lua("return vim.g.attached"))
}

async function alone() {
  const sandbox = new Sandbox()
  const neovim = await startNeovim(sandbox)
  const hub = new Hub({ taken: async () => [], publish: async () => {}, control: async () => {} })
  const done = new AbortController()
  const path = sandbox.socket("tools")
  const producer = new Producer(path)
  try {
    listenOnSocket(path, done.signal, async () => hub)
    const link = new Link(neovim.socket, { agent: "opencode", directory: sandbox.project })
    const port = acceptNeovim(hub, link)
    link.on("message", (message) => message.type === "tools" && port.receive(message))
    await Promise.all([once(link, "ready"), producer.start()])
    await serve(producer, neovim)
    const rows = []
    for (const [size, bytes, runs] of [
      ["100 B", 100, 2000],
      ["100 kB", 1e5, 100],
      ["1 MB", 1e6, 21],
    ] as const) {
      for (const tool of ["script", "lua"]) {
        const call = { id: "1", session: "1", tool, input: { text: "x".repeat(bytes) }, signal: done.signal }
        const times = []
        for (let run = 0; run < runs; run++) {
          const start = performance.now()
          await hub.invoke(call as Parameters<typeof hub.invoke>[0])
          times.push(performance.now() - start)
        }
        rows.push({ name: `tools: stet alone, ${tool} tool, ${size} each way`, ms: median(times) })
      }
    }
    return rows
  } finally {
    producer.stop(new Error("done"))
    done.abort()
    hub.close()
    await neovim.kill()
    sandbox.remove()
  }
}

/** The tools take turns, so that load affects all of them. */
async function onOpenCode(version: string) {
  const opencode = await launch({ binary: await binary(version), plugins: [join(ROOT, "tests/fixtures/tools/timer")] })
  const neovim = await startNeovim(opencode.sandbox)
  try {
    await serve(opencode.tools, neovim)
    const calls = [{ tool: "stock", input: {} }, opencode.calls.attached("script"), opencode.calls.attached("lua")]
    const rounds: number[][] = []
    for (let round = 0; round < 40; round++) rounds.push((await (await opencode.prompt(calls)).done).map(Number))
    return ["OpenCode's own plugin tool", "script tool", "lua tool"].map((name, index) => ({
      name: `tools: hook to hook on ${version}, ${name}`,
      ms: median(rounds.slice(9).map((round) => round[index] ?? Number.NaN)),
    }))
  } finally {
    await neovim.kill()
    await opencode.close()
  }
}

export async function tools(): Promise<{ name: string; ms: number }[]> {
  const rows = await alone()
  for (const version of OPENCODE_VERSIONS) rows.push(...(await onOpenCode(version)))
  return rows
}
