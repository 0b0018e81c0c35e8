// The lifecycle, inside the agent: takes producers' requests and the agent's calls, one at a time and in order.
import { log } from "../log.ts"
import { type Invoke, inTime, type ToolHost } from "./host.ts"
import { TOOL_LIMITS } from "./limits.ts"
import { type Answer, parseFromProducer, type Request, type ToolResult } from "./messages.ts"
import { readable } from "./readable.ts"
import { Registry } from "./registry.ts"
import { type Peer, Remote } from "./remote.ts"

/** What a transport tells the hub about one connection. */
export interface Port {
  receive(message: unknown): void
  /** The bytes made no message. */
  broken(error: Error): void
  /** This producer is now the one that its seat should offer. */
  promote(): void
  closed(): void
}

const ENDED = "The call has already ended"

export class Hub {
  readonly #registry: Registry
  readonly #remotes = new Map<string, Remote>()
  readonly #awayMs: number
  #queue: Promise<unknown> = Promise.resolve()
  #closed = false

  constructor(host: ToolHost, awayMs = TOOL_LIMITS.awayMs) {
    this.#registry = new Registry(host)
    this.#awayMs = awayMs
  }

  /** Queued, so that a producer has a set's acknowledgement before any of its calls. */
  readonly invoke: Invoke = (invocation) =>
    new Promise((resolve, reject) => {
      const settle = (outcome: ToolResult | Error) => (outcome instanceof Error ? reject(outcome) : resolve(outcome))
      this.#step(() => {
        if (invocation.signal.aborted) throw new Error("The call was interrupted.")
        const served = this.#registry.find(invocation.tool)
        const remote = served && this.#remotes.get(served.owner.id)
        if (!remote) throw new Error(`The tool ${invocation.tool} is no longer available. Go on without it.`)
        const problem = served.tool.checkInput(invocation.input)
        if (problem) throw new Error(`Invalid call of ${invocation.tool}: ${problem}`)
        remote.start(invocation, served.tool, settle)
      }, reject)
    })

  accept(peer: Peer): Port {
    let remote: Remote | undefined
    let refused = false
    /** Nothing from a connection counts once a newer one has replaced it. */
    const current = () => (remote?.peer === peer ? remote : undefined)
    const refuse = async ({ message }: Error) => {
      if (refused) return
      refused = true
      peer.send({ op: "fatal", message })
      const own = current()
      if (own) await this.#drop(own, "broke the protocol")
      else peer.close()
    }
    const handle = async (value: unknown) => {
      if (this.#closed) return peer.close()
      const message = parseFromProducer(value)
      if ((message.op === "hello") !== !remote) throw new Error("A connection must say hello first, and once")
      const own = current()
      if (message.op === "hello") remote = await this.#greet(message.producer, peer)
      else if (!own || message.op === "pong") return
      else if (message.op === "bye") await this.#drop(own, "has quit")
      else await own.once(message.seq, () => this.#carryOut(own, message))
    }
    return {
      receive: (message) => {
        current()?.heard()
        this.#step(() => refused || handle(message).catch(refuse))
      },
      broken: (error) => this.#step(() => refuse(error)),
      promote: () => this.#step(() => remote && this.#registry.promote(remote)),
      closed: () =>
        this.#step(() => {
          const own = current()
          if (own) own.peer = undefined
        }),
    }
  }

  /** Producers see only a lost connection, and may find the hub that replaces this one. */
  close(): void {
    this.#closed = true
    for (const remote of this.#remotes.values()) remote.close("was cut off")
    this.#remotes.clear()
  }

  #step(step: () => unknown, failed = (error: unknown) => log("tools", error)): void {
    this.#queue = this.#queue.then(step).catch(failed)
  }

  async #greet(id: string, peer: Peer): Promise<Remote> {
    // A killed Neovim's set must not resurface when its successor quits. A living one attaches again on its return.
    for (const other of this.#remotes.values())
      if (other.id !== id && other.seat === peer.seat && !other.peer) await this.#registry.withdraw(other)
    const onAbsent = () => this.#step(() => remote.peer ?? this.#drop(remote, "has gone"))
    const remote: Remote = this.#remotes.get(id) ?? new Remote(id, peer.seat ?? id, this.#awayMs, onAbsent)
    this.#remotes.set(id, remote)
    remote.connect(peer)
    return remote
  }

  async #drop(remote: Remote, what: string): Promise<void> {
    if (this.#remotes.get(remote.id) !== remote) return
    this.#remotes.delete(remote.id)
    remote.close(what)
    await this.#registry.withdraw(remote)
  }

  async #carryOut(remote: Remote, request: Request): Promise<Answer | undefined> {
    if (request.op === "attach") await this.#registry.attach(remote, request.tools)
    else if (request.op === "control") await this.#registry.control(remote, request.tool)
    else if (request.op === "drain") {
      const open = [...remote.calls.values()].map(({ message }) => `${message.id} (${message.tool})`)
      if (open.length > 0) throw new Error(`Unresolved calls: ${open.join(", ")}`)
    } else {
      const call = remote.calls.get(request.key)
      if (!call) throw new Error(ENDED)
      if (request.op === "readable")
        return { paths: readable(await inTime(call.invocation.readRules()), request.paths) }
      if (request.op === "progress") return void call.progress(request.update)
      await call.drain()
      const outcome =
        request.op === "finish" ? call.checked(request.result) : new Error(request.message || "It failed.")
      if (!call.end(outcome)) throw new Error(ENDED)
      if (request.op === "finish" && outcome instanceof Error) throw outcome
    }
    return undefined
  }
}
