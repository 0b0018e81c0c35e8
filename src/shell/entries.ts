// What is really on the disk. Nothing here opens a file, so a FIFO or a device can't block it.
import { accessSync, constants, lstatSync, opendirSync, readlinkSync } from "node:fs"
import type { Content } from "./content.ts"
import type { Step } from "./doubts.ts"

export type Entry = (
  | { type: "none" /** A file made earlier stays if the step that removes it doesn't run. */; lingers?: boolean }
  | { type: "folder" }
  | { type: "file"; content: Content; hardLinked?: boolean }
  | { type: "link"; target: string }
  /** A device, a FIFO, a socket, or something that can't be looked at. */
  | { type: "special" }
) & {
  /** Where it was before the command. */
  origin?: string
  inode?: string
  readOnly?: boolean
  /** The step that made it so. */
  step?: Step
}

export const NONE: Entry = { type: "none" }
export const SPECIAL: Entry = { type: "special" }

/** What lies here differs from one process or moment to the next. */
const VOLATILE = /^\/(proc|sys|dev(?!\/shm(\/|$)))\//

function allows(path: string, mode: number): boolean {
  try {
    accessSync(path, mode)
    return true
  } catch {
    return false
  }
}

export function readEntry(path: string): Entry {
  // A name that is not UTF-8 arrives with replacement characters, and can't be found again.
  if (VOLATILE.test(path) || path.includes("\uFFFD")) return SPECIAL
  try {
    const stat = lstatSync(path, { bigint: true, throwIfNoEntry: false })
    if (!stat) return NONE
    const known = { origin: path, inode: `${stat.dev}:${stat.ino}` }
    if (stat.isSymbolicLink()) return { ...known, type: "link", target: readlinkSync(path) }
    const readOnly = !allows(path, constants.W_OK)
    if (stat.isDirectory()) return { ...known, type: "folder", readOnly }
    if (!stat.isFile() || !allows(path, constants.R_OK)) return SPECIAL
    return { ...known, type: "file", readOnly, hardLinked: stat.nlink > 1, content: { path, size: Number(stat.size) } }
  } catch {
    return SPECIAL
  }
}

/** At most `limit` names from a folder, or nothing if it can't be read. */
export function readNames(path: string, limit: number): string[] | undefined {
  if (!allows(path, constants.R_OK | constants.X_OK)) return undefined
  const folder = opendirSync(path)
  try {
    const names: string[] = []
    for (let item = folder.readSync(); item && names.length < limit; item = folder.readSync()) names.push(item.name)
    return names
  } finally {
    folder.closeSync()
  }
}
