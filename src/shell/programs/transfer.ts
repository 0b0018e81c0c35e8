// cp and mv, as in GNU coreutils.
import { basename, join, relative, resolve, sep } from "node:path"
import type { Disk, Place } from "../disk.ts"
import { Unforeseeable } from "../doubts.ts"
import { NONE } from "../entries.ts"
import { forEach, locate, type Shell, type Status, target } from "../shell.ts"
import { rewrite, unknownOutput } from "../streams.ts"
import { UNKNOWN } from "../syntax.ts"
import { type Call, type Options, options, type Program, print } from "./call.ts"
import { children, removable } from "./files.ts"

const COMMON = "f|force n|no-clobber v|verbose t|target-directory= T|no-target-directory"

/** Pairs each source with the name that it gets. */
function transfer(call: Call, { given, operands }: Options, action: (from: string, to: string) => Status): Status {
  const { shell } = call
  const [folder, ...others] = given.get("t") ?? []
  const destination = folder ?? operands.at(-1)
  const sources = folder === undefined ? operands.slice(0, -1) : operands
  if (destination === undefined || sources.length === 0) return false
  if (call.unordered.has(destination) || others.length > 0 || (folder && given.has("T"))) throw new Unforeseeable()
  if (given.has("v")) print(call)

  const { entry } = target(shell, destination, true)
  const into = entry.type === "folder" && !given.has("T")
  if (!into && (sources.length > 1 || folder !== undefined)) return false
  const names = sources.map((name) => basename(name))
  if (new Set(names).size < names.length || names.includes("..")) throw new Unforeseeable()

  return forEach(shell, sources, (from) => {
    const to = !into ? destination : from === UNKNOWN ? UNKNOWN : `${destination}/${basename(from)}`
    const source = locate(shell, from, false)?.entry.type ?? "none"
    if (source === "none" && !shell.disk.doubts.sure) {
      // An earlier step may make the source.
      rewrite(shell.disk, target(shell, to, true), () => unknownOutput(shell.disk))
    }
    if (!given.has("n") || target(shell, to, false).entry.type === "none") return action(from, to)
    if (source === "folder") throw new Unforeseeable()
    // Releases differ on whether skipping a file is a failure.
    return undefined
  })
}

/** Gives nothing where the transfer surely fails. */
function destinationOf(shell: Shell, source: Place, name: string): Place | undefined {
  const place = target(shell, name, false)
  if (source.entry.type === "none" || (place.unreachable && shell.disk.doubts.sure)) return undefined
  const same = source.entry.inode !== undefined && source.entry.inode === place.entry.inode
  const inside = (place.path + sep).startsWith(source.path + sep)
  if (same || inside) throw new Unforeseeable()
  if (!name.endsWith("/")) return place
  if (place.entry.type !== "none" || locate(shell, name.replace(/(?<=[^/])\/+$/, ""), false)?.entry.type !== "none")
    throw new Unforeseeable()
  return source.entry.type === "folder" ? { ...place, path: resolve(place.path) } : undefined
}

function copyTree(disk: Disk, from: string, to: string): void {
  const [source, old] = [disk.entry(from), disk.entry(to)]
  if (source.type === "folder" && (old.type === "none" || old.type === "folder")) {
    if (old.type === "none") disk.place(to, { type: "folder" })
    for (const name of children(disk, from)) copyTree(disk, join(from, name), join(to, name))
  } else if (source.type === "file" && old.type === "none") {
    disk.place(to, { type: "file", content: source.content, readOnly: source.readOnly })
  } else if (source.type === "file" && old.type === "file") {
    rewrite(disk, { path: to, entry: old }, () => source.content)
  } else if (source.type === "link" && old.type === "none") {
    disk.place(to, { type: "link", target: source.target })
  } else {
    throw new Unforeseeable()
  }
}

export const cp: Program = (call) => {
  const { shell } = call
  const parsed = options(call.args, `${COMMON} r|R|recursive a|archive p`)
  const recursive = parsed.given.has("r") || parsed.given.has("a")
  return transfer(call, parsed, (from, to) => {
    const source = target(shell, from, !recursive)
    if (source.entry.type === "folder" && !recursive) return false
    // BSD's cp takes `folder/` to mean what is in it.
    if (from.endsWith("/") && process.platform !== "linux") throw new Unforeseeable()
    let place = destinationOf(shell, source, to)
    if (!place) return false
    if (place.entry.type === "link" && source.entry.type === "file") {
      place = target(shell, to, true)
      if (place.entry.type !== "file" || place.path === source.path) throw new Unforeseeable()
    }
    // What is copied up into its own parent may overwrite itself.
    if (
      source.path.startsWith(place.path + sep) &&
      shell.disk.entry(join(source.path, relative(place.path, source.path).split(sep)[0] as string)).type !== "none"
    )
      throw new Unforeseeable()
    copyTree(shell.disk, source.path, place.path)
    return true
  })
}

function moveTree(disk: Disk, from: string, to: string): void {
  const entry = disk.entry(from)
  if (entry.type === "special") throw new Unforeseeable("moves something that is not a file that can be read")
  if (entry.type === "folder") {
    disk.place(to, entry)
    for (const name of children(disk, from)) moveTree(disk, join(from, name), join(to, name))
  }
  disk.place(from, NONE)
  if (entry.type !== "folder") disk.place(to, entry)
}

export const mv: Program = (call) => {
  const { shell } = call
  const parsed = options(call.args, COMMON)
  if (parsed.given.has("f") && parsed.given.has("n")) throw new Unforeseeable()
  return transfer(call, parsed, (from, to) => {
    const source = removable(shell, from)
    const place = destinationOf(shell, source, to)
    if (!place) return false
    const replacesFile = source.entry.type !== "folder" && (place.entry.type === "file" || place.entry.type === "link")
    if (place.entry.type !== "none" && !replacesFile) throw new Unforeseeable()
    if (source.entry.type === "link" && target(shell, from, true).path === place.path) throw new Unforeseeable()
    moveTree(shell.disk, source.path, place.path)
    return true
  })
}
