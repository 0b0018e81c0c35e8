export type TraceToNeovim = { type: "trace" }
