import { readFileSync } from "node:fs"
import { LIMITS } from "../limits.ts"

/** Bytes, described without reading or copying them: most are never needed. */
export type Content = Known | { unknown: string }

type Known = { size: number } & ({ bytes: Buffer } | { path: string } | { head: Known; tail: Known })

/** Joining pieces below this size keeps their number in proportion to the text. */
const SMALL = 4096

export function literal(text: string): Content {
  const bytes = Buffer.from(text)
  return { size: bytes.length, bytes }
}

export const EMPTY = literal("")

export function concat(head: Content, tail: Content): Content {
  if ("unknown" in head) return head
  if ("unknown" in tail || head.size === 0) return tail
  if (tail.size === 0) return head
  const size = head.size + tail.size
  if (size < SMALL && "bytes" in head && "bytes" in tail)
    return { size, bytes: Buffer.concat([head.bytes, tail.bytes]) }
  return { size, head, tail }
}

/** Makes a function that gives the bytes of a content, or a sentence on why not. All its calls share one allowance. */
export function contentReader(): (content: Content) => Buffer | string {
  let allowance = LIMITS.messageBytes / 2
  let pieces = 1_000_000
  const files = new Map<string, Buffer>()
  const read = (path: string) => files.get(path) ?? files.set(path, readFileSync(path)).get(path)

  return (content) => {
    if ("unknown" in content) return content.unknown
    if (content.size > LIMITS.fileBytes) return "It is too large to show."
    const tooMuch = "The command writes too much to show it all."
    if (content.size > allowance) return tooMuch
    allowance -= content.size
    const chunks: Buffer[] = []
    const stack = [content]
    for (let piece = stack.pop(); piece; piece = stack.pop()) {
      if (pieces-- < 0) return tooMuch
      if ("head" in piece) stack.push(piece.tail, piece.head)
      else chunks.push("bytes" in piece ? piece.bytes : (read(piece.path) as Buffer))
    }
    return Buffer.concat(chunks)
  }
}
