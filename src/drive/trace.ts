// Reads the trace of a driven OpenCode: the same records that Neovim gets, over a socket of its own.
import { createServer, type Socket } from "node:net"
import { createInterface } from "node:readline"
import { DRIVE_SOCKET } from "../trace/feed.ts"
import type { Batch } from "../trace/link.ts"
import { isOpen, type TraceRecord } from "../trace/record.ts"
import type { Sandbox } from "./sandbox.ts"

export type { TraceRecord }

/** Keeps the records close to current, for when OpenCode is killed. */
const POLL_MS = 100

/** The records of one loaded plugin. They outlast it. */
class Mirror {
  readonly socket: Socket
  readonly records = new Map<number, TraceRecord>()
  readonly #waiting: (() => void)[] = []

  constructor(socket: Socket) {
    this.socket = socket
    const poll = setInterval(() => this.#waiting.length || this.refresh(), POLL_MS).unref()
    createInterface(socket)
      .on("line", (line) => this.#apply(line))
      // A killed OpenCode resets the connection, and "close" follows.
      .on("error", () => {})
    socket.on("close", () => {
      clearInterval(poll)
      for (const record of [...this.records.values()].filter(isOpen)) {
        record.status = "unfinished"
        record.ended_by = "disconnect"
      }
      for (const resolve of this.#waiting.splice(0)) resolve()
    })
  }

  async refresh(): Promise<void> {
    if (this.socket.closed) return
    this.socket.write("?")
    await new Promise<void>((resolve) => this.#waiting.push(resolve))
  }

  #apply(line: string): void {
    let batch: Batch
    try {
      batch = JSON.parse(line)
    } catch {
      // OpenCode was killed halfway through its answer.
      this.socket.destroy()
      return
    }
    for (const order of batch.dropped) this.records.delete(order)
    for (const [order, json] of batch.records) this.records.set(order, JSON.parse(json))
    this.#waiting.shift()?.()
  }
}

export class TraceReader {
  /** To be merged into OpenCode's environment. */
  readonly env: Record<string, string>
  readonly #mirrors: Mirror[] = []
  readonly #server = createServer((socket) => this.#mirrors.push(new Mirror(socket.on("error", () => {}))))
  #failure?: Error

  constructor(sandbox: Sandbox) {
    const path = sandbox.socket("trace")
    this.env = { [DRIVE_SOCKET]: path }
    this.#server.listen(path).unref()
    this.#server.on("error", (error) => {
      this.#failure = error
    })
  }

  /** The recent tool calls as of now, in start order, those from before a restart included. */
  async records(): Promise<TraceRecord[]> {
    if (this.#failure) throw new Error(`The trace's socket failed: ${this.#failure.message}`)
    await Promise.all(this.#mirrors.map((mirror) => mirror.refresh()))
    const records = this.#mirrors.flatMap((mirror) => [...mirror.records.values()])
    return structuredClone(records.sort((a, b) => a.started - b.started))
  }

  close(): void {
    this.#server.close()
    for (const { socket } of this.#mirrors) socket.destroy()
  }
}
