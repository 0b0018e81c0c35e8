/** docs/tools.md says what happens past each. lua/stet/tools/ repeats `messageBytes` and `awayMs`. */
export const TOOL_LIMITS = {
  messageBytes: 16 * 1024 * 1024,
  /** In one set. */
  tools: 256,
  /** Running at once, for one producer. */
  calls: 1000,
  /** Messages that a producer holds for replay, and so the answers that the hub remembers. */
  unacknowledged: 10_000,
  /** Ended calls that a producer remembers. */
  endedCalls: 1000,
  /** Updates of one call that wait for the host to show them. */
  progressBacklog: 256,
  /** How long either side waits for the other. */
  awayMs: 30_000,
  /** How long the hub waits for the host: less than `awayMs`, so that a producer gets the refusal. */
  hostMs: 20_000,
}

export function checkSize(size: number): void {
  if (size > TOOL_LIMITS.messageBytes)
    throw new Error(`A message of ${size} bytes is over the limit of ${TOOL_LIMITS.messageBytes}`)
}

/** Forgets the oldest entries of `collection` that are beyond `size`. */
export function trim<Key>(collection: Map<Key, unknown> | Set<Key>, size: number): void {
  for (const key of collection.keys()) {
    if (collection.size <= size) return
    collection.delete(key)
  }
}
