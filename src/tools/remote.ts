// The hub's side of one producer. It outlives the producer's connections: connected, away, then gone.
import { randomUUID } from "node:crypto"
import type { Tool } from "./definitions.ts"
import type { Invocation } from "./host.ts"
import { TOOL_LIMITS, trim } from "./limits.ts"
import type { Answer, ToolResult, ToProducer } from "./messages.ts"
import type { Owner } from "./registry.ts"
import { Running } from "./running.ts"

/** One connection to a producer. */
export interface Peer {
  /** Default: a seat of its own. */
  seat?: string
  /** Throws if the message can't be encoded. */
  send(message: ToProducer): void
  close(): void
}

/** Silence is counted in ticks, as a clock would also count the time that the machine slept. */
const TICKS = 10

export class Remote implements Owner {
  readonly id: string
  readonly seat: string
  readonly calls = new Map<string, Running>()
  peer?: Peer
  readonly #epoch = randomUUID()
  readonly #watchdog: NodeJS.Timeout
  /** Those that said more than "done". */
  readonly #answers = new Map<number, Answer>()
  #lastSeq = 0
  #silence = 0

  constructor(id: string, seat: string, awayMs: number, onAbsent: () => void) {
    this.id = id
    this.seat = seat
    this.#watchdog = setInterval(() => {
      if (this.peer && this.calls.size === 0) this.heard()
      else if (++this.#silence <= TICKS) this.peer?.send({ op: "ping" })
      else {
        this.abandon(`did not respond for ${awayMs / 1000} s`)
        if (!this.peer) onAbsent()
      }
    }, awayMs / TICKS).unref()
  }

  heard(): void {
    this.#silence = 0
  }

  connect(peer: Peer): void {
    this.peer?.close()
    this.peer = peer
    this.heard()
    peer.send({ op: "welcome", epoch: this.#epoch, running: [...this.calls.keys()] })
    for (const call of this.calls.values()) this.#offer(call)
  }

  /** Carries out request `seq` unless that was done before, and acknowledges it either way. */
  async once(seq: number, carryOut: () => Promise<Answer | undefined>): Promise<void> {
    if (seq > this.#lastSeq) {
      this.#lastSeq = seq
      const answer = await carryOut().catch((error: Error) => ({ error: String(error.message ?? error) }))
      if (answer) this.#answers.set(seq, answer)
      trim(this.#answers, TOOL_LIMITS.unacknowledged)
    }
    this.peer?.send({ op: "ack", seq, ...this.#answers.get(seq) })
  }

  start(invocation: Invocation, tool: Tool, settle: (outcome: ToolResult | Error) => void): void {
    if (this.calls.size >= TOOL_LIMITS.calls) throw new Error(`${TOOL_LIMITS.calls} calls are running already.`)
    const interrupt = () => this.#cancel(call, "The call was interrupted.")
    const call = new Running(invocation, tool, (outcome) => {
      this.calls.delete(call.message.key)
      invocation.signal.removeEventListener("abort", interrupt)
      settle(outcome)
    })
    this.calls.set(call.message.key, call)
    invocation.signal.addEventListener("abort", interrupt)
    this.#offer(call)
  }

  /** Fails every call, in words for the model. */
  abandon(what: string): void {
    for (const call of this.calls.values()) {
      const advice = "The call may or may not have taken effect. Check that, and go on without this tool."
      this.#cancel(call, `The program that serves ${call.message.tool} ${what}. ${advice}`)
    }
  }

  close(what: string): void {
    clearInterval(this.#watchdog)
    this.abandon(what)
    this.peer?.close()
    this.peer = undefined
  }

  #offer(call: Running): void {
    try {
      this.peer?.send(call.message)
    } catch (error) {
      call.end(error as Error)
    }
  }

  #cancel(call: Running, reason: string): void {
    if (call.end(new Error(reason))) this.peer?.send({ op: "cancel", key: call.message.key, reason })
  }
}
