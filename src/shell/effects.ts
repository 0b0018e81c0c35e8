/** One path that a command changes: its net effect. */
export interface FileEffect {
  /** Absolute. */
  path: string
  kind: "add" | "update" | "delete" | "move"
  from?: string
  /** The exact bytes afterwards. Absent for a delete, and where `unknown` is set. */
  after?: Uint8Array
  /** Why the content can't be shown, as a sentence. */
  unknown?: string
}

export interface ShellEffects {
  files: FileEffect[]
  /** Why the command may change files that are not listed: one sentence for each cause. */
  unknown: string[]
}
