// The messages that cross the link. lua/stet/protocol.lua mirrors them.
import type { HookFiring, OutcomeMessage } from "./hook/link.ts"
import type { ShellEffects } from "./shell/effects.ts"
import type { ToolsFromNeovim, ToolsToNeovim } from "./tools/link.ts"
import type { TraceFromNeovim, TraceToNeovim } from "./trace/link.ts"

/** Raised whenever one half could misread the other. */
export const PROTOCOL = 1

/** Who is at the agent's end of a link. */
export interface Identity {
  /** Also the name of the Lua normaliser. */
  agent: string
  directory: string
  /** The agent's version, where it tells. */
  host?: string
  /** A command hook, whose link lasts for one firing. */
  brief?: boolean
}

export interface Hello extends Identity {
  type: "hello"
  protocol: number
  /** The folder that this half runs from. */
  root: string
}

/** A path's content at one moment. With neither `bytes` nor `unreadable`, there is no such file. */
export interface Snapshot {
  path: string
  bytes?: Uint8Array
  /** What a UTF-8 decoder makes of `bytes`, where that differs. */
  lossy?: string
  unreadable?: string
  mode?: number
  /** Where the path leads, if it is a symlink. */
  link?: string
}

/** A call that asks for permission or, without `request`, one that went ahead unasked. */
export interface PreTool {
  type: "pre_tool"
  /** Unique. A call that asks twice has two keys. */
  key: string
  call: string
  session: string
  tool: string
  args: unknown
  /** Milliseconds since the epoch. */
  started: number
  directory: string
  /** The question, in the agent's own terms. */
  request?: unknown
  /** Absolute paths, by the name that `args` gives them. */
  paths: Record<string, string>
  /** The files as the agent read them. */
  files: Snapshot[]
  shell?: ShellEffects
}

export interface PostTool {
  type: "post_tool"
  key: string
  /** Why the call, or stet's own write, failed. */
  error?: string
  /** The files as the call left them. */
  files?: Snapshot[]
}

export type Firing =
  | PreTool
  | PostTool
  /** The terminal answered first. */
  | { type: "answered"; key: string; approved: boolean }
  /** The decision could not be carried out: the user must look again. */
  | { type: "reopen"; key: string }
  /** The change was approved, but these files are no longer what the agent read. Answered by an "amend". */
  | { type: "stale"; key: string; files: Snapshot[] }

export type ToNeovim =
  | Hello
  | Firing
  /** A review of this file is likely within milliseconds. */
  | { type: "warm"; path: string }
  /** For the user. */
  | { type: "warning"; text: string }
  | HookFiring
  | ToolsToNeovim
  | TraceToNeovim

/** Contents are base64, as bytes that are not UTF-8 do not survive as strings. Absent means no such file. */
export interface Write {
  path: string
  before?: string
  after?: string
  /** The file that this one is a move of. */
  from?: string
}

export type Decision = { type: "decision"; key: string } & (
  | { verdict: "accept" | "always" | "reject"; message?: string }
  | { verdict: "amend"; message: string; writes: Write[] }
)

export type FromNeovim =
  | Decision
  /** For the model, at its next turn. */
  | { type: "notice"; session: string; text: string }
  | OutcomeMessage
  | ToolsFromNeovim
  | TraceFromNeovim
