// A TypeScript producer: stopped, running, or failed for good. It connects when it is first asked for something.
import { type Call, ProducerCall } from "./call.ts"
import { Connection, type Listener } from "./connection.ts"
import { Inbox } from "./inbox.ts"
import { TOOL_LIMITS } from "./limits.ts"
import { type Controllable, isControllable, type JsonObject, type Request, type ToolDefinition } from "./messages.ts"

export interface Calls {
  /** Claims the call with this id, or else the next one, before or after it arrives. */
  take<Input = JsonObject>(callID?: string): Promise<Call<Input>>
}

export interface Tools extends Calls {
  /** Replaces the whole set. Resolves once the model's next request would be offered it. */
  attach(set: { tools: ToolDefinition[] }): Promise<void>
  /** Takes over a built-in for good, and gives its calls. */
  control(tool: Controllable): Promise<Calls>
  /** Clears the set, after all that was sent before. Rejects if a call is unresolved. */
  settle(): Promise<void>
}

export class Producer implements Tools {
  readonly #path: string
  readonly #awayMs: number
  readonly #calls = new Map<string, ProducerCall>()
  readonly #controlled = new Set<Controllable>()
  #acknowledged: ToolDefinition[] = []
  #inbox = new Inbox()
  #connection?: Connection
  #stopped?: Error = new Error("OpenCode is not running")
  #failure?: Error

  constructor(path: string, awayMs = TOOL_LIMITS.awayMs) {
    this.#path = path
    this.#awayMs = awayMs
  }

  /** Resolves once the OpenCode that has just started has the set and the controls of the last. */
  async start(): Promise<void> {
    if (this.#failure) return
    this.#stopped = undefined
    await Promise.all(this.#listener.standing().map((request) => this.#request(request)))
  }

  stop(reason: Error): void {
    this.#stopped = reason
    this.#connection?.close(reason)
    this.#connection = undefined
    this.#inbox.release(reason)
    this.#inbox = new Inbox()
    for (const call of this.#calls.values()) call.cancel(reason)
  }

  fail(error: Error): void {
    this.#failure ??= error
    this.stop(error)
  }

  async attach({ tools }: { tools: ToolDefinition[] }): Promise<void> {
    const request = JSON.parse(JSON.stringify({ op: "attach", tools }))
    await this.#request(request)
    this.#acknowledged = request.tools
  }

  async control(tool: Controllable): Promise<Calls> {
    await this.#request({ op: "control", tool })
    this.#controlled.add(tool)
    return { take: (id) => this.#take(id, (call) => call.tool === tool) }
  }

  take<Input>(id?: string): Promise<Call<Input>> {
    return this.#take(id, (call) => id !== undefined || !isControllable(call.tool))
  }

  async settle(): Promise<void> {
    const cleared = this.attach({ tools: [] })
    await Promise.all([cleared, this.#request({ op: "drain" })]).finally(() =>
      this.#inbox.release(new Error("The tools were settled")),
    )
  }

  async #take<Input>(id: string | undefined, accepts: (call: Call) => boolean): Promise<Call<Input>> {
    this.#checkRunning()
    return (await this.#inbox.take({ id, accepts })) as Call<Input>
  }

  #checkRunning(): void {
    const reason = this.#failure ?? this.#stopped
    if (reason) throw reason
  }

  async #request(request: Request): Promise<void> {
    this.#checkRunning()
    this.#connection ??= new Connection(this.#path, this.#listener, this.#awayMs)
    await this.#connection.request(request)
  }

  readonly #listener: Listener = {
    failed: (error) => this.fail(error),
    standing: () => [
      ...[...this.#controlled].map((tool) => ({ op: "control" as const, tool })),
      ...(this.#acknowledged.length > 0 ? [{ op: "attach" as const, tools: this.#acknowledged }] : []),
    ],
    receive: (message) => {
      if (message.op === "cancel") this.#calls.get(message.key)?.cancel(new Error(message.reason))
      else if (message.op === "welcome") {
        const running = new Set(message.running)
        for (const [key, call] of this.#calls)
          if (!running.has(key) && !call.ending) call.cancel(new Error("The call ended while the connection was down."))
      } else if (this.#connection && !this.#calls.has(message.key)) {
        const call = new ProducerCall(message, this.#connection, () => this.#calls.delete(message.key))
        this.#calls.set(message.key, call)
        this.#inbox.add(call)
      }
    },
  }
}
