import { contentReader } from "./content.ts"
import type { Disk } from "./disk.ts"
import { caveat } from "./doubts.ts"
import type { FileEffect } from "./effects.ts"
import type { Entry } from "./entries.ts"

const isListed = (entry: Entry) => entry.type !== "none" && entry.type !== "folder"

/** Why an entry has no text to show. */
function oddity(entry: Entry): string | undefined {
  if (entry.type === "link") return `It is a symbolic link to ${entry.target}.`
  return entry.type === "special" ? "It is not a file that can be read." : undefined
}

/** Compares the model with the real disk: one effect for each path that ends up different. */
export function netEffects(disk: Disk): FileEffect[] {
  const read = contentReader()
  const effects = new Map<string, FileEffect>()
  const moved = new Set<string>()

  for (const [path, entry] of disk.changes) {
    const original = disk.original(path)
    const doubt = (entry.step && caveat(entry.step)) ?? disk.doubts.lost
    if (!isListed(entry)) {
      const unknown = doubt ?? oddity(original)
      if (isListed(original)) effects.set(path, { path, kind: "delete", ...(unknown && { unknown }) })
      else if (entry.type === "none" && entry.lingers) effects.set(path, { path, kind: "add", unknown })
      continue
    }

    const content = entry.type === "file" ? entry.content : { unknown: oddity(entry) as string }
    const after = doubt && !("unknown" in content) ? doubt : read(content)
    if (typeof after !== "string" && original.type === "file" && "size" in original.content) {
      const before = original.content.size === after.length && read(original.content)
      if (before instanceof Buffer && before.equals(after)) continue
    }
    const shown = typeof after === "string" ? { unknown: after } : { after }
    const from = entry.origin
    if (from && !isListed(original) && !isListed(disk.peek(from)) && !moved.has(from)) {
      moved.add(from)
      effects.set(path, { path, kind: "move", from, ...shown })
    } else {
      effects.set(path, { path, kind: isListed(original) ? "update" : "add", ...shown })
    }
  }
  return [...effects.values()].filter(({ path }) => !moved.has(path))
}
