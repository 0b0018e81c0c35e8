// What one reader has yet to be told. However long it stays away, this holds no more than the trace does.
import type { Batch } from "./link.ts"
import type { TraceRecord } from "./record.ts"
import type { Trace } from "./trace.ts"

export class Backlog {
  readonly #trace: Trace
  readonly #changed: Set<TraceRecord>
  readonly #sent = new WeakSet<TraceRecord>()
  readonly #onChange: (record: TraceRecord) => void
  readonly #onDrop = (record: TraceRecord) => {
    this.#changed.delete(record)
    if (this.#sent.has(record)) this.#dropped.push(record.start_order)
  }
  #dropped: number[] = []
  #fresh = true

  constructor(trace: Trace, wake?: () => void) {
    this.#trace = trace
    this.#changed = new Set(trace.records())
    this.#onChange = (record) => {
      this.#changed.add(record)
      wake?.()
    }
    // Node would print a warning about more than ten readers.
    trace.setMaxListeners(0).on("change", this.#onChange).on("drop", this.#onDrop)
  }

  get size(): number {
    return this.#changed.size + this.#dropped.length
  }

  /** Stops at the record that reaches `characters`. */
  take(characters = Infinity): Batch {
    const batch: Batch = { source: this.#trace.source, fresh: this.#fresh, records: [], dropped: this.#dropped }
    this.#fresh = false
    this.#dropped = []
    let room = characters
    for (const record of this.#changed) {
      const json = JSON.stringify(record)
      batch.records.push([record.start_order, json])
      this.#changed.delete(record)
      this.#sent.add(record)
      room -= json.length
      if (room <= 0) break
    }
    return batch
  }

  close(): void {
    this.#trace.off("change", this.#onChange).off("drop", this.#onDrop)
  }
}
