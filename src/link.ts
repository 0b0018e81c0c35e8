// One RPC connection to one Neovim. After the handshake, both sides only send notifications: nothing waits on Neovim.
import { EventEmitter } from "node:events"
import { createConnection, type Socket } from "node:net"
import { PassThrough } from "node:stream"
// The client proper would fetch Neovim's whole API description on connect, and never settles a request on a dead link.
import { Transport } from "neovim/lib/utils/transport.js"
import { LIMITS } from "./limits.ts"
import { type FromNeovim, type Identity, PROTOCOL, type ToNeovim } from "./protocol.ts"
import { packageRoot } from "./root.ts"

const ENTRY_POINT = 'return require("stet.rpc").receive(...)'

/** Leaves out undefined fields, which would reach Lua as `vim.NIL`, and spells strings as they would be written to disk. */
function forLua(value: unknown): unknown {
  if (typeof value === "string") return value.toWellFormed()
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value
  if (Array.isArray(value)) return value.map(forLua)
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === undefined ? [] : [[key, forLua(item)]])),
  )
}

export class Link extends EventEmitter<{ ready: []; message: [FromNeovim]; close: [error?: NodeJS.ErrnoException] }> {
  /** True from the handshake until the connection closes. */
  ready = false
  readonly socket: Socket
  readonly #transport = new Transport()
  #channel = 0

  constructor(path: string, identity: Identity) {
    super()
    let failure: Error | undefined
    this.socket = createConnection(path)
      .on("error", (error) => {
        failure = error
      })
      .on("close", () => {
        this.ready = false
        this.emit("close", failure)
      })
    // The transport would turn a socket error into an unhandled rejection.
    this.#transport.attach(this.socket, this.socket.pipe(new PassThrough()), undefined)
    this.#transport.on("notification", (method: string, [message]: [FromNeovim]) => {
      if (method === "stet" && this.ready) this.emit("message", message)
    })
    this.#greet(identity).catch((error: Error) => this.socket.destroy(error))
  }

  send(message: Exclude<ToNeovim, { type: "hello" }>): void {
    if (this.socket.writableLength > 2 * LIMITS.messageBytes) this.socket.destroy(new Error("Neovim stopped reading"))
    if (this.ready) this.#transport.notify("nvim_exec_lua", [ENTRY_POINT, [this.#channel, forLua(message)]])
  }

  close(): void {
    this.socket.end()
  }

  #request<Result>(method: string, args: unknown[]): Promise<Result> {
    return new Promise((resolve, reject) =>
      this.#transport.request(method, args, (error: [number, string] | null, result: Result) =>
        error ? reject(new Error(error[1])) : resolve(result),
      ),
    )
  }

  async #greet(identity: Identity): Promise<void> {
    this.#channel = (await this.#request<{ id: number }>("nvim_get_chan_info", [0])).id
    const hello = forLua({ type: "hello", protocol: PROTOCOL, root: packageRoot(), ...identity })
    const theirs = await this.#request<number>("nvim_exec_lua", [ENTRY_POINT, [this.#channel, hello]])
    // On a mismatch the link stays open and mute, so that Neovim's health check can name it.
    if (theirs !== PROTOCOL) return
    this.ready = true
    this.emit("ready")
  }
}
