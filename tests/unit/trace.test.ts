import { EventEmitter } from "node:events"
import fc from "fast-check"
import { afterEach, describe, expect, test, vi } from "vitest"
import { traceSecond } from "../../backends/opencode/trace/second.ts"
import { Backlog } from "../../src/trace/backlog.ts"
import { CUT, cut } from "../../src/trace/cut.ts"
import { feed } from "../../src/trace/feed.ts"
import { RECORDS_KEPT, Trace } from "../../src/trace/trace.ts"

function finish(trace, count, result = "ok") {
  for (let number = 0; number < count; number++)
    trace.end(trace.run("s", `call_${number}`, { tool: "read" }), "hook", { status: "completed", result })
}

describe("cutting", () => {
  test("keeps a small value whole, as a copy", () => {
    const value = JSON.parse(`{"a":[1,null,"é"],"__proto__":{"b":true}}`)
    const copy = cut(value)
    expect([JSON.stringify(copy.value), copy.whole]).toEqual([JSON.stringify(value), true])
    expect(copy.value.a).not.toBe(value.a)
  })

  test("leaves room for what follows a large string", () => {
    const { value, whole } = cut({ content: "x".repeat(1e6), path: "a.txt" })
    expect([value.path, whole]).toEqual(["a.txt", false])
    expect(value.content).toBe(`${"x".repeat(4096)}…[995904 more characters]`)
  })

  test("does not read the items that it leaves out", () => {
    let reads = 0
    const items = new Proxy(Array(1e6).fill(0), {
      get(target, key) {
        if (key !== "length") reads++
        return target[key]
      },
    })
    expect(cut(items).value.at(-1)).toBe("…[999901 more items]")
    expect(reads).toBeLessThan(CUT.values)
  })

  test("takes cycles, bytes and getters that throw", () => {
    const cycle = {}
    cycle.self = cycle
    expect(JSON.stringify(cut(cycle).value)).toContain("nested too deep")
    expect(cut({ data: Buffer.alloc(9) }).value).toEqual({ data: "…[9 bytes]" })
    const hostile = Object.defineProperty({}, "a", { enumerable: true, get: () => JSON.parse("") })
    expect(cut(hostile)).toEqual({ value: "…[unreadable]", whole: false })
  })

  test("gives bounded JSON with no half characters, whatever it is given", () => {
    const long = fc.constantFrom(`a${"😀".repeat(9000)}`, "\ud800", "b".repeat(50_000))
    const anything = fc.anything({ key: long, values: [long, fc.bigInt(), fc.date()], withTypedArray: true })
    fc.assert(
      fc.property(fc.array(anything, { maxLength: 60 }), (value) => {
        const json = JSON.stringify(cut(value).value)
        expect(json.length).toBeLessThan(40_000)
        expect(json).not.toMatch(/\\ud[89a-f]/)
      }),
      { seed: 1 },
    )
  })
})

describe("the record", () => {
  test("drops finished calls before a running one", () => {
    const trace = new Trace()
    const slow = trace.run("s", "slow", { tool: "shell" })
    finish(trace, 2 * RECORDS_KEPT)
    expect(trace.records()).toHaveLength(RECORDS_KEPT)
    expect(trace.records()[0]).toBe(slow.record)
  })

  test("stays bounded, and keeps the outer call, when nothing ends", () => {
    const trace = new Trace()
    const outer = trace.run("s", "outer", { tool: "execute" })
    for (let number = 0; number < 2 * RECORDS_KEPT; number++) trace.runInner(outer, { tool: "read" })
    trace.end(outer, "hook", { status: "completed" })
    const statuses = trace.records().map((record) => record.status)
    expect(statuses).toEqual(["completed", ...Array(RECORDS_KEPT - 1).fill("unfinished")])
  })

  test("reaches a reader exactly, however seldom it reads", () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(700), fc.nat(100_000)), { maxLength: 6 }), (steps) => {
        const trace = new Trace()
        const backlog = new Backlog(trace)
        const copy = new Map()
        for (const [calls, room] of [...steps, [0, Infinity]]) {
          finish(trace, calls)
          expect(backlog.size).toBeLessThanOrEqual(2 * RECORDS_KEPT)
          const { records, dropped } = backlog.take(room)
          for (const order of dropped) copy.delete(order)
          for (const [order, json] of records) copy.set(order, JSON.parse(json))
        }
        expect([...copy.values()]).toEqual(trace.records())
      }),
      { seed: 1, numRuns: 25 },
    )
  })
})

describe("feeding Neovim", () => {
  afterEach(() => vi.useRealTimers())

  test("sends nothing on a call's path, and one small batch for each answer", () => {
    vi.useFakeTimers()
    const sent = []
    const link = Object.assign(new EventEmitter(), { send: (batch) => sent.push(batch) })
    const trace = new Trace()
    feed(trace, Object.assign(new EventEmitter(), { current: link }))
    finish(trace, 100, "x".repeat(4000))
    expect(sent).toEqual([])
    vi.runAllTimers()
    finish(trace, 100, "x".repeat(4000))
    vi.runAllTimers()
    expect(sent).toHaveLength(1)
    for (let answers = 0; answers < sent.length; answers++) {
      link.emit("message", { type: "trace" })
      vi.runAllTimers()
    }
    expect(sent.flatMap((batch) => batch.records)).toHaveLength(200)
    expect(Math.max(...sent.map((batch) => JSON.stringify(batch).length))).toBeLessThan(40_000)
  })
})

// OpenCode 2.2.5 declares this event but never publishes it.
test("input shows piece by piece where the host reports it", async () => {
  const data = { sessionID: "s", assistantMessageID: "m", id: "call" }
  async function* subscribe() {
    yield { type: "session.tool.input.started", data: { ...data, name: "read" } }
    for (const delta of [`{"pa`, `th":`]) yield { type: "session.tool.input.delta", data: { ...data, delta } }
  }
  const register = async () => ({})
  const context = { tool: { hook: register, transform: register }, session: { hook: register }, event: { subscribe } }
  const trace = new Trace()
  await traceSecond(trace, context, new AbortController().signal)
  await expect.poll(() => trace.records()).toMatchObject([{ tool: "read", status: "pending", input: `{"path":` }])
})
