// A scripted model that speaks Chat Completions on loopback.
import { once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { json } from "node:stream/consumers"
import { setTimeout as sleep } from "node:timers/promises"

export interface ToolCall {
  tool: string
  input: unknown
  /** Defaults to a unique id. */
  id?: string
  /** Streams the input's JSON in this many pieces, `pause` milliseconds apart. */
  pieces?: number
  pause?: number
}

/** One reply of the model: text, a tool call, or several calls in parallel. */
export type Reply = string | ToolCall | ToolCall[]
export type Step = Reply | ((request: ModelRequest) => Reply | Promise<Reply>)

export interface ModelRequest {
  messages: { role: string; content?: unknown; tool_call_id?: string }[]
  tools?: { function: { name: string; description?: string; parameters?: unknown } }[]
}

/** What the model says for one prompt, and what it was sent meanwhile. */
export class Script {
  /** A prompt that contains this text plays the script, also a subagent's prompt. */
  readonly cue: string
  readonly requests: ModelRequest[] = []
  /** The ids of the tool calls made so far, in order. */
  readonly callIDs: string[] = []
  readonly steps: Step[]

  constructor(cue: string, steps: Step[]) {
    this.cue = cue
    this.steps = steps
  }

  /** What the model was told about each call, in call order; undefined where it was told nothing. */
  get results(): (string | undefined)[] {
    const messages = this.requests.at(-1)?.messages ?? []
    return this.callIDs.map((id) => {
      const content = messages.findLast((message) => message.tool_call_id === id)?.content
      return content === undefined || typeof content === "string" ? content : JSON.stringify(content)
    })
  }
}

export class Model {
  readonly #server = createServer((request, response) => {
    json(request)
      .then((body) => this.#answer(body as ModelRequest, response))
      .catch((error: Error) => response.destroy(error))
  })
  readonly #scripts = new Map<string, Script>()
  #scriptCount = 0
  #callCount = 0

  static async start(): Promise<Model> {
    const model = new Model()
    await once(model.#server.listen(0, "127.0.0.1"), "listening")
    return model
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`
  }

  /** Registers replies, one per model request. After the last, the model says "Done." */
  script(steps: Step[], cue = `[script ${++this.#scriptCount}]`): Script {
    const script = new Script(cue, steps)
    this.#scripts.set(cue, script)
    return script
  }

  forget(script: Script): void {
    this.#scripts.delete(script.cue)
  }

  close(): void {
    this.#server.close()
    this.#server.closeAllConnections()
  }

  #cued(request: ModelRequest): Script | undefined {
    const scripts = [...this.#scripts.values()]
    for (const message of request.messages.toReversed()) {
      const text = message.role === "user" ? JSON.stringify(message.content) : ""
      const script = scripts.findLast(({ cue }) => text.includes(cue))
      if (script) return script
    }
    return undefined
  }

  async #answer(request: ModelRequest, response: ServerResponse): Promise<void> {
    // A request without tools asks for the session's title.
    const script = request.tools?.length ? this.#cued(request) : undefined
    const step = script?.steps[script.requests.length] ?? "Done."
    script?.requests.push(request)
    const reply = typeof step === "function" ? await step(request) : step
    const send = (delta: object, finish_reason: string | null = null) => {
      const chunk = { id: "scripted", object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] }
      response.write(`data: ${JSON.stringify(chunk)}\n\n`)
    }
    response.writeHead(200, { "content-type": "text/event-stream" })
    if (typeof reply === "string") send({ role: "assistant", content: reply })
    else {
      for (const [index, call] of [reply].flat().entries()) {
        const id = call.id ?? `call_${++this.#callCount}`
        script?.callIDs.push(id)
        send({ tool_calls: [{ index, id, type: "function", function: { name: call.tool, arguments: "" } }] })
        const input = JSON.stringify(call.input)
        const size = Math.ceil(input.length / (call.pieces ?? 1))
        for (let start = 0; start < input.length; start += size) {
          if (call.pause) await sleep(call.pause)
          send({ tool_calls: [{ index, function: { arguments: input.slice(start, start + size) } }] })
        }
      }
    }
    send({}, typeof reply === "string" ? "stop" : "tool_calls")
    response.end("data: [DONE]\n\n")
  }
}
