// Files as exact bytes. Synchronous, so that nothing of the agent's runs between a look and what follows from it.
import { isUtf8 } from "node:buffer"
import { lstatSync, readFileSync, readlinkSync, statSync } from "node:fs"
import { LIMITS } from "../limits.ts"
import type { Snapshot } from "../protocol.ts"

function read(path: string, room: number): Snapshot {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) return { path }
    // Opening a FIFO would block.
    if (!stats.isFile()) return { path, unreadable: "it is not a regular file" }
    if (stats.size > room) return { path, unreadable: `it is too large (${stats.size} bytes)` }
    const bytes = readFileSync(path)
    const link = lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined
    return { path, bytes, mode: stats.mode, link, lossy: isUtf8(bytes) ? undefined : bytes.toString() }
  } catch (error) {
    return { path, unreadable: (error as Error).message }
  }
}

export function snapshot(paths: Iterable<string>): Snapshot[] {
  let room = LIMITS.messageBytes
  return [...new Set(paths)].slice(0, LIMITS.files).map((path) => {
    const file = read(path, Math.min(room, LIMITS.fileBytes))
    room -= file.bytes?.length ?? 0
    return file
  })
}

export function sameBytes(a?: Uint8Array, b?: Uint8Array): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b
}

export function sameFiles(a: Snapshot[], b: Snapshot[]): boolean {
  return (
    a.length === b.length &&
    a.every((file, i) => sameBytes(file.bytes, b[i]?.bytes) && file.unreadable === b[i]?.unreadable)
  )
}
