// One tool call. lua/stet/trace/store.lua mirrors the type, and docs/trace.md explains each field.

export interface TraceRecord {
  /** Unique among one agent's records. */
  id: string
  /** The `id` of the `execute` call whose script made this one. */
  parent?: string
  tool: string
  session: string
  message?: string
  /** The host's id of the call, or of the outer call for an inner one. */
  call: string
  status: "pending" | "running" | "completed" | "error" | "unfinished"
  /** While the call is pending, the text that has arrived so far. */
  input?: unknown
  progress?: unknown
  result?: unknown
  error?: string
  /** Where `result` or `error` was seen. Only at the handler can no plugin's after hook have changed it. */
  observed?: "handler" | "hook" | "event"
  /** What the script or the model received in the end, which no plugin can see. */
  final: "unsupported"
  /** Worked out afterwards, not observed. */
  derived?: { status: string }
  ended_by?: "hook" | "event" | "outer" | "disconnect"
  /** Some value in this record is not whole. */
  cut?: true
  start_order: number
  end_order?: number
  /** Milliseconds since the epoch. */
  started: number
  /** Milliseconds. */
  duration?: number
}

export const isOpen = ({ status }: TraceRecord) => status === "pending" || status === "running"
