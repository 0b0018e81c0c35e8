// Which producer serves which name. The hub calls one method at a time.
import { isDeepStrictEqual } from "node:util"
import { log } from "../log.ts"
import { compileSet, compileTool, type Tool } from "./definitions.ts"
import { inTime, type OfferedTool, type ToolHost } from "./host.ts"
import { CONTROLLABLE, type Controllable, isControllable } from "./messages.ts"

export interface Owner {
  id: string
  /** Producers in one seat stand in for each other: only the latest one's set is offered. */
  seat: string
}

interface Served {
  owner: Owner
  tool: Tool
}

/** Oldest first. */
type Sets = { owner: Owner; tools: Map<string, Tool> }[]

function offered(sets: Sets): Map<string, Served> {
  const seats = new Map(sets.map((set) => [set.owner.seat, set]))
  const served = [...seats.values()].flatMap(({ owner, tools }) => [...tools.values()].map((tool) => ({ owner, tool })))
  return new Map(served.map((entry) => [entry.tool.definition.name, entry]))
}

const definitions = (served: Map<string, Served>): OfferedTool[] =>
  [...served.values()].map(({ tool }) => tool.definition)

export class Registry {
  readonly #host: ToolHost
  /** Never given back: a call that was meant for a producer must not run for real. */
  readonly #controlled = new Map<string, Served>()
  #sets: Sets = []
  #offered = new Map<string, Served>()

  constructor(host: ToolHost) {
    this.#host = host
  }

  find(name: string): Served | undefined {
    return this.#controlled.get(name) ?? this.#offered.get(name)
  }

  /** Replaces the owner's set, or throws and changes nothing. */
  async attach(owner: Owner, sources: unknown[]): Promise<void> {
    const tools = compileSet(sources)
    const others = this.#sets.filter((set) => set.owner.id !== owner.id)
    for (const name of tools.keys()) {
      if (this.#controlled.has(name)) throw new Error(`Tool "${name}": that built-in is controlled`)
      // A host does not always list these, and never Code Mode's own tool.
      if (isControllable(name) || name === "execute") throw new Error(`Tool "${name}": that name is a built-in's`)
      if (others.some((set) => set.owner.seat !== owner.seat && set.tools.has(name)))
        throw new Error(`Tool "${name}": another producer serves that name`)
    }
    const [taken] = tools.size > 0 ? await inTime(this.#host.taken([...tools.keys()])) : []
    if (taken) throw new Error(`Tool "${taken}": OpenCode already has a tool of that name`)
    await this.#commit(tools.size > 0 ? [...others, { owner, tools }] : others)
  }

  /** Makes the owner the latest in its seat. */
  promote(owner: Owner): Promise<void> {
    const isOwn = (set: Sets[number]) => Number(set.owner.id === owner.id)
    return this.#commit(this.#sets.toSorted((a, b) => isOwn(a) - isOwn(b)))
  }

  /** Takes the owner's set away, even if the host can't be told. */
  withdraw(owner: Owner): Promise<void> {
    this.#sets = this.#sets.filter((set) => set.owner.id !== owner.id)
    return this.#commit(this.#sets).catch((error) => log("tools", error))
  }

  async control(owner: Owner, name: Controllable): Promise<void> {
    const holder = this.#controlled.get(name)?.owner
    if (holder?.id === owner.id) return
    if (holder) throw new Error(`Another producer controls ${name}`)
    const field = CONTROLLABLE[name]
    const inputSchema = { type: "object", properties: { [field]: { type: "string" } }, required: [field] }
    await inTime(this.#host.control(name))
    this.#controlled.set(name, { owner, tool: compileTool({ name, description: name, inputSchema }) })
  }

  async #commit(sets: Sets): Promise<void> {
    const next = offered(sets)
    if (!isDeepStrictEqual(definitions(next), definitions(this.#offered))) {
      await inTime(this.#host.publish(definitions(next))).catch((error) => {
        // The first failure is the one to report.
        this.#host.publish(definitions(this.#offered)).catch(() => {})
        throw error
      })
    }
    this.#sets = sets
    this.#offered = next
  }
}
