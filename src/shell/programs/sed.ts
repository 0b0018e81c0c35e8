import { Unforeseeable } from "../doubts.ts"
import { forEach, target } from "../shell.ts"
import { stream, unknownOutput } from "../streams.ts"
import { UNKNOWN } from "../syntax.ts"
import { options, type Program, print } from "./call.ts"

const SPEC = "i|in-place? e|expression= n|quiet|silent E|r|regexp-extended s|separate z|null-data u|unbuffered"

/** A regular expression up to `end`. Implementations differ on a delimiter in brackets, so none may be there. */
const regex = (end: string) =>
  String.raw`(?:(?!${end})[^\\\n[]|\\.|\[\^?(?!\^)(?:\]|(?!\]))(?:\[:\w+:\]|(?!${end})[^\]\n[])*\])*${end}`
const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|\+\d+|/${regex("/")}I?)`
const SUBSTITUTE = String.raw`s([/|#,@:!%~_;])${regex(String.raw`\1`)}(?:(?!\1)[^\\\n]|\\[^])*\1[gpiImM\d]*`
const ACTION = String.raw`(?:\{|[aic][ \\](?:\\[^]|[^\\\n])*|(?:${SUBSTITUTE}|[dDpPqnNgGhHx=}]) *(?=[;\n}]|$))`
const COMMAND = new RegExp(String.raw`[\s;]*(?:${ADDRESS}(?:,${ADDRESS})? *(?:! *)?)?${ACTION}`, "gy")

/** sed's `w` and `e` write files and run commands, so a script counts only if every command in it is known. */
const onlyEditsText = (script: string) => /^[\s;]*$/.test(script.replace(COMMAND, ""))

export const sed: Program = (call) => {
  const { shell } = call
  const { disk } = shell
  // BSD's sed takes the suffix as an argument of its own.
  const args = call.args.filter((arg, index) => arg !== "" || call.args[index - 1] !== "-i")
  const { given, operands } = options(args, SPEC)
  const script = given.get("e")?.join("\n") ?? operands.shift() ?? ""
  if (args.includes(UNKNOWN) || !onlyEditsText(script))
    disk.doubts.lose("has a script or arguments that may write other files")
  stream(shell, 0).read()
  print(call)

  const suffix = given.get("i")?.at(-1)
  if (suffix === undefined) return undefined
  if (/[*/]/.test(suffix)) throw new Unforeseeable()
  // A faulty script makes no backup.
  if (suffix) disk.doubts.step.refusable = true
  forEach(shell, operands, (name) => {
    const { path, entry } = target(shell, name, false)
    if (entry.type === "none") return false
    if (entry.type === "folder") throw new Unforeseeable()
    const backup = suffix ? target(shell, name + suffix, false) : undefined
    if (backup && (entry.type !== "file" || !["none", "file"].includes(backup.entry.type))) throw new Unforeseeable()
    if (entry.type !== "file") disk.doubts.lose("edits something that is not a plain file")
    if (backup) disk.place(backup.path, { ...entry, origin: undefined })
    disk.place(path, { type: "file", content: unknownOutput(disk), origin: entry.origin, readOnly: entry.readOnly })
    return true
  })
  return undefined
}
