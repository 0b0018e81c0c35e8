// A producer's side of one call: running, then ending or cancelled.
import type { Connection } from "./connection.ts"
import type { CallMessage, JsonObject, Request, ToolResult } from "./messages.ts"

export interface Call<Input = JsonObject> {
  /** The model's id for the call. */
  readonly id: string
  readonly session: string
  readonly tool: string
  /** It matches the tool's input schema. */
  readonly input: Input
  /** Aborts if the call ends any other way than by its own `finish` or `fail`. */
  readonly signal: AbortSignal
  /** Replaces the last update. Need not be awaited. */
  progress(update: JsonObject): Promise<void>
  finish(result?: ToolResult): Promise<void>
  fail(message: string): Promise<void>
}

export class ProducerCall implements Call {
  readonly id: string
  readonly session: string
  readonly tool: string
  readonly input: JsonObject
  /** From `finish` or `fail` on, the hub's answer to it says how the call ended. */
  ending = false
  readonly #key: string
  readonly #connection: Connection
  readonly #cancellation = new AbortController()
  readonly #onEnd: () => void

  constructor(message: CallMessage, connection: Connection, onEnd: () => void) {
    this.id = message.id
    this.session = message.session
    this.tool = message.tool
    this.input = message.input
    this.#key = message.key
    this.#connection = connection
    this.#onEnd = onEnd
  }

  get signal(): AbortSignal {
    return this.#cancellation.signal
  }

  readonly progress = (update: JsonObject): Promise<void> => {
    const sent = (async () => {
      this.#checkRunning()
      await this.#connection.request({ op: "progress", key: this.#key, update })
    })()
    sent.catch(() => {})
    return sent
  }

  readonly finish = (result: ToolResult = {}): Promise<void> => this.#end({ op: "finish", key: this.#key, result })

  readonly fail = (message: string): Promise<void> => this.#end({ op: "fail", key: this.#key, message })

  cancel(reason: Error): void {
    this.#onEnd()
    this.#cancellation.abort(reason)
  }

  #checkRunning(): void {
    this.signal.throwIfAborted()
    if (this.ending) throw new Error(`Call ${this.id} was already finished or failed`)
  }

  async #end(request: Request): Promise<void> {
    this.#checkRunning()
    // A request that can't be sent throws here, and leaves the call running.
    const answer = this.#connection.request(request)
    this.ending = true
    await answer.then(this.#onEnd, (error: Error) => {
      this.cancel(error)
      throw error
    })
  }
}
