// Writes the user's version of a change. Every file is drafted beside its target before any is replaced.
import { randomUUID } from "node:crypto"
import * as fs from "node:fs"
import { dirname, join, resolve } from "node:path"
import type { Write } from "../protocol.ts"
import { sameBytes, snapshot } from "./snapshot.ts"

export interface Change {
  path: string
  /** Absent removes the file. */
  bytes?: Uint8Array
  from?: string
  /** What the file was, if it has been removed. */
  mode?: number
  link?: string
}

const decode = (base64?: string) => (base64 === undefined ? undefined : Buffer.from(base64, "base64"))

export const toChange = ({ path, after, from }: Write): Change => ({ path, bytes: decode(after), from })

/** Whether the disk still holds what Neovim based these writes on. */
export function isCurrent(writes: Write[]): boolean {
  return writes.every(({ path, before }) => sameBytes(snapshot([path])[0]?.bytes, decode(before)))
}

/** Follows symlinks, dangling ones too. */
function targetOf(path: string): string {
  if (fs.statSync(path, { throwIfNoEntry: false })) return fs.realpathSync(path)
  const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()
  return isLink ? targetOf(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path))) : path
}

/** Prepares one change and returns the step that makes it. What is left to clear away goes into `litter`. */
function draft({ path, bytes, from, mode, link }: Change, litter: { drafts: string[]; folders: string[] }): () => void {
  if (!bytes) {
    fs.accessSync(dirname(path), fs.constants.W_OK)
    return () => fs.rmSync(path, { force: true })
  }
  if (link && !fs.lstatSync(path, { throwIfNoEntry: false })) return () => fs.symlinkSync(link, path)
  const target = targetOf(path)
  const existing = fs.statSync(target, { throwIfNoEntry: false })
  if (existing && !existing.isFile()) throw new Error("it is not a regular file")
  if (existing) fs.accessSync(target, fs.constants.W_OK)
  for (let folder = dirname(target); !fs.existsSync(folder); folder = dirname(folder)) litter.folders.push(folder)
  fs.mkdirSync(dirname(target), { recursive: true })
  const like = existing ?? (from ? fs.statSync(from, { throwIfNoEntry: false }) : { mode })
  const file = join(dirname(target), `.stet-${randomUUID()}`)
  litter.drafts.push(file)
  fs.writeFileSync(file, bytes, { flag: "wx", mode: like?.mode })
  if (like?.mode) fs.chmodSync(file, like.mode)
  const made = fs.statSync(file)
  // A rename would cut a hard link or change the owner. The draft has shown that there is room to write in place.
  if (existing && (existing.nlink > 1 || existing.uid !== made.uid || existing.gid !== made.gid)) {
    return () => {
      fs.rmSync(file)
      fs.writeFileSync(target, bytes)
    }
  }
  return () => fs.renameSync(file, target)
}

/** Returns nothing on success, and otherwise a sentence that says what was and was not written. */
export function write(changes: Change[]): string | undefined {
  const litter = { drafts: [] as string[], folders: [] as string[] }
  const done: string[] = []
  let current = ""
  try {
    // Removals come last, so that a move that fails part-way loses no text.
    const steps = changes
      .toSorted((a, b) => Number(!a.bytes) - Number(!b.bytes))
      .map((change) => {
        current = change.path
        return { path: change.path, make: draft(change, litter) }
      })
    for (const { path, make } of steps) {
      current = path
      make()
      done.push(path)
    }
    return undefined
  } catch (error) {
    for (const file of litter.drafts) fs.rmSync(file, { force: true })
    for (const folder of litter.folders.toSorted().toReversed()) {
      if (fs.existsSync(folder) && fs.readdirSync(folder).length === 0) fs.rmdirSync(folder)
    }
    const applied = done.length > 0 ? `Only these were changed: ${done.join(", ")}.` : "No file was changed."
    return `Could not write ${current} (${(error as Error).message}). ${applied}`
  }
}
