/** What changed in one agent's trace. Records are named by their start order. */
export interface Batch {
  source: string
  /** The first batch on a connection: the reader forgets what it had from this source. */
  fresh: boolean
  /** As JSON, which Neovim only decodes when someone looks. */
  records: [order: number, json: string][]
  dropped: number[]
}

export type TraceToNeovim = { type: "trace" } & Batch

/** Neovim has taken a batch, and may be sent the next. */
export type TraceFromNeovim = { type: "trace" }
