// The hub's side of one call: running, then ended once, by the producer, by OpenCode or by the producer's absence.
import { randomUUID } from "node:crypto"
import { log } from "../log.ts"
import type { Tool } from "./definitions.ts"
import { type Invocation, inTime } from "./host.ts"
import { TOOL_LIMITS } from "./limits.ts"
import type { CallMessage, JsonObject, ToolResult } from "./messages.ts"

export class Running {
  readonly message: CallMessage
  readonly invocation: Invocation
  readonly #tool: Tool
  /** Called once. */
  readonly #settle: (outcome: ToolResult | Error) => void
  #backlog: JsonObject[] = []
  #showing?: Promise<void>
  #ended = false

  constructor(invocation: Invocation, tool: Tool, settle: (outcome: ToolResult | Error) => void) {
    const { id, session, input } = invocation
    this.message = { op: "call", key: randomUUID(), id, session, tool: invocation.tool, input: input as JsonObject }
    this.invocation = invocation
    this.#tool = tool
    this.#settle = settle
  }

  /** Each update replaces the last, so those that the host is too far behind for can go. */
  progress(update: JsonObject): void {
    if (this.#backlog.push(update) > TOOL_LIMITS.progressBacklog) this.#backlog.shift()
    this.#showing ??= this.#show()
  }

  /** Resolves when the host has been given every update, or has had its time. */
  async drain(): Promise<void> {
    if (this.#showing) await inTime(this.#showing).catch((error) => log("tool progress", error))
  }

  /** The result, or the error that takes its place. */
  checked(result: ToolResult): ToolResult | Error {
    const check = this.#tool.checkOutput
    const problem = check && (result.structured === undefined ? "`structured` is missing" : check(result.structured))
    return problem ? new Error(`${this.message.tool} returned an invalid result: ${problem}`) : result
  }

  /** False if the call had already ended. */
  end(outcome: ToolResult | Error): boolean {
    if (this.#ended) return false
    this.#ended = true
    this.#backlog = []
    this.#settle(outcome)
    return true
  }

  async #show(): Promise<void> {
    for (let update = this.#backlog.shift(); update; update = this.#backlog.shift())
      await this.invocation.progress(update).catch((error) => log("tool progress", error))
    this.#showing = undefined
  }
}
