// Tools on 1.x, whose plugins have fixed tools: the set is served over MCP, and the model sees each as stet_<name>.
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { setTimeout as sleep } from "node:timers/promises"
import type { PluginInput, ToolContext } from "@opencode-ai/plugin"
import type { Event } from "@opencode-ai/sdk"
import { type Invoke, type OfferedTool, resultText, type ToolHost } from "../../../src/tools/host.ts"
import { TOOL_LIMITS } from "../../../src/tools/limits.ts"
import { CONTROLLABLE, type Controllable, isObject, type JsonObject } from "../../../src/tools/messages.ts"
import { firstRules } from "../rules.ts"
import { controlled, firstName } from "./controlled.ts"
import { McpServer } from "./mcp.ts"
import { outerID, Parts } from "./parts.ts"

const SERVER = "stet"
const TICKET = "stet:ticket"
/** The longest that a timer can wait: a call lasts as long as its producer does. */
const NO_TIMEOUT = 2 ** 31 - 1
const REPEAT_MS = 250

interface Ticket {
  session: string
  id: string
  args: JsonObject
  ended: AbortController
}

export class FirstHost implements ToolHost {
  readonly #input: PluginInput
  readonly #invoke: Invoke
  readonly #standIns: string[]
  readonly #parts: Parts
  readonly #unloaded: Promise<void>
  readonly #tickets = new Map<string, Ticket>()
  readonly #mcp = new McpServer({
    list: () => {
      this.#listed = this.#tools
      return this.#tools
    },
    call: (tool, input, signal) => this.#runServed(tool, input, signal),
  })
  #tools: OfferedTool[] = []
  #listed?: OfferedTool[]
  #onRelisted?: () => void
  #added = false

  constructor(input: PluginInput, invoke: Invoke, standIns: string[], unloaded: AbortSignal) {
    this.#input = input
    this.#invoke = invoke
    this.#standIns = standIns
    this.#parts = new Parts(input.client)
    this.#unloaded = once(unloaded, "abort").then(() => this.#mcp.close())
  }

  async taken(names: string[]): Promise<string[]> {
    const { data } = await this.#input.client.tool.ids({ throwOnError: true })
    const ids = new Set(data)
    return names.filter((name) => ids.has(name) || ids.has(`${SERVER}_${name}`))
  }

  async publish(tools: OfferedTool[]): Promise<void> {
    const { mcp } = this.#input.client
    this.#tools = tools
    const status = (await mcp.status({ throwOnError: true })).data[SERVER]?.status
    if (status && !this.#added) throw new Error(`OpenCode already has an MCP server named "${SERVER}"`)
    // Switched off by the user. OpenCode lists the tools when it is switched on again.
    if (status === "disabled") return
    if (status === "connected") return this.#relist(tools)
    this.#added = true
    const config = {
      type: "remote" as const,
      ...(await this.#mcp.listen()),
      oauth: false as const,
      timeout: NO_TIMEOUT,
    }
    const added = (await mcp.add({ body: { name: SERVER, config }, throwOnError: true })).data[SERVER]
    if (added?.status !== "connected")
      throw new Error(`OpenCode could not reach stet's tools: ${JSON.stringify(added)}`)
  }

  /** Reloads the project, and this plugin with it. The producer then reconnects, and asks the new copy again. */
  async control(tool: Controllable): Promise<void> {
    if (this.#standIns.includes(firstName(tool))) return
    const { client, directory } = this.#input
    const sessions = Object.values((await client.session.status({ throwOnError: true })).data)
    if (sessions.some(({ type }) => type !== "idle"))
      throw new Error(`OpenCode 1.x can hand over ${tool} only while every session is idle`)
    controlled.set(directory, [...(controlled.get(directory) ?? []), tool])
    await client.instance.dispose({ throwOnError: true })
    await this.#unloaded
    // Any request about the project loads it again.
    await client.session.status()
  }

  observe(event: Event): void {
    if ((event.type as string) === "mcp.tools.changed" && this.#listed === this.#tools) this.#onRelisted?.()
    if (event.type !== "message.part.updated") return
    const { part } = event.properties
    if (part.type !== "tool" || !this.#parts.observe(part)) return
    for (const [key, { session, id, ended }] of this.#tickets) {
      if (session !== part.sessionID || ![id, outerID(id)].includes(part.callID)) continue
      this.#tickets.delete(key)
      ended.abort()
    }
  }

  /** An MCP request names no session or call, so its arguments carry a ticket. Hidden, it stays out of the history. */
  announce(call: { tool: string; sessionID: string; callID: string }, args: unknown): void {
    if (!call.tool.startsWith(`${SERVER}_`) || !isObject(args)) return
    const key = randomUUID()
    this.#tickets.set(key, { session: call.sessionID, id: call.callID, args, ended: new AbortController() })
    Object.defineProperty(args, "toJSON", { configurable: true, value: () => ({ ...args, [TICKET]: key }) })
  }

  async runControlled(tool: Controllable, input: JsonObject, context: ToolContext): Promise<string> {
    const patterns = [String(input[CONTROLLABLE[tool]])]
    await context.ask({ permission: firstName(tool), patterns, always: patterns, metadata: {} })
    const { callID } = context as ToolContext & { callID: string }
    return resultText(await this.#run(context.sessionID, callID, tool, input, context.abort))
  }

  async #runServed(tool: string, { [TICKET]: key, ...input }: JsonObject, cancelled: AbortSignal) {
    const ticket = this.#tickets.get(String(key))
    if (!ticket) throw new Error(`stet does not know this call of ${tool}`)
    delete ticket.args.toJSON
    return this.#run(ticket.session, ticket.id, tool, input, AbortSignal.any([cancelled, ticket.ended.signal]))
  }

  #run(session: string, id: string, tool: string, input: JsonObject, signal: AbortSignal) {
    const { client, directory, worktree } = this.#input
    return this.#invoke({
      id,
      session,
      tool,
      input,
      signal,
      progress: (update) => this.#parts.showProgress(session, id, update),
      readRules: async () => ({
        rules: await firstRules(client, session, await this.#parts.agent(session, id)),
        project: directory,
        base: worktree,
      }),
    })
  }

  /** The announcement is lost if OpenCode's event stream is not open yet, so it is repeated until it is heard. */
  async #relist(tools: OfferedTool[]): Promise<void> {
    const relisted = new Promise<boolean>((resolve) => {
      this.#onRelisted = () => resolve(true)
    })
    for (let waited = 0; waited < TOOL_LIMITS.hostMs && this.#tools === tools; waited += REPEAT_MS) {
      await this.#mcp.announceChange()
      if (await Promise.race([relisted, sleep(REPEAT_MS, false, { ref: false })])) return
    }
    throw new Error("OpenCode did not take the new tools")
  }
}
