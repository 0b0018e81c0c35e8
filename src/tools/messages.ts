// What a producer and the hub say to each other, on either connection.

export type JsonObject = Record<string, unknown>

export interface ToolDefinition {
  name: string
  description: string
  /** A JSON Schema whose `type` is "object". Default: any object. */
  inputSchema?: JsonObject
  /** A JSON Schema that the result's `structured` must match. */
  outputSchema?: JsonObject
  /** On 2.x, offers the tool inside Code Mode and not directly. */
  codemode?: boolean
}

/** The model reads `text` or, without it, `structured` as JSON. */
export interface ToolResult {
  text?: string
  structured?: unknown
}

/** The built-ins that a producer can take over, each with the input field that it can't do without. */
export const CONTROLLABLE = { shell: "command", webfetch: "url", websearch: "query" } as const
export type Controllable = keyof typeof CONTROLLABLE
export const isControllable = (name: unknown): boolean => typeof name === "string" && Object.hasOwn(CONTROLLABLE, name)

/** Numbered by the producer. The hub carries each out once and in order, and answers it with an "ack". */
export type Request =
  | { op: "attach"; tools: ToolDefinition[] }
  | { op: "control"; tool: Controllable }
  /** Refused while a call is running. */
  | { op: "drain" }
  | { op: "progress"; key: string; update: JsonObject }
  | { op: "finish"; key: string; result: ToolResult }
  | { op: "fail"; key: string; message: string }
  | { op: "readable"; key: string; paths: string[] }

export type FromProducer =
  { op: "hello"; producer: string } | { op: "pong" } | { op: "bye" } | (Request & { seq: number })

export interface CallMessage {
  op: "call"
  /** Unique, which a model's call id is not. */
  key: string
  id: string
  session: string
  tool: string
  input: JsonObject
}

export interface Answer {
  error?: string
  /** For "readable". */
  paths?: string[]
}

export type ToProducer =
  /** A new `epoch` means that the hub knows nothing of this producer. The calls in `running` are replayed next. */
  | { op: "welcome"; epoch: string; running: string[] }
  | CallMessage
  | { op: "cancel"; key: string; reason: string }
  | ({ op: "ack"; seq: number } & Answer)
  | { op: "ping" }
  | { op: "fatal"; message: string }

type Test = (value: unknown) => boolean
type Shapes<Message extends { op: string }> = Record<Message["op"], Record<string, Test>>

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value)
const text: Test = (value) => typeof value === "string"
const texts: Test = (value) => Array.isArray(value) && value.every(text)
const seq: Test = (value) => Number.isSafeInteger(value) && Number(value) > 0
const optional = (test: Test) => (value: unknown) => value === undefined || test(value)

const FROM_PRODUCER: Shapes<FromProducer> = {
  hello: { producer: text },
  pong: {},
  bye: {},
  attach: { seq, tools: Array.isArray },
  control: { seq, tool: isControllable },
  drain: { seq },
  progress: { seq, key: text, update: isObject },
  finish: { seq, key: text, result: (value) => isObject(value) && optional(text)(value.text) },
  fail: { seq, key: text, message: text },
  readable: { seq, key: text, paths: texts },
}

const TO_PRODUCER: Shapes<ToProducer> = {
  welcome: { epoch: text, running: texts },
  call: { key: text, id: text, session: text, tool: text, input: isObject },
  cancel: { key: text, reason: text },
  ack: { seq, error: optional(text), paths: optional(texts) },
  ping: {},
  fatal: { message: text },
}

function parser<Message extends { op: string }>(shapes: Shapes<Message>) {
  return (value: unknown): Message => {
    if (!isObject(value) || typeof value.op !== "string" || !Object.hasOwn(shapes, value.op))
      throw new Error("Malformed message: it has no known `op`")
    for (const [field, test] of Object.entries(shapes[value.op as Message["op"]]))
      if (!test(value[field])) throw new Error(`Malformed ${value.op}: \`${field}\` is missing or invalid`)
    return value as Message
  }
}

export const parseFromProducer = parser<FromProducer>(FROM_PRODUCER)
export const parseToProducer = parser<ToProducer>(TO_PRODUCER)
