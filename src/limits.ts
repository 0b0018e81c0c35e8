const MIB = 1024 * 1024

/** What a review takes on. docs/limits.md says what happens past each. */
export const LIMITS = {
  fileBytes: 32 * MIB,
  files: 2000,
  queue: 1000,
  messageBytes: 128 * MIB,
}
