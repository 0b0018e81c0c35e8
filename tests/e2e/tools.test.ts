import { existsSync, readdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest"
import { opencode as binary, OPENCODE_VERSIONS } from "../../scripts/programs.ts"
import { launch, type OpenCode, type Tools } from "../../src/drive/index.ts"

const echo = {
  name: "echo",
  description: "Repeats a word.",
  inputSchema: {
    type: "object",
    properties: { word: { type: "string" }, times: { type: "integer" } },
    required: ["word"],
  },
}
const count = {
  name: "count",
  description: "Counts.",
  outputSchema: { type: "object", properties: { total: { type: "number" } }, required: ["total"] },
}

describe.each(OPENCODE_VERSIONS)("tools from TypeScript on OpenCode %s", (version) => {
  let opencode: OpenCode
  let tools: Tools
  const call = (name, input, id) => ({ ...opencode.calls.attached(name, input), id })

  async function offered() {
    const turn = await opencode.prompt([])
    await turn.done
    const names = turn.script.requests[0].tools.map((tool) => tool.function.name)
    return ["echo", "count"].filter((name) => names.includes(call(name).tool))
  }

  const history = async (session) =>
    JSON.stringify(await opencode.api("GET", `${opencode.generation === 1 ? "" : "/api"}/session/${session}/message`))

  /** Collects OpenCode's event stream as text. */
  async function listen() {
    const stop = new AbortController()
    const headers = { authorization: `Basic ${btoa(`opencode:${opencode.env.OPENCODE_SERVER_PASSWORD}`)}` }
    const url = `${opencode.url}${opencode.generation === 1 ? "" : "/api"}/event`
    const { body } = await fetch(url, { headers, signal: stop.signal })
    const events = { text: "", [Symbol.dispose]: () => stop.abort() }
    const write = (chunk) => {
      events.text += chunk
    }
    body
      .pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write }))
      .catch(() => {})
    return events
  }

  beforeAll(async () => {
    const permissions = { guarded: "ask", stet_guarded: "ask" }
    opencode = await launch({ binary: await binary(version), permissions })
    tools = opencode.tools
  })
  afterEach(() => tools.settle())
  afterAll(() => opencode?.close())

  test("a call has its input and ids, shows progress in order, and tells the model its result", async () => {
    await tools.attach({ tools: [echo] })
    using events = await listen()
    const early = tools.take("first")
    const turn = await opencode.prompt([{ ...call("echo", { word: "héllo" }, "first"), pieces: 5, pause: 5 }])
    const taken = await early
    expect(taken).toMatchObject({ id: "first", session: turn.session.id, tool: "echo" })
    expect(taken.input).toEqual({ word: "héllo" })
    for (const stage of [1, 2, 3]) taken.progress({ stage, nothing: undefined })
    await taken.finish({ text: "héllo héllo" })
    expect(await turn.done).toEqual(["héllo héllo"])
    const stages = () => [...new Set([...events.text.matchAll(/"stage":(\d)/g)].map((match) => match[1]))]
    await expect.poll(stages).toEqual(["1", "2", "3"])
    await expect(taken.fail("again")).rejects.toThrow("already finished")
    await expect(tools.take("first")).rejects.toThrow("already claimed")
    expect(await history(turn.session.id)).toContain("héllo héllo")
    expect(await history(turn.session.id)).not.toContain("ticket")
    expect(JSON.stringify(turn.script.requests)).not.toContain("stet:ticket")
    const record = (await opencode.trace()).find(({ id }) => id === "first")
    expect(record.input).toEqual({ word: "héllo" })
  })

  test("identical calls in parallel keep their own ids, and may end in any order", async () => {
    await tools.attach({ tools: [echo] })
    const turn = await opencode.prompt([["a", "b", "c"].map((id) => call("echo", { word: "same" }, id))])
    await (await tools.take("c")).finish({ structured: { from: "c" } })
    await (await tools.take("b")).fail("b went wrong")
    await (await tools.take("a")).finish()
    expect(await turn.done).toEqual(["Done.", expect.stringContaining("b went wrong"), '{"from":"c"}'])
  })

  test("bad input never reaches the producer, and bad output never reaches the model", async () => {
    await tools.attach({ tools: [echo, count] })
    const turn = await opencode.prompt([call("echo", { word: 7 }), call("count"), call("count")])
    const wrong = await tools.take()
    expect(wrong.tool).toBe("count")
    await expect(wrong.finish({ structured: { total: "many" } })).rejects.toThrow("output/total must be number")
    await (await tools.take()).finish({ structured: { total: 3 } })
    expect(await turn.done).toEqual([
      expect.stringMatching(/word.*string|string.*word/is),
      expect.stringContaining("invalid result"),
      '{"total":3}',
    ])
  })

  test("sets replace each other in order, and a refused one changes nothing", async () => {
    await Promise.all([[echo], [echo, count], [], [count]].map((set) => tools.attach({ tools: set })))
    expect(await offered()).toEqual(["count"])
    for (const name of ["read", "shell", "execute", "bad name"])
      await expect(tools.attach({ tools: [echo, { ...echo, name }] })).rejects.toThrow(`Tool "${name}"`)
    expect(await offered()).toEqual(["count"])
    await tools.settle()
    expect(await offered()).toEqual([])
  })

  test("a new set reaches the model within the turn, while a call of the old one finishes", async () => {
    await tools.attach({ tools: [echo] })
    const turn = await opencode.prompt([call("echo", { word: "old" }), call("count")])
    const old = await tools.take()
    await tools.attach({ tools: [count] })
    await old.finish({ text: "still mine" })
    await (await tools.take()).finish({ structured: { total: 1 } })
    expect(await turn.done).toEqual(["still mine", '{"total":1}'])
  })

  test("an interrupt cancels the call", async () => {
    await tools.attach({ tools: [echo] })
    const turn = await opencode.prompt([call("echo", { word: "x" })])
    const taken = await tools.take()
    await taken.progress({ stage: 1 })
    await expect(tools.settle()).rejects.toThrow(`Unresolved calls: ${taken.id} (echo)`)
    await turn.session.interrupt()
    await expect.poll(() => taken.signal.aborted).toBe(true)
    await expect(taken.finish({ text: "late" })).rejects.toThrow("interrupted")
    await turn.done
    await expect.poll(() => history(turn.session.id)).not.toContain('"running"')
  })

  test("progress that races an interrupt does not bring the call back to life", async () => {
    await tools.attach({ tools: [echo] })
    for (let round = 0; round < 8; round++) {
      const turn = await opencode.prompt([call("echo", { word: "x" })])
      const taken = await tools.take()
      await Promise.all(Array.from({ length: 200 }, (_, stage) => taken.progress({ stage })))
      await turn.session.interrupt()
      await turn.done
      await expect.poll(() => taken.signal.aborted).toBe(true)
      await expect.poll(() => history(turn.session.id)).not.toContain('"running"')
    }
  })

  test("an ask rule on the tool's name is followed", async () => {
    await tools.attach({ tools: [{ name: "guarded", description: "Needs a yes." }] })
    const turn = await opencode.prompt([call("guarded", {}, "refused"), call("guarded", {}, "allowed")])
    const next = tools.take()
    for (const answer of ["reject", "once"]) {
      await expect.poll(() => opencode.requests()).toHaveLength(1)
      await opencode.reply((await opencode.requests())[0], answer, answer === "reject" ? "not now" : undefined)
    }
    expect((await next).id).toBe("allowed")
    await (await next).finish({ text: "ran" })
    expect(await turn.done).toEqual([expect.stringContaining("not now"), "ran"])
  })

  test.runIf(version.startsWith("2."))("identical calls inside Code Mode have ids of their own", async () => {
    await tools.attach({ tools: [{ ...count, codemode: true }] })
    const code = "const [a, b] = await Promise.all([tools.count({}), tools.count({})]); return a.total + b.total"
    const turn = await opencode.prompt([{ tool: "execute", input: { code } }])
    const calls = [await tools.take(), await tools.take()]
    for (const inner of calls) await inner.finish({ structured: { total: 21 } })
    expect(await turn.done).toEqual([expect.stringContaining("42")])
    expect(calls[0].id).not.toBe(calls[1].id)
  })

  test("the connection is closed to other users", () => {
    const { root } = opencode.sandbox
    const socket = readdirSync(root).find((name) => name.startsWith("tools-"))
    expect([root, join(root, socket)].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0])
  })

  test("controlled built-ins go to the producer, apart from the set", async () => {
    await tools.attach({ tools: [echo] })
    const shell = await tools.control("shell")
    const others = await Promise.all([tools.control("webfetch"), tools.control("websearch")])
    expect(await offered()).toEqual(["echo"])
    await expect(tools.attach({ tools: [{ ...echo, name: "shell" }] })).rejects.toThrow("is controlled")
    await tools.settle()
    const dynamic = tools.take().catch((error) => error.message)
    const turn = await opencode.prompt([
      opencode.calls.shell("touch ran"),
      { tool: "webfetch", input: { url: opencode.model.url, format: "text" } },
      { tool: "websearch", input: { query: "stet" } },
    ])
    for (const [calls, field] of [
      [shell, "command"],
      [others[0], "url"],
      [others[1], "query"],
    ]) {
      const taken = await calls.take()
      await taken.progress({ output: "…" })
      await taken.finish({ text: `${taken.tool} ${taken.input[field]}` })
    }
    expect(await turn.done).toEqual(["shell touch ran", `webfetch ${opencode.model.url}`, "websearch stet"])
    expect(existsSync(opencode.sandbox.path("ran"))).toBe(false)
    await tools.settle()
    expect(await dynamic).toBe("The tools were settled")
  })

  test("stopping releases all that waits, and a relaunch gets the set and the controls again", async () => {
    await tools.attach({ tools: [echo] })
    const shell = await tools.control("shell")
    await opencode.prompt([call("echo", { word: "x" })])
    const running = await tools.take()
    const waiting = tools.take().catch((error) => error.message)
    await opencode.stop()
    expect(await waiting).toBe("OpenCode has stopped")
    expect(running.signal.aborted).toBe(true)
    await expect(tools.attach({ tools: [] })).rejects.toThrow("OpenCode has stopped")

    await opencode.start()
    const turn = await opencode.prompt([call("echo", { word: "again" }, "again"), opencode.calls.shell("touch ran")])
    await (await tools.take("again")).finish({ text: "back" })
    await (await shell.take()).fail("no shell")
    expect(await turn.done).toEqual(["back", expect.stringContaining("no shell")])
  })
})

test("inside Code Mode on 1.x, a call has its own id and gives the script its structured result", async () => {
  const env = { OPENCODE_EXPERIMENTAL_CODE_MODE: "1" }
  const opencode = await launch({ binary: await binary(OPENCODE_VERSIONS[0]), env })
  onTestFinished(() => opencode.close())
  await opencode.tools.attach({ tools: [count] })
  const code = "return (await tools.stet.count({})).total * 2"
  const turn = await opencode.prompt([{ tool: "execute", input: { code }, id: "outer" }])
  await (await opencode.tools.take("outer/1")).finish({ structured: { total: 21 } })
  expect(await turn.done).toEqual([expect.stringContaining("42")])
})
