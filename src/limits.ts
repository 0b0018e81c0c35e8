import type { PreTool } from "./protocol.ts"

const MIB = 1024 * 1024

/** What a review takes on. docs/limits.md says what happens past each. */
export const LIMITS = {
  fileBytes: 32 * MIB,
  files: 2000,
  queue: 1000,
  messageBytes: 128 * MIB,
}

function size(value: unknown): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length
  return typeof value === "object" && value ? Object.values(value).reduce((sum, item) => sum + size(item), 0) : 0
}

/** Names the limit that a firing is past, with `queued` others before it. */
export function excess(firing: PreTool, queued: number): string | undefined {
  if (queued >= LIMITS.queue) return `${LIMITS.queue} requests are waiting already`
  if (Object.keys(firing.paths).length > LIMITS.files) return `a change touches more than ${LIMITS.files} files`
  if (size(firing) > LIMITS.messageBytes) return `a request is larger than ${LIMITS.messageBytes / MIB} MiB`
  return undefined
}
