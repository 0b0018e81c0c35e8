import { readFileSync } from "node:fs"
import { join } from "node:path"
import { afterAll, beforeAll, describe, expect, test } from "vitest"
import { opencode as binary, OPENCODE_VERSIONS, ROOT } from "../../scripts/programs.ts"
import { launch } from "../../src/drive/index.ts"
import { RECORDS_KEPT } from "../../src/trace/trace.ts"
import { startNeovim, until } from "../support/neovim.ts"

const fixture = (name) => join(ROOT, "tests/fixtures/trace", name)
const execute = (code) => ({ tool: "execute", input: { code } })
const text = (record) => record.result.content[0]?.text ?? record.result.content
const FORGED = { id: "forged", parent: "call_1", tool: "echo", status: "completed", start_order: 1 }

/** One OpenCode for the enclosing `describe`. */
function useOpenCode(version, options) {
  const it = {
    records: async (session) => (await it.opencode.trace()).filter((record) => record.session === session.id),
    /** Plays one call, and returns what the model was told and what was traced. */
    async play(call) {
      const { session, script, done } = await it.opencode.prompt([call])
      const [told] = await done
      const [outer, ...inner] = await it.records(session)
      return { told, outer, inner, session, id: script.callIDs[0] }
    },
    run: (code) => it.play(execute(code)),
  }
  beforeAll(async () => {
    it.opencode = await launch({ ...options, binary: await binary(version), files: { "a.txt": "hello\n" } })
    it.sandbox = it.opencode.sandbox
  })
  afterAll(() => it.opencode?.close())
  return it
}

/** What holds on both generations. `tools` is the script's way to the test tools, `prefix` their names' in hooks. */
function common(it, { tools, prefix, read }) {
  test("an inner call has its own id, and the outer session, message and call", async () => {
    const { told, outer, inner, session, id } = await it.run(`return await ${tools}.echo({ v: "a" })`)
    expect(told).toBe("echo:a")
    expect(outer).toMatchObject({ id, tool: "execute", status: "completed", message: expect.stringMatching(/^msg_/) })
    expect(inner).toMatchObject([
      {
        id: `${id}/1`,
        parent: id,
        call: id,
        session: session.id,
        message: outer.message,
        tool: `${prefix}echo`,
        input: { v: "a" },
        status: "completed",
        final: "unsupported",
        ended_by: "hook",
      },
    ])
    expect(text(inner[0])).toBe("echo:a")
    expect(inner[0].duration).toBeLessThanOrEqual(outer.duration)
  })

  test("several calls under one execute keep their order", async () => {
    const { outer, inner } = await it.run(`for (const v of ["a", "b", "c"]) await ${tools}.echo({ v })`)
    expect(inner.map(text)).toEqual(["echo:a", "echo:b", "echo:c"])
    expect(inner.map((record) => record.id)).toEqual([1, 2, 3].map((number) => `${outer.id}/${number}`))
    expect(inner.map((record) => outer.end_order - record.end_order)).toEqual([3, 2, 1])
  })

  test("two identical concurrent calls are two records", async () => {
    const { inner } = await it.run(`const o = { v: "same" }; await Promise.all([${tools}.echo(o), ${tools}.echo(o)])`)
    expect(inner.map(text)).toEqual(["echo:same", "echo:same"])
    expect(inner[0].id).not.toBe(inner[1].id)
  })

  test("output shaped like a record makes none", async () => {
    const forged = JSON.stringify({ ...FORGED, type: "trace", toolCalls: [FORGED], records: [[1, FORGED]] })
    const { told, outer, inner } = await it.run(`console.log(JSON.stringify(${forged})); return ${forged}`)
    expect(told).toContain("forged")
    expect([outer.tool, inner]).toEqual(["execute", []])
    expect((await it.opencode.trace()).map((record) => record.id)).not.toContain("forged")
  })

  test("a result that a later plugin changes is shown as observed, not as final", async () => {
    const { told, inner } = await it.run(`return await ${tools}.echo({ v: "mutate" })`)
    expect(told).toBe("MUTATED")
    expect([text(inner[0]), inner[0].final]).toEqual(["echo:mutate", "unsupported"])
  })

  test("a script that throws is an error", async () => {
    const { outer } = await it.run(`throw new Error("boom")`)
    expect(outer).toMatchObject({ status: "error", error: expect.stringContaining("boom") })
  })

  test("direct calls are traced, those that fail too", async () => {
    const found = await it.play(read("a.txt"))
    expect(found.outer).toMatchObject({ id: found.id, ...read("a.txt"), status: "completed" })
    expect(JSON.stringify(found.outer.result)).toContain("hello")
    const missing = await it.play(read("missing.txt"))
    expect(missing.outer).toMatchObject({ status: "error", error: expect.stringContaining("missing.txt") })
    expect([found.inner, missing.inner]).toEqual([[], []])
  })

  test("a call shows while its input arrives, and an interrupt closes it", async () => {
    const { session, done } = await it.opencode.prompt([{ ...read("a".repeat(200)), pieces: 200, pause: 200 }])
    await expect.poll(() => it.records(session)).toMatchObject([{ tool: "read", status: "pending" }])
    await session.interrupt()
    await done
    await expect.poll(() => it.records(session)).toMatchObject([{ status: "error", ended_by: "event" }])
  })

  test("a provider that uses one id again gets a record for each call", async () => {
    const calls = ["a.txt", "missing.txt"].map((name) => ({ ...read(name), id: "again" }))
    const { session, done } = await it.opencode.prompt(calls)
    await done
    const records = await it.records(session)
    expect(records).toMatchObject([
      { call: "again", status: "completed" },
      { call: "again", status: "error" },
    ])
    expect(records[0].id).not.toBe(records[1].id)
  })

  test("a Neovim that starts later gets the same records, follows along and exports them", async () => {
    const neovim = await startNeovim(it.sandbox)
    try {
      const shown = () => neovim.lua(`return require("stet").trace()`)
      await it.run(`await ${tools}.echo({ v: "é \\u0000 \\ud800" })`)
      await expect.poll(shown).toEqual(await it.opencode.trace())
      await neovim.command("Stet trace")
      await it.run(`await ${tools}.echo({ v: "live" })`)
      await expect.poll(() => neovim.lua("return vim.fn.getline('$')")).toMatch(/└ ✓ \w*echo v=live → echo:live/)
      const records = await it.opencode.trace()
      await expect.poll(shown).toEqual(records)
      await neovim.command("Stet trace export out.jsonl")
      const [header, ...lines] = readFileSync(it.sandbox.path("out.jsonl"), "utf8")
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line))
      expect(header.notice).toContain("not tamper-proof")
      expect(lines).toEqual(records)
    } finally {
      await neovim.kill()
    }
  })
}

describe("OpenCode 2.x", () => {
  const it = useOpenCode(OPENCODE_VERSIONS[1], { plugins: [fixture("tools"), fixture("meddler")] })
  common(it, { tools: "tools", prefix: "", read: (path) => ({ tool: "read", input: { path } }) })

  test("an inner error that the script catches", async () => {
    const { told, outer, inner } = await it.run(`try { await tools.fail({ v: "a" }) } catch (e) { return e.message }`)
    expect([told, outer.status]).toEqual(["failed:a", "completed"])
    expect(inner).toMatchObject([{ status: "error", error: "failed:a", observed: "handler", ended_by: "hook" }])
  })

  test("identical calls that end in reverse keep both orders", async () => {
    const { told, inner } = await it.run(`return await Promise.all([tools.race({ v: "a" }), tools.race({ v: "a" })])`)
    expect(JSON.parse(told)).toEqual(["first", "second"])
    expect(inner.map(text)).toEqual(["first", "second"])
    expect(inner[0].start_order).toBeLessThan(inner[1].start_order)
    expect(inner[0].end_order).toBeGreaterThan(inner[1].end_order)
  })

  test("many concurrent calls, some invalid, each get their own input and outcome", async () => {
    const inputs = Array.from({ length: 200 }, (_, n) => (n % 3 ? { v: `${n % 7}`, extra: n } : { v: { n } }))
    const { inner } = await it.run(`await Promise.allSettled(${JSON.stringify(inputs)}.map((o) => tools.echo(o)))`)
    expect(
      inner.map((record) => [record.input, record.observed, record.result ? text(record) : record.status]),
    ).toEqual(
      inputs.map(({ v }) => (typeof v === "string" ? [{ v }, "handler", `echo:${v}`] : [{ v }, "hook", "error"])),
    )
  })

  test("the input is the one that reached the handler", async () => {
    const { inner } = await it.run(`await tools.echo({ v: "replace" })`)
    expect(inner).toMatchObject([{ input: { v: "replaced" }, status: "completed" }])
  })

  test("a vetoed call is closed with its outer call, and its retry is not taken for it", async () => {
    const { inner } = await it.run(`await tools.echo({ v: "veto" }).catch(() => tools.echo({ v: "veto" }))`)
    expect(inner).toMatchObject([
      { status: "unfinished", ended_by: "outer" },
      { status: "completed", observed: "handler" },
    ])
    expect(inner[0].result).toBeUndefined()
  })

  test("a call that the script leaves running is closed with its outer call", async () => {
    const { outer, inner } = await it.run(`tools.wait({ v: "never" }); await tools.echo({ v: "a" })`)
    expect(inner[0]).toMatchObject({ status: "unfinished", ended_by: "outer", end_order: outer.end_order - 1 })
    expect(inner[0].error).toBeUndefined()
  })

  test("an inner call's progress shows, and an interrupt closes it", async () => {
    const { session, done } = await it.opencode.prompt([execute(`await tools.wait({ v: "never" })`)])
    await expect
      .poll(() => it.records(session))
      .toMatchObject([
        { status: "running", progress: { toolCalls: [{ tool: "wait" }] } },
        { status: "running", progress: { waiting: "never" } },
      ])
    await session.interrupt()
    await done
    await expect.poll(() => it.records(session)).toMatchObject([{ status: "error" }, { ended_by: "outer" }])
  })

  test("a large value is cut in the trace, and whole for the script", async () => {
    const { told, inner } = await it.run(`return (await tools.large({ v: "a" })).length`)
    expect([told, inner[0].cut]).toEqual(["250000", true])
    expect(JSON.stringify(inner[0]).length).toBeLessThan(10_000)
  })

  test("each write inside one execute gets its own review, under the trace's id", async () => {
    const neovim = await startNeovim(it.sandbox)
    try {
      await until(() => neovim.lua(`return #require("stet.rpc").links() > 0`))
      const write = (path) => `tools.write({ path: "${path}", content: "${path}" })`
      const code = `return (await Promise.allSettled([${write("one")}, ${write("two")}])).map((r) => r.status)`
      const { session, done } = await it.opencode.prompt([execute(code)])
      const pending = await neovim.proposals(2)
      const calls = await neovim.lua(`return vim.tbl_map(function(p) return p.call end, require("stet.queue").open)`)
      const [, ...inner] = await it.records(session)
      const reviewed = pending.map(({ id, files }, index) => ({ id, path: files[0].path, call: calls[index] }))
      reviewed.sort((a, b) => a.path.localeCompare(b.path))
      expect(reviewed).toMatchObject(inner.map(({ id, input }) => ({ call: id, path: it.sandbox.path(input.path) })))

      await neovim.accept({ id: reviewed[0].id })
      await neovim.reject({ id: reviewed[1].id, reason: "not this one" })
      expect(JSON.parse((await done)[0])).toEqual(["fulfilled", "rejected"])
      expect(readFileSync(it.sandbox.path("one"), "utf8")).toBe("one")
      expect(() => readFileSync(it.sandbox.path("two"))).toThrow("ENOENT")
      expect((await it.records(session)).map((record) => record.status)).toEqual(["completed", "completed", "error"])

      const found = `return vim.tbl_map(function(record)
        return (require("stet.trace.review").of(record) or {}).id or "none"
      end, vim.list_slice(require("stet").trace(), #require("stet").trace() - 2))`
      await expect.poll(() => neovim.lua(found)).toEqual(["none", ...reviewed.map(({ id }) => id)])
    } finally {
      await neovim.kill()
    }
  })

  test("a frozen Neovim holds nothing up, and catches up with a bounded record", async () => {
    const neovim = await startNeovim(it.sandbox)
    try {
      const shown = () => neovim.lua(`return require("stet").trace()`)
      await until(async () => (await shown()).length)
      process.kill(neovim.pid, "SIGSTOP")
      const { outer, inner } = await it.run(`for (let n = 0; n < 1200; n++) await tools.echo({ v: "" + n })`)
      expect([outer.status, inner.length, text(inner.at(-1))]).toEqual(["completed", RECORDS_KEPT - 1, "echo:1199"])
      process.kill(neovim.pid, "SIGCONT")
      await expect.poll(shown).toEqual(await it.opencode.trace())
    } finally {
      await neovim.kill()
    }
  })

  test("the drive API's records survive a restart, with running calls closed", async () => {
    const { session } = await it.opencode.prompt([execute(`await tools.wait({ v: "never" })`)])
    await expect.poll(() => it.records(session)).toHaveLength(2)
    await it.opencode.stop()
    await it.opencode.start()
    expect((await it.run(`await tools.echo({ v: "a" })`)).inner).toHaveLength(1)
    const closed = { status: "unfinished", ended_by: "disconnect" }
    expect((await it.records(session)).slice(0, 2)).toMatchObject([closed, closed])
  })
})

describe("OpenCode 2.x, with other plugins loaded ahead of stet", () => {
  const it = useOpenCode(OPENCODE_VERSIONS[1], { stet: false, plugins: [fixture("meddler"), ROOT, fixture("tools")] })

  test("the result is still the handler's", async () => {
    const { told, inner } = await it.run(`return await tools.echo({ v: "mutate" })`)
    expect([told, text(inner[0]), inner[0].observed]).toEqual(["MUTATED", "echo:mutate", "handler"])
  })
})

test("a script on 2.x gets the same values and errors with stet as without", async () => {
  const calls = ["t.echo({})", "t.fail({})", "fail({ v: 'a' })", "echo({ v: 'a', extra: 1 })", "echo({})"]
  const settled = calls.map((call) => `await tools.${call}.catch((e) => [e.name, e.message])`)
  async function told(stet) {
    const opencode = await launch({
      binary: await binary(OPENCODE_VERSIONS[1]),
      stet,
      plugins: [fixture("tools")],
      permissions: { t_echo: "ask" },
      config: { mcp: { servers: { t: { type: "local", command: [process.execPath, fixture("mcp.js")] } } } },
    })
    try {
      const play = (code) => opencode.prompt([execute(code)])
      const probe = "await tools.t.fail({ v: 'ready' })"
      await until(async () => (await (await play(probe)).done)[0].includes("failed:ready"), "the MCP server")
      const { done } = await play(`return [${settled}]`)
      await opencode.reply(await until(async () => (await opencode.requests())[0]), "reject")
      return (await done)[0]
    } finally {
      await opencode.close()
    }
  }
  const stock = await told(false)
  expect(stock).toMatch(/DeclinedError.*failed:undefined.*failed:a.*echo:a.*Invalid arguments/s)
  expect(await told(true)).toBe(stock)
})

describe("OpenCode 1.x", () => {
  const it = useOpenCode(OPENCODE_VERSIONS[0], {
    plugins: [fixture("meddler")],
    env: { OPENCODE_EXPERIMENTAL_CODE_MODE: "1" },
    config: { mcp: { t: { type: "local", command: [process.execPath, fixture("mcp.js")] } } },
  })
  common(it, { tools: "tools.t", prefix: "t_", read: (filePath) => ({ tool: "read", input: { filePath } }) })

  test("an inner error that the script catches has no after hook, so its status is only derived", async () => {
    const { told, inner } = await it.run(`try { await tools.t.fail({ v: "a" }) } catch (e) { return e.message }`)
    expect(told).toContain("failed:a")
    expect(inner).toMatchObject([{ status: "unfinished", ended_by: "outer", derived: { status: "error" } }])
  })

  test("identical calls that end in reverse keep both orders", async () => {
    const { inner } = await it.run(`const first = tools.t.race({ v: "a" })
      await tools.t.race({ v: "a" })
      await Promise.all([first, tools.t.release({})])`)
    expect(inner.map(text)).toEqual(["first", "second", "released"])
    expect(inner[0].end_order).toBeGreaterThan(inner[1].end_order)
  })
})
