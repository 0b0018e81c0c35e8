import { basename, dirname, join, parse } from "node:path"
import { LIMITS } from "../limits.ts"
import { Doubts, TooMuch } from "./doubts.ts"
import { type Entry, NONE, readEntry, readNames, SPECIAL } from "./entries.ts"

const MAX_LINKS = 40
const MAX_NAME_BYTES = 255
const MAX_PATH_BYTES = 4095
/** Names looked at and words made, in one analysis. */
const MAX_WORK = 1_000_000
/** Asking the real disk costs this much more than asking the model. */
const DISK_WORK = 20

export interface Place {
  /** Absolute, and free of symbolic links but for its last name. */
  path: string
  entry: Entry
  /** The folder that would hold it does not exist. */
  unreachable?: boolean
}

/** The disk as the command has left it so far: its changes, laid over the real one. */
export class Disk {
  readonly doubts = new Doubts()
  readonly changes = new Map<string, Entry>()
  /** Files that are being read by something that is still running. */
  readonly reading = new Set<string>()
  readonly #originals = new Map<string, Entry>()
  readonly #names = new Map<string, Set<string>>()
  readonly #listed = new Set<string>()
  readonly #changedFiles = new Set<string>()
  #work = MAX_WORK

  spend(work: number): void {
    this.#work -= work
    if (this.#work < 0) throw new TooMuch("The command reaches too many files or words to follow it to its end.")
  }

  original(path: string): Entry {
    let entry = this.#originals.get(path)
    if (!entry) {
      this.spend(DISK_WORK)
      const parent = dirname(path)
      entry = parent === path || this.original(parent).type === "folder" ? readEntry(path) : NONE
      this.#originals.set(path, entry)
    }
    return entry
  }

  /** Unlike `entry`, this is not a look that the current step relies on. */
  peek(path: string): Entry {
    return this.changes.get(path) ?? this.original(path)
  }

  entry(path: string): Entry {
    this.spend(1)
    const entry = this.peek(path)
    const { step } = this.doubts
    if (entry.step !== step && (entry.step?.condition || entry.step?.refusable)) step.reliesOn ??= entry.step
    return entry
  }

  /** Walks `name` from the folder `start` as the kernel does. A link at the end is followed only if `follow` is set. */
  find(start: string, name: string, follow: boolean): Place {
    if (Buffer.byteLength(name) > MAX_PATH_BYTES) return { path: start, entry: SPECIAL }
    let path = parse(name).root || start
    let links = 0
    const rest = name.split("/").reverse()
    for (let next = rest.pop(); next !== undefined; next = rest.pop()) {
      const folder = this.entry(path)
      if (folder.type === "special" || Buffer.byteLength(next) > MAX_NAME_BYTES) return { path, entry: SPECIAL }
      if (folder.type !== "folder") {
        const onlySlashes = next === "" && rest.every((part) => part === "")
        return {
          path: join(path, next, ...rest.reverse()),
          entry: NONE,
          unreachable: !onlySlashes || folder.type !== "none",
        }
      }
      const child = join(path, next)
      const entry = this.entry(child)
      if (entry.type === "link" && (follow || rest.length > 0)) {
        if (++links > MAX_LINKS) return { path: child, entry: SPECIAL }
        rest.push(...entry.target.split("/").reverse())
        path = parse(entry.target).root || path
      } else {
        path = child
      }
    }
    return { path, entry: this.entry(path) }
  }

  /** What a folder holds, sorted; nothing if it can't be read. */
  list(folder: string): string[] | undefined {
    const names = this.#namesIn(folder)
    if (!this.#listed.has(folder) && this.original(folder).type === "folder") {
      const real = readNames(folder, this.#work)
      if (!real) return undefined
      for (const name of real) names.add(name)
      this.#listed.add(folder)
    }
    this.spend(names.size)
    const exists = (path: string) => !this.changes.has(path) || this.entry(path).type !== "none"
    return [...names].filter((name) => exists(join(folder, name))).sort()
  }

  put(path: string, entry: Entry): Entry {
    const { doubts } = this
    doubts.step.writes = true
    if (this.reading.has(path)) doubts.lose("writes a file while it is being read")
    const old = this.peek(path)
    // A move counts once, at its new name.
    if (entry.origin && entry.origin !== path) this.#changedFiles.delete(entry.origin)
    if ([old, entry].some(({ type }) => type !== "folder" && type !== "none")) this.#changedFiles.add(path)
    if (this.#changedFiles.size > LIMITS.files) {
      throw new TooMuch(`The command changes more than ${LIMITS.files} files; the rest are not listed.`)
    }
    const stamped = { ...entry, step: doubts.step }
    if (stamped.type === "none") stamped.lingers = old.type === "file" && doubts.step.condition !== undefined
    this.changes.set(path, stamped)
    this.#namesIn(dirname(path)).add(basename(path))
    return stamped
  }

  /** Makes, replaces or removes a name, which takes the right to write in its folder. */
  place(path: string, entry: Entry): Entry {
    if (this.peek(dirname(path)).readOnly) this.doubts.lose("changes a folder that is read-only to you")
    return this.put(path, entry)
  }

  #namesIn(folder: string): Set<string> {
    const names = this.#names.get(folder) ?? new Set()
    this.#names.set(folder, names)
    return names
  }
}
