// A tool call that may change files or ask for permission, from its start to its end.
import type { Decision, Snapshot } from "../protocol.ts"
import type { ShellEffects } from "../shell/effects.ts"

/** What a shim can tell from a call's arguments. */
export interface Targets {
  /** Absolute paths, by the name that the arguments give them. */
  paths: Record<string, string>
  shell?: ShellEffects
}

export interface Sight extends Targets {
  files: Snapshot[]
}

export interface CallInfo {
  id: string
  session: string
  tool: string
  args: unknown
  /** Asked again at each question, as another plugin may have rewritten the arguments. */
  targets(): Targets
}

export interface Call extends CallInfo {
  started: number
  /** The files when the call began, if a Neovim was there to care. */
  atStart?: Sight
  /** Another call was at work on one of its files, so they may have changed before this one read them. */
  contended?: boolean
  bare?: boolean
  question?: Question
  /** For the model. With `replaces`, stet did the writing and the host's own result would be untrue. */
  report?: { text: string; replaces?: "success" | "failure" }
}

/** A permission request, and the shim's means of answering it. */
export interface Asking {
  request: unknown
  /** An "edit" is guarded against saves; a "shell" question lasts until the command ends. */
  kind: "edit" | "shell" | "other"
  approve(always: boolean): Promise<unknown>
  /** `alone` asks that the session's other requests be left standing. */
  refuse(message: string | undefined, alone: boolean): Promise<unknown>
  /** A refusal takes the session's other requests with it, `alone` or not. */
  cascades?: boolean
}

export interface Question extends Asking {
  key: string
  call: Call
  /** The files as the review shows them. */
  base: Snapshot[]
  /** False if a file changed so close to the question that the host may have read either version. */
  certain: boolean
  decision?: Decision
  /** "held": a refusal waits for its siblings. "replied": the host has an answer, from either side. */
  state: "open" | "held" | "sent" | "replied"
  /** The files at an approval that the host must not carry out; what it does write is put back from here. */
  rescue?: Snapshot[]
  /** Why stet's own write failed. */
  failure?: string
}

/** Whether Neovim's answer is that the host must not write. */
export function isRefused({ decision }: Question): boolean {
  return decision?.verdict === "reject" || decision?.verdict === "amend"
}
