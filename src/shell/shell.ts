import { isAbsolute } from "node:path"
import type { Content } from "./content.ts"
import type { Disk, Place } from "./disk.ts"
import { Unforeseeable } from "./doubts.ts"
import type { Entry } from "./entries.ts"
import { type Condition, UNKNOWN } from "./syntax.ts"

export const UNKNOWN_NAMES = "names files that are known only when it runs"

/** Whether a command succeeds, where that is certain. */
export type Status = boolean | undefined

export interface Stream {
  /** All that is left in it. */
  read(): Content
  write(content: Content): void
}

/** The state of one shell process. A subshell is a shallow copy. */
export interface Shell {
  disk: Disk
  /** `shown` is the path as `cd` was given it, with its symbolic links. Absent once it is unknown. */
  directory?: { shown: string; path: string; entry: Entry }
  streams: ReadonlyMap<number, Stream>
  condition?: Condition
  piped?: boolean
  /** A failure may end it, as under `set -e`. */
  strict?: boolean
  stopped?: "surely" | "maybe"
  /** Runs a script in this shell. */
  source(shell: Shell, script: string): Status
}

/** The folder that `name` is relative to, if that is known. */
export function baseOf({ directory, disk }: Shell, name: string): string | undefined {
  if (isAbsolute(name)) return "/"
  // A shell stays in its folder when that is moved or removed.
  return directory && disk.entry(directory.path) === directory.entry ? directory.path : undefined
}

export function locate(shell: Shell, name: string, follow: boolean): Place | undefined {
  const base = baseOf(shell, name)
  return name === UNKNOWN || name === "" || !base ? undefined : shell.disk.find(base, name, follow)
}

/** Locates a file that the current step may change, and gives up on the step if that can't be done. */
export function target(shell: Shell, name: string, follow: boolean): Place {
  shell.disk.doubts.step.writes = true
  const place = locate(shell, name, follow)
  if (place?.entry.type === "special") throw new Unforeseeable("names something that is not a readable file or folder")
  if (place) return place
  if (name === "") throw new Unforeseeable()
  throw new Unforeseeable(name === UNKNOWN ? UNKNOWN_NAMES : "runs in a folder that is known only when it runs")
}

/** Runs a part of a step, so that the rest is still followed when this part can't be. */
export function attempt(shell: Shell, action: () => Status): Status {
  try {
    return action()
  } catch (error) {
    if (!(error instanceof Unforeseeable)) throw error
    shell.disk.doubts.lose(error.message || undefined)
    return undefined
  }
}

/** Does something for each operand, carrying on after a failure as the file utilities do. */
export function forEach(shell: Shell, names: string[], action: (name: string) => Status): Status {
  const statuses = names.map((name) => attempt(shell, () => action(name)))
  return statuses.includes(undefined) ? undefined : names.length > 0 && !statuses.includes(false)
}
