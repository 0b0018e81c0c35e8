// A producer's end of the tool-only connection. A request is kept until it is acknowledged, and sent again after a cut.
import { randomUUID } from "node:crypto"
import { createConnection, type Socket } from "node:net"
import { frame, readFrames } from "./frames.ts"
import { TOOL_LIMITS } from "./limits.ts"
import { parseFromProducer, parseToProducer, type Request, type ToProducer } from "./messages.ts"

const REDIAL_MS = 10

interface Pending {
  request: Request
  resolve(): void
  reject(error: Error): void
}

export interface Listener {
  receive(message: Extract<ToProducer, { op: "welcome" | "call" | "cancel" }>): void
  /** What a hub that knows nothing of this producer must be told first. */
  standing(): Request[]
  failed(error: Error): void
}

export class Connection {
  readonly #id = randomUUID()
  readonly #path: string
  readonly #listener: Listener
  readonly #awayMs: number
  #outbox = new Map<number, Pending>()
  #seq = 0
  #epoch?: string
  #state: "dialling" | "open" | Error = "dialling"
  #socket?: Socket
  #redial?: NodeJS.Timeout
  #deadline?: NodeJS.Timeout

  constructor(path: string, listener: Listener, awayMs: number) {
    this.#path = path
    this.#listener = listener
    this.#awayMs = awayMs
    this.#dial()
  }

  /** Throws, having sent nothing, if the request can't be sent. The promise gives the hub's answer. */
  request(request: Request): Promise<void> {
    if (this.#state instanceof Error) throw this.#state
    if (this.#outbox.size >= TOOL_LIMITS.unacknowledged)
      throw new Error(`${TOOL_LIMITS.unacknowledged} messages are waiting for OpenCode already`)
    // A copy, since a replay must not see what the caller changed since.
    const copy = parseFromProducer(JSON.parse(JSON.stringify({ ...request, seq: this.#seq + 1 })))
    const bytes = frame(copy)
    if (this.#state === "open") this.#socket?.write(bytes)
    return new Promise((resolve, reject) => {
      this.#outbox.set(++this.#seq, { request: copy as Request, resolve, reject })
      this.#watch()
    })
  }

  /** Rejects all that waits, and all that is asked later, with `reason`. */
  close(reason: Error): void {
    if (this.#state instanceof Error) return
    this.#state = reason
    clearTimeout(this.#redial)
    clearTimeout(this.#deadline)
    this.#socket?.destroy()
    for (const { reject } of this.#outbox.values()) reject(reason)
    this.#outbox.clear()
  }

  readonly #fail = (cause: Error): void => {
    if (this.#state instanceof Error) return
    const error = new Error(`The tool connection failed for good: ${cause.message}`, { cause })
    this.close(error)
    this.#listener.failed(error)
  }

  #dial(): void {
    const socket = createConnection(this.#path)
    this.#socket = socket
    // "close" follows every error.
    socket.on("error", () => {})
    socket.on("close", () => {
      if (this.#state instanceof Error) return
      this.#state = "dialling"
      this.#watch()
      this.#redial = setTimeout(() => this.#dial(), REDIAL_MS)
    })
    readFrames(socket, (message) => this.#receive(parseToProducer(message)), this.#fail)
    socket.write(frame({ op: "hello", producer: this.#id }))
    this.#watch()
  }

  /** The deadline runs while anything is expected of the hub. Only an answer renews it; a new connection does not. */
  #watch(answered = false): void {
    const idle = this.#state === "open" && this.#outbox.size === 0
    if (answered || idle) {
      clearTimeout(this.#deadline)
      this.#deadline = undefined
    }
    const late = () => this.#fail(new Error(`stet's plugin did not answer within ${this.#awayMs / 1000} s`))
    if (!idle) this.#deadline ??= setTimeout(late, this.#awayMs)
  }

  #receive(message: ToProducer): void {
    if (this.#state instanceof Error) return
    if (message.op === "fatal") throw new Error(message.message)
    if ((message.op === "welcome") !== (this.#state === "dialling")) throw new Error(`Unexpected ${message.op}`)
    if (message.op === "ping") this.#socket?.write(frame({ op: "pong" }))
    else if (message.op === "ack") this.#acknowledge(message.seq, message.error)
    else {
      if (message.op === "welcome") this.#resume(message.epoch)
      this.#listener.receive(message)
    }
  }

  #acknowledge(seq: number, error?: string): void {
    const pending = this.#outbox.get(seq)
    if (seq > this.#seq) throw new Error(`Request ${seq} was acknowledged, but never sent`)
    if (!pending) return
    this.#outbox.delete(seq)
    this.#watch(true)
    if (error === undefined) pending.resolve()
    else pending.reject(new Error(error))
  }

  #resume(epoch: string): void {
    if (this.#epoch !== undefined && this.#epoch !== epoch) {
      const standing = this.#listener.standing().map((request) => ({ request, resolve() {}, reject: this.#fail }))
      this.#outbox = new Map([...standing, ...this.#outbox.values()].map((pending) => [++this.#seq, pending]))
    }
    this.#epoch = epoch
    this.#state = "open"
    for (const [seq, { request }] of this.#outbox) this.#socket?.write(frame({ ...request, seq }))
    this.#watch()
  }
}
