/** The part of the shell's grammar that decides which files change. */
export type Node =
  | Command
  | { type: "list"; items: Node[] }
  | { type: "chain"; links: { operator?: "&&" | "||"; text: string; node: Node }[] }
  | { type: "pipeline"; stages: Node[]; negated: boolean }
  | { type: "subshell"; body: Node }
  | { type: "redirected"; text: string; body: Node; redirects: Redirect[]; nested: Node[] }
  | { type: "uncertain"; condition: Condition; bodies: Node[] }
  /** Could do anything. */
  | { type: "opaque"; text: string }

export interface Command {
  type: "command"
  text: string
  /** The names of the variables that it sets. */
  variables: string[]
  words: Word[]
  redirects: Redirect[]
  /** What runs while its words are expanded. */
  nested: Node[]
}

/** A word with a backslash before each quoted sign and a bare `'` where a quote began, or `UNKNOWN`. */
export type Word = string

/** Stands for a word whose value only the running shell knows. No real argument can hold a NUL. */
export const UNKNOWN = "\0"

export type Redirect = { fd: number } & (
  | { type: "read" | "write" | "append"; target: Word }
  | { type: "copy"; source: number }
  | { type: "text"; text: string | undefined }
)

/** Why it is not sure that a command runs once, in its turn. */
export interface Condition {
  /** Completes a sentence about the command. */
  clause: string
  /** It may run again, or at the same time as others. */
  unordered?: boolean
}

export const quoted = (text: string): Word => `'${text.replace(/[^\w/]/gu, "\\$&")}`

export const unquoted = (word: Word): string => word.replace(/\\(.)|'/gsu, "$1")

/** A piece of a command, short enough for a sentence. */
export function cite(text: string): string {
  const [line = ""] = text.slice(0, 60).split("\n")
  return `\`${line.toWellFormed()}${line.length < text.length ? "…" : ""}\``
}
