import fc from "fast-check"
import { expect, test } from "vitest"
import { FrameReader, frame } from "../../src/tools/frames.ts"
import { Hub } from "../../src/tools/hub.ts"
import { TOOL_LIMITS } from "../../src/tools/limits.ts"
import { parseToProducer } from "../../src/tools/messages.ts"
import { acceptNeovim } from "../../src/tools/neovim.ts"

const RUNS = { seed: 8, numRuns: 500 }
const awkwardKey = fc.constantFrom("__proto__", "constructor", "toJSON", "length", "_isBuffer", "buffer", "type", "")
const value = fc.oneof(fc.jsonValue({ stringUnit: "binary" }), fc.dictionary(awkwardKey, fc.jsonValue()))

test("frames carry any JSON, however the stream is chunked", () => {
  const property = fc.property(fc.array(value), fc.integer({ min: 1, max: 40 }), (messages, size) => {
    const bytes = Buffer.concat(messages.map(frame))
    const reader = new FrameReader()
    const read = []
    for (let start = 0; start < bytes.length; start += size)
      read.push(...reader.read(bytes.subarray(start, start + size)))
    expect(JSON.stringify(read)).toBe(JSON.stringify(messages))
  })
  fc.assert(property, RUNS)
})

test("a damaged frame gives a well-formed message or an error that says why", () => {
  const call = { op: "call", key: "k", id: "i", session: "s", tool: "t", input: { list: [1, 2.5, null] } }
  const damage = fc.array(fc.tuple(fc.nat(frame(call).length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 })
  const property = fc.property(damage, (changes) => {
    const bytes = frame(call)
    for (const [index, byte] of changes) bytes[index] = byte
    let messages = []
    try {
      messages = [...new FrameReader().read(bytes)].map(parseToProducer)
    } catch (error) {
      expect(error.message).toMatch(/^Malformed|over the limit/)
    }
    for (const { key, id, session, tool } of messages)
      expect([key, id, session, tool]).toEqual(Array(4).fill(expect.any(String)))
  })
  fc.assert(property, { ...RUNS, numRuns: 3000 })
})

test("nesting without end is refused", () => {
  const bytes = Buffer.alloc(1_000_004, 0x91)
  bytes.writeUInt32BE(1_000_000)
  expect(() => [...new FrameReader().read(bytes)]).toThrow("Malformed")
})

test("whatever Neovim sends is answered or refused, and the hub goes on serving", async () => {
  const hub = new Hub({ taken: async () => [], publish: async () => {}, control: async () => {} })
  let producers = 0
  const encode = (message) => Buffer.from(JSON.stringify(message)).toString("base64")
  const answerTo = (data) =>
    new Promise((resolve) => {
      const port = acceptNeovim(hub, { send: (message) => message.op === "welcome" || resolve(message) })
      port.receive({ data: encode({ op: "hello", producer: `p${++producers}` }) })
      port.receive({ data })
    })
  const schema = fc.dictionary(fc.constantFrom("type", "properties", "$ref", "items", "enum", "$id", "required"), value)
  const tool = fc.record({ name: fc.constantFrom("a", "", 1), description: fc.constant("d"), inputSchema: schema })
  const request = fc.record({
    op: fc.constantFrom("attach", "control", "drain", "progress", "finish", "fail", "readable", "hello", "toString"),
    seq: fc.constantFrom(1, 1, 1, 0, "1"),
    key: fc.constant("k"),
    tools: fc.oneof(value, fc.array(tool)),
    ...Object.fromEntries(["tool", "update", "result", "message", "paths"].map((field) => [field, value])),
  })
  const data = fc.oneof(request.map(encode), value.map(encode), fc.base64String(), value)
  const property = fc.asyncProperty(data, async (data) => {
    expect(["ack", "fatal"]).toContain((await answerTo(data)).op)
  })
  await fc.assert(property, RUNS)
  expect(await answerTo("A".repeat(2 * TOOL_LIMITS.messageBytes))).toMatchObject({
    message: expect.stringContaining("limit"),
  })
  expect(await answerTo(encode({ op: "drain", seq: 1 }))).toEqual({ type: "tools", op: "ack", seq: 1 })
  hub.close()
})
