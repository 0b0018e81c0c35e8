// One agent's recent tool calls. Everything here runs on a call's own path, so it only does bookkeeping.
import { randomUUID } from "node:crypto"
import { EventEmitter } from "node:events"
import { cut, cutName } from "./cut.ts"
import { isOpen, type TraceRecord } from "./record.ts"

export const RECORDS_KEPT = 500

const VALUES = ["input", "progress", "result", "error"] as const

export type Update = Partial<
  Pick<TraceRecord, "tool" | "message" | "status" | "observed" | "derived" | (typeof VALUES)[number]>
>

/** A record, and what it takes to keep it up to date. */
export interface Call {
  readonly record: TraceRecord
  readonly outer?: Call
  readonly clock: number
  /** The inner calls that have not ended. */
  open?: Set<Call>
  innerCount: number
  /** A pending call has been announced; only its before hook says that it runs. */
  hooked?: boolean
}

const keyOf = (session: string, call: string) => `${session} ${cutName(call)}`

export class Trace extends EventEmitter<{ change: [TraceRecord]; drop: [TraceRecord] }> {
  /** Tells this trace from that of another agent, or of the same one before a restart. */
  readonly source = randomUUID()
  /** By id, in start order. */
  readonly #calls = new Map<string, Call>()
  /** In end order, which drops inner calls before their outer one. */
  readonly #ended = new Set<Call>()
  readonly #byHostID = new Map<string, Call>()
  #starts = 0
  #ends = 0
  #time = 0

  records(): TraceRecord[] {
    return Array.from(this.#calls.values(), ({ record }) => record)
  }

  innerCalls(outer: Call): Call[] {
    return outer.innerCount ? [...this.#calls.values()].filter((call) => call.outer === outer) : []
  }

  /** The latest outer call with this id. Some providers number each message's calls afresh. */
  find(session: string, id: string, message?: string): Call | undefined {
    const call = this.#byHostID.get(keyOf(session, id))
    return message && call?.record.message && call.record.message !== message ? undefined : call
  }

  start(session: string, id: string, update: Update): Call {
    const call = this.#add(cutName(id), { session, call: cutName(id) }, update)
    this.#byHostID.set(keyOf(session, id), call)
    return call
  }

  /** A before hook fired: its call may have been announced already. */
  run(session: string, id: string, update: Update): Call {
    const known = this.find(session, id, update.message)
    const call = known && !known.hooked && isOpen(known.record) ? known : this.start(session, id, {})
    call.hooked = true
    this.update(call, { ...update, status: "running" })
    return call
  }

  /** `number` is the host's, where it numbers inner calls. */
  runInner(outer: Call, update: Update, number = outer.innerCount + 1): Call {
    const { id: parent, session, message, call: hostID } = outer.record
    const fields = { parent, session, message, call: hostID }
    const call = this.#add(`${parent}/${number}`, fields, { ...update, status: "running" }, outer)
    outer.innerCount++
    outer.open ??= new Set()
    outer.open.add(call)
    return call
  }

  update(call: Call, update: Update): void {
    const { record } = call
    Object.assign(record, update)
    if (update.tool) record.tool = cutName(update.tool)
    for (const field of VALUES) {
      if (update[field] === undefined) continue
      const { value, whole } = cut(update[field])
      record[field] = value as string
      if (!whole) record.cut = true
    }
    if (this.#has(call)) this.emit("change", record)
  }

  /** Ends a call, after any of its inner calls that got no after hook. Only the first ending counts. */
  end(call: Call, by: TraceRecord["ended_by"], update: Update & Pick<TraceRecord, "status">): void {
    if (!isOpen(call.record)) return
    for (const inner of call.open ?? []) this.end(inner, "outer", { status: "unfinished" })
    call.outer?.open?.delete(call)
    call.record.ended_by = by
    call.record.end_order = ++this.#ends
    call.record.duration = Math.round((performance.now() - call.clock) * 1000) / 1000
    if (this.#has(call)) this.#ended.add(call)
    this.update(call, update)
  }

  #has(call: Call): boolean {
    return this.#calls.get(call.record.id) === call
  }

  #add(id: string, fields: Pick<TraceRecord, "session" | "call">, update: Update, outer?: Call): Call {
    if (this.#calls.size >= RECORDS_KEPT) this.#dropOne()
    const order = ++this.#starts
    // Readers merge agents by this time, so it must not follow the clock backwards.
    this.#time = Math.max(this.#time, Date.now())
    const record: TraceRecord = {
      id: this.#calls.has(id) ? `${id}#${order}` : id,
      tool: "",
      status: "pending",
      ...fields,
      start_order: order,
      started: this.#time,
      final: "unsupported",
    }
    const call = { record, outer, clock: performance.now(), innerCount: 0 }
    this.#calls.set(record.id, call)
    this.update(call, update)
    return call
  }

  #leastNeeded(): Call | undefined {
    for (const call of this.#ended) return call
    for (const call of this.#calls.values()) if (!call.open?.size) return call
    return this.#calls.values().next().value
  }

  #dropOne(): void {
    const call = this.#leastNeeded()
    if (!call) return
    const key = keyOf(call.record.session, call.record.call)
    if (this.#byHostID.get(key) === call) this.#byHostID.delete(key)
    this.#calls.delete(call.record.id)
    this.#ended.delete(call)
    this.emit("drop", call.record)
  }
}
