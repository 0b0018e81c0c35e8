// The lifecycle over real sockets, with a stand-in for OpenCode and a relay that can cut or corrupt the connection.
import { once } from "node:events"
import { createConnection, createServer } from "node:net"
import fc from "fast-check"
import { afterEach, describe, expect, test } from "vitest"
import { McpServer } from "../../backends/opencode/tools/mcp.ts"
import { secondHost } from "../../backends/opencode/tools/second.ts"
import { Sandbox } from "../../src/drive/sandbox.ts"
import { FrameReader, frame } from "../../src/tools/frames.ts"
import { Hub } from "../../src/tools/hub.ts"
import { TOOL_LIMITS } from "../../src/tools/limits.ts"
import { Producer } from "../../src/tools/producer.ts"
import { listenOnSocket } from "../../src/tools/serve.ts"

const tool = (name, rest = {}) => ({ name, description: "A tool.", ...rest })
const outcome = (promise) => promise.catch((error) => `rejected: ${error.message}`)
const cleanups = []
afterEach(() => {
  for (const cleanup of cleanups.splice(0).reverse()) cleanup()
})

function world({ hubAway = TOOL_LIMITS.awayMs } = {}) {
  const sandbox = new Sandbox()
  const path = sandbox.socket("hub")
  const unloaded = new AbortController()
  const published = []
  const host = {
    taken: async (names) => names.filter((name) => name === "read"),
    publish: async (tools) => void published.push(tools.map(({ name }) => name).join()),
    control: async () => {},
  }
  const hub = new Hub(host, hubAway)
  listenOnSocket(path, unloaded.signal, async () => hub)
  cleanups.push(() => {
    unloaded.abort()
    hub.close()
    sandbox.remove()
  })

  /** `relay.onFrame(message, forward, cut)` decides each message's fate. */
  async function producer({ away, onFrame = (message, forward) => forward(message) } = {}) {
    const relay = { onFrame, refusing: false, connections: 0, cut() {} }
    const server = createServer((near) => {
      relay.connections++
      if (relay.refusing) return near.destroy()
      const far = createConnection(path)
      const cut = () => [near, far].map((socket) => socket.end())
      relay.cut = cut
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        const reader = new FrameReader()
        const forward = (message) => to.write(Buffer.isBuffer(message) ? message : frame(message))
        from.on("error", cut).on("close", cut)
        from.on("data", (chunk) => {
          for (const message of reader.read(chunk)) if (to.writable) relay.onFrame(message, forward, cut)
        })
      }
    })
    const address = sandbox.socket("relay")
    await once(server.listen(address), "listening")
    const tools = new Producer(address, away)
    await tools.start()
    cleanups.push(() => {
      tools.stop(new Error("over"))
      server.close()
    })
    return { tools, relay }
  }

  function invoke(id, name = "a", input = {}) {
    const interrupt = new AbortController()
    const shown = []
    const progress = async (update) => void shown.push(update)
    const result = outcome(hub.invoke({ id, session: "s", tool: name, input, signal: interrupt.signal, progress }))
    return { result, shown, interrupt: () => interrupt.abort() }
  }

  return { hub, host, published, producer, invoke }
}

describe("a connection that is cut", () => {
  /** Plays a whole life, with `faults[n]` done to the nth message on the wire. Returns how many there were. */
  async function play(faults) {
    const { published, producer, invoke } = world()
    let count = 0
    const onFrame = (message, forward, cut) => {
      const fault = faults[count++]
      const repeatable = ["attach", "progress", "finish", "fail", "drain", "ack", "cancel"].includes(message.op)
      if (fault === "halfway") forward(frame(message).subarray(0, 6))
      else if (fault !== "before") forward(message)
      if (fault === "repeat" && repeatable) forward(message)
      if (fault && fault !== "repeat") cut()
    }
    const { tools } = await producer({ onFrame })
    const sets = [[tool("old")], [tool("a"), tool("b")], [tool("read")]]
    const attached = await Promise.all(sets.map((set) => outcome(tools.attach({ tools: set }))))
    expect(attached).toEqual([undefined, undefined, expect.stringContaining("already has")])

    const calls = [invoke("1"), invoke("2", "b"), invoke("3")]
    const taken = await Promise.all([tools.take(), tools.take(), tools.take()])
    expect(taken.map(({ id }) => id)).toEqual(["1", "2", "3"])
    const extra = outcome(tools.take())
    for (const step of [1, 2, 3]) taken[0].progress({ step })
    calls[2].interrupt()
    await Promise.all([taken[0].finish({ text: "one" }), taken[1].fail("two"), tools.settle()])

    expect(await Promise.all(calls.map(({ result }) => result))).toEqual([
      { text: "one" },
      "rejected: two",
      "rejected: The call was interrupted.",
    ])
    expect(calls[0].shown).toEqual([{ step: 1 }, { step: 2 }, { step: 3 }])
    expect(taken.map(({ signal }) => signal.aborted)).toEqual([false, false, true])
    expect(await extra).toBe("rejected: The tools were settled")
    expect(published).toEqual(["old", "a,b", ""])
    for (const cleanup of cleanups.splice(0).reverse()) cleanup()
    return count
  }

  const FAULTS = ["before", "halfway", "after", "repeat"]

  test.each(FAULTS)("at any one message (%s) changes nothing", async (fault) => {
    const messages = await play({})
    expect(messages).toBeGreaterThan(20)
    for (let index = 0; index < messages; index++) await play({ [index]: fault })
  })

  test("again and again changes nothing", async () => {
    const fault = fc.option(fc.constantFrom(...FAULTS), { nil: undefined, freq: 2 })
    const faults = fc.array(fc.oneof(fc.constant(undefined), fault), { minLength: 60, maxLength: 60 })
    await fc.assert(
      fc.asyncProperty(faults, async (plan) => void (await play(plan))),
      { seed: 5, numRuns: 40 },
    )
  })

  test("for long fails the calls and withdraws the set, which the producer restores on its return", async () => {
    const { published, producer, invoke } = world({ hubAway: 300 })
    const { tools, relay } = await producer()
    await tools.attach({ tools: [tool("a")] })
    const { result } = invoke("1")
    const taken = await tools.take()
    relay.refusing = true
    relay.cut()
    expect(await result).toMatch(/serves a did not respond for 0.3 s.*go on without this tool/)
    await expect.poll(() => published).toEqual(["a", ""])
    relay.refusing = false
    await expect.poll(() => published).toEqual(["a", "", "a"])
    expect(taken.signal.aborted).toBe(true)
  })
})

test("a frozen producer's calls fail, and a slow one's do not", async () => {
  const { producer, invoke } = world({ hubAway: 500 })
  let pongs = 0
  const { tools, relay } = await producer({
    onFrame(message, forward) {
      pongs += Number(message.op === "pong")
      forward(message)
    },
  })
  await tools.attach({ tools: [tool("a")] })
  const [slow, frozen] = [invoke("slow"), invoke("frozen")]
  await expect.poll(() => pongs).toBeGreaterThan(15)
  await (await tools.take("slow")).finish({ text: "at last" })
  relay.onFrame = () => {}
  expect([await slow.result, await frozen.result]).toEqual([
    { text: "at last" },
    expect.stringContaining("did not respond"),
  ])
})

describe("a terminal failure", () => {
  const replace = (op, by) => (message, forward) => forward(message.op === op ? by(message) : message)
  test.each([
    ["bytes that are no message", replace("ack", () => Buffer.from([0, 0, 0, 1, 0xc1])), "not MessagePack"],
    ["an oversized message", replace("progress", () => Buffer.from([255, 255, 255, 255])), "over the limit"],
    ["a malformed request", replace("progress", (message) => ({ ...message, update: 1 })), "Malformed progress"],
    ["a second hello", replace("progress", () => ({ op: "hello", producer: "x" })), "hello first, and once"],
    ["an answer to nothing", replace("ack", () => ({ op: "ack", seq: 99 })), "never sent"],
    ["a hub that stays silent", () => {}, "did not answer"],
    [
      "a connection that never holds",
      (message, forward, cut) => (message.seq ? cut() : forward(message)),
      "did not answer",
    ],
  ])("from %s reaches every caller, for good", async (_, onFrame, cause) => {
    const { producer, invoke } = world({ hubAway: 2000 })
    const { tools, relay } = await producer({ away: 1500 })
    await tools.attach({ tools: [tool("a")] })
    const { result } = invoke("1")
    const taken = await tools.take()
    const waiting = outcome(tools.take())
    const healthy = relay.onFrame
    relay.onFrame = onFrame
    const failure = await outcome(taken.progress({}))
    expect(failure).toMatch(new RegExp(`failed for good: .*${cause}`))
    relay.onFrame = healthy
    expect(await result).toContain("rejected: The program that serves a")
    const connections = relay.connections
    await tools.start()
    const later = [taken.finish(), tools.attach({ tools: [] }), tools.take(), tools.control("shell"), tools.settle()]
    expect(new Set(await Promise.all([waiting, ...later.map(outcome)]))).toEqual(new Set([failure]))
    expect(relay.connections).toBe(connections)
  })
})

describe("attach", () => {
  test.each([
    [[tool("a.b")], "a name is"],
    [[tool("x".repeat(60))], "a name is"],
    [[{ name: "b" }], "needs a description"],
    [[null], "must be an object"],
    [[tool("b"), tool("b")], "twice"],
    [[tool("b", { inputSchema: { type: "string" } })], 'needs `type: "object"`'],
    [[tool("b", { inputSchema: { type: "object", properties: { n: { type: "nonsense" } } } })], "/properties/n/type"],
    [[tool("b", { outputSchema: { $ref: "#/$defs/none" } })], "can't resolve"],
    [[tool("b", { outputSchema: { pattern: "(" } })], "Invalid regular expression"],
    [[tool("theirs")], "another producer"],
    [[tool("webfetch")], "is controlled"],
    [[tool("read")], "already has"],
    [Array.from({ length: 257 }, (_, index) => tool(`t${index}`)), "at most 256"],
    ["tools", "Malformed attach"],
  ])("refuses bad set %#, and keeps the last", async (set, cause) => {
    const { published, producer } = world()
    const [{ tools }, { tools: other }] = [await producer(), await producer()]
    await other.attach({ tools: [tool("theirs")] })
    await other.control("webfetch")
    await tools.attach({ tools: [tool("a")] })
    await expect(tools.attach({ tools: set })).rejects.toThrow(cause)
    expect(published).toEqual(["theirs", "theirs,a"])
  })

  test("is rolled back when the host fails", async () => {
    const { host, published, producer, invoke } = world()
    const { tools } = await producer()
    await tools.attach({ tools: [tool("a")] })
    const { publish } = host
    host.publish = (set) => (set[0].name === "b" ? Promise.reject(new Error("no room")) : publish(set))
    await expect(tools.attach({ tools: [tool("b")] })).rejects.toThrow("no room")
    expect(published).toEqual(["a", "a"])
    expect(await invoke("1", "b").result).toContain("no longer available")
  })

  test("checks input against a schema that asks to be asynchronous", async () => {
    const { producer, invoke } = world()
    const inputSchema = { $async: true, type: "object", additionalProperties: false }
    await (await producer()).tools.attach({ tools: [tool("a", { inputSchema })] })
    expect(await invoke("1", "a", { extra: 1 }).result).toContain("must NOT have additional properties: extra")
  })
})

test("of the producers in one seat, the latest is offered", async () => {
  const { hub, published } = world()
  const ports = ["a", "b"].map((name) => {
    const port = hub.accept({ seat: "editor", send() {}, close() {} })
    port.receive({ op: "hello", producer: name })
    port.receive({ op: "attach", seq: 1, tools: [tool("same"), tool(name)] })
    return port
  })
  ports[0].promote()
  ports[0].receive({ op: "bye" })
  await expect.poll(() => published).toEqual(["same,a", "same,b", "same,a", "same,b"])
})

test("the MCP server for 1.x is on loopback, and answers only to its token", async () => {
  const server = new McpServer({ list: () => [] })
  cleanups.push(() => server.close())
  const { url, headers } = await server.listen()
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } }
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })
  const json = { "content-type": "application/json", accept: "application/json, text/event-stream" }
  const status = async (own) => (await fetch(url, { method: "POST", headers: { ...json, ...own }, body })).status
  expect(new URL(url).hostname).toBe("127.0.0.1")
  expect(await status({})).toBe(401)
  expect(await status({ authorization: headers.authorization.replace(/.$/, "!") })).toBe(401)
  expect(await status(headers)).toBe(200)
})

describe("take", () => {
  test("prefers whoever names the call, and gives a cancelled one only to them", async () => {
    const { producer, invoke } = world()
    const { tools } = await producer()
    await tools.attach({ tools: [tool("a")] })
    const cancelled = invoke("cancelled")
    await expect(tools.settle()).rejects.toThrow("cancelled (a)")
    cancelled.interrupt()
    await tools.attach({ tools: [tool("a")] })
    const [any, named] = [tools.take(), tools.take("1")]
    await expect(tools.take("1")).rejects.toThrow("already claimed")
    invoke("1")
    invoke("2")
    expect([(await named).id, (await any).id]).toEqual(["1", "2"])
    expect((await tools.take("cancelled")).signal.aborted).toBe(true)
  })
})

describe("limits", () => {
  test("a message that is too large fails alone", async () => {
    const { producer, invoke } = world()
    const { tools } = await producer()
    await tools.attach({ tools: [tool("a")] })
    const text = "x".repeat(TOOL_LIMITS.messageBytes)
    expect(await invoke("1", "a", { text }).result).toContain("over the limit")
    const { result } = invoke("2")
    const taken = await tools.take()
    await expect(taken.finish({ text })).rejects.toThrow("over the limit")
    await taken.finish({ text: text.slice(200) })
    expect((await result).text.length).toBe(text.length - 200)
  })

  test("bound the calls, the replay and the memory of cancellations", async () => {
    const { producer, invoke } = world()
    const { tools } = await producer()
    await tools.attach({ tools: [tool("a")] })
    for (const round of ["old", "new"]) {
      const calls = Array.from({ length: TOOL_LIMITS.calls }, (_, index) => invoke(`${round}${index}`))
      expect(await invoke("extra").result).toContain("running already")
      for (const { interrupt } of calls) interrupt()
    }
    const forgotten = tools.attach({ tools: [tool("a")] }).then(() => outcome(tools.take("old0")))
    invoke("last")
    const last = await tools.take("last")
    expect((await tools.take("new0")).signal.aborted).toBe(true)
    await last.progress({})
    const updates = Array.from({ length: TOOL_LIMITS.unacknowledged + 1 }, (_, step) => last.progress({ step }))
    await expect(updates.pop()).rejects.toThrow("waiting for OpenCode")
    await Promise.all(updates)
    await last.finish()
    await tools.settle()
    expect(await forgotten).toBe("rejected: The tools were settled")
  })
})

describe("OpenCode 2.x", () => {
  test("that can't reload its tools says so", async () => {
    const context = { app: { version: "2.0.0" }, tool: { transform() {} } }
    const sandbox = new Sandbox()
    const unloaded = new AbortController()
    cleanups.push(
      () => sandbox.remove(),
      () => unloaded.abort(),
    )
    const path = sandbox.socket("hub")
    listenOnSocket(path, unloaded.signal, async () => new Hub(await secondHost(context)))
    const tools = new Producer(path)
    await tools.start()
    await expect(tools.attach({ tools: [] })).rejects.toThrow("OpenCode 2.0.0 can't change its tools")
  })

  test("never sees a transform throw, which would disable reviews", async () => {
    const transforms = []
    const editor = { get() {}, add: () => JSON.parse("broken") }
    const escaped = []
    const reload = async () => escaped.push(await outcome((async () => transforms[0](editor))()))
    const tools = { transform: async (transform) => transforms.push(transform), reload, list: async () => [] }
    const host = await secondHost({ tool: tools, permission: { assert() {} } })
    await expect(host.publish([tool("a")])).rejects.toThrow("broken")
    expect(escaped).toEqual([undefined])
  })
})
