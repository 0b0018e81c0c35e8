// What a command hook and Neovim say to each other: one firing, then one outcome.
import type { Write } from "../protocol.ts"
import type { ShellEffects } from "../shell/effects.ts"

export interface HookCall {
  /** Without an id, a call is known again by its arguments. */
  id?: string
  /** Shared by calls that are all reviewed before the first of them runs. */
  batch?: string
  kind: "edit" | "shell"
  tool: string
  /** `{ command }` for a shell, `{ patch }` for a patch, and otherwise the tool's own. */
  args: Record<string, unknown>
  directory: string
  /** Set where a permission firing names one of the call's files, and not the call. */
  path?: string
  shell?: ShellEffects
  /** What else accepting a command grants, as a sentence. */
  warning?: string
}

export interface HookFiring {
  type: "hook"
  /** "prompt": the user has sent one. "stop": every call made so far is over. */
  step: "before" | "permission" | "after" | "prompt" | "stop"
  session: string
  /** A subagent that shares the session's id. */
  thread?: string
  call?: HookCall
  /**
   * Opens a review, unless the call has had one. With "hold", this hook waits for the answer. With "announce", it has
   * the agent ask, and the permission hook waits. Without, the call is only recorded.
   */
  review?: "hold" | "announce"
  /** Whether the agent's own prompt shows during the review, or would if the review handed the question back. */
  terminal?: "asks too" | "can ask"
  /** The agent's rules have passed the call, so the answer may rewrite it, or have the hook write in its place. */
  writes?: boolean
  /** The agent itself stops asking after an "always". */
  remembers?: boolean
  /** The folder of the agent's plans and memory. Edits there are left to its own rules. */
  own?: string
  error?: string
}

/** As JSON, since the link's decoder would drop a BOM at the start of an argument. */
export interface OutcomeMessage {
  type: "outcome"
  json: string
}

export interface HookOutcome {
  /** "pass" leaves the agent to its own rules. "ask" has it ask, whatever they allow. */
  verdict: "pass" | "ask" | "accept" | "always" | "reject"
  /** For the model. */
  message?: string
  /** Replaces the call's arguments. */
  args?: HookCall["args"]
  /** The user's version, where no arguments give it. */
  writes?: Write[]
  /** What the files held at the answer. If they hold something else now, the review named by `key` is reopened. */
  expects?: Write[]
  key?: string
}
