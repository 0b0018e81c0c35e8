// Programs that make, empty and remove files and folders.
import { basename, dirname, join } from "node:path"
import { EMPTY } from "../content.ts"
import type { Disk } from "../disk.ts"
import { Unforeseeable } from "../doubts.ts"
import { NONE } from "../entries.ts"
import { forEach, locate, type Shell, type Status, target } from "../shell.ts"
import { rewrite, unknownOutput } from "../streams.ts"
import { cite } from "../syntax.ts"
import { options, type Program, print } from "./call.ts"

export function children(disk: Disk, folder: string): string[] {
  const names = disk.list(folder)
  if (!names) throw new Unforeseeable("reaches a folder that can't be read")
  return names
}

/** Locates a name to remove or move. Programs differ on `.`, `..` and `link/`. */
export function removable(shell: Shell, name: string) {
  const place = target(shell, name, false)
  const isLink = locate(shell, name.replace(/(?<!\/)\/+$/, ""), false)?.entry.type === "link"
  if (/^\.{0,2}$/.test(basename(name)) || (isLink && name.endsWith("/"))) throw new Unforeseeable()
  return place
}

export function removeTree(disk: Disk, path: string): void {
  const { type } = disk.entry(path)
  if (type === "special") disk.doubts.lose("removes something that is not a file that can be read")
  if (type === "folder") for (const name of children(disk, path)) removeTree(disk, join(path, name))
  disk.place(path, NONE)
}

export const rm: Program = (call) => {
  const { shell } = call
  const { given, operands } = options(call.args, "f|force r|R|recursive d|dir v|verbose")
  if (given.has("v")) print(call)
  if (operands.length === 0) return given.has("f")
  return forEach(shell, operands, (name) => {
    const { path, entry } = removable(shell, name)
    if (entry.type === "none") return given.has("f")
    if (entry.type === "folder" && !given.has("r") && !(given.has("d") && children(shell.disk, path).length === 0))
      return false
    removeTree(shell.disk, path)
    return true
  })
}

export const unlink: Program = (call) => {
  const { operands } = options(call.args, "")
  return operands.length === 1 && rm({ ...call, args: ["--", ...operands] })
}

export const rmdir: Program = ({ shell, args }) =>
  forEach(shell, options(args, "").operands, (name) => {
    const { path, entry } = removable(shell, name)
    if (entry.type !== "folder" || children(shell.disk, path).length > 0) return false
    removeTree(shell.disk, path)
    return true
  })

function makeFolder(shell: Shell, name: string, parents: boolean): Status {
  const { disk } = shell
  if (parents && target(shell, name, true).entry.type === "folder") return true
  if (parents && dirname(name) !== name && !makeFolder(shell, dirname(name), true)) return false
  const { path, entry, unreachable } = target(shell, name.replace(/(?<=[^/])\/+$/, ""), false)
  if (entry.type !== "none" || unreachable) return parents && entry.type === "folder"
  disk.place(path, { type: "folder" })
  return true
}

export const mkdir: Program = (call) => {
  const { given, operands } = options(call.args, "p|parents v|verbose")
  if (given.has("v")) print(call)
  return forEach(call.shell, operands, (name) => makeFolder(call.shell, name, given.has("p")))
}

export const touch: Program = ({ shell, args }) => {
  const { given, operands } = options(args, "a m c|no-create")
  return forEach(shell, operands, (name) => {
    if (name === "-" || name.endsWith("/")) throw new Unforeseeable()
    const place = target(shell, name, true)
    if (place.entry.type !== "none") return !place.entry.readOnly || undefined
    if (given.has("c")) return place.unreachable ? undefined : true
    return rewrite(shell.disk, place, () => EMPTY) !== undefined
  })
}

export const truncate: Program = ({ shell, args }) => {
  const { given, operands } = options(args, "s|size= c|no-create")
  const size = given.get("s")?.join()
  if (size === undefined) return false
  if (size !== "0") shell.disk.doubts.step.refusable = true
  return forEach(shell, operands, (name) => {
    if (name.endsWith("/")) throw new Unforeseeable()
    const place = target(shell, name, true)
    if (place.entry.type === "none" && given.has("c")) return undefined
    return rewrite(shell.disk, place, () => (size === "0" ? EMPTY : unknownOutput(shell.disk))) !== undefined
  })
}

/** Only modes that leave a file readable and writable: with others, later steps may fail. */
export const chmod: Program = ({ shell, args }) => {
  const [mode = "", ...names] = options(args, "").operands
  const { doubts } = shell.disk
  if (!/^([ugoa]*\+[rx]+|0?[67][0-7]{2})$/.test(mode)) throw new Unforeseeable()
  doubts.tell(`${cite(doubts.step.text)} changes permissions, which are not shown.`)
  return forEach(shell, names, (name) => {
    const { entry } = target(shell, name, true)
    if (entry.type !== "file" || entry.readOnly) throw new Unforeseeable()
    // Only a file's owner may change its mode.
    return entry.origin === undefined || undefined
  })
}
