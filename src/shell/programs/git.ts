import { Unforeseeable } from "../doubts.ts"
import { forEach, locate } from "../shell.ts"
import { cite, UNKNOWN } from "../syntax.ts"
import { enter } from "./builtins.ts"
import { type Call, options, type Program, print, writer } from "./call.ts"
import { removable, removeTree } from "./files.ts"
import { mv } from "./transfer.ts"

const READS = /^(status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|cat-file)$/
/** Git takes any unambiguous start of a long option. */
const WRITING_OPTION = /^(--ou|--op|--ext|-\w*O)/

function onlyIndex({ shell: { disk } }: Call): undefined {
  disk.doubts.tell(`${cite(disk.doubts.step.text)} changes Git's index, which is not shown.`)
}

const remove: Program = (call) => {
  const { shell } = call
  const { disk } = shell
  const { given, operands } = options(call.args, "f|force r q|quiet n|dry-run cached ignore-unmatch")
  if (given.has("n")) return undefined
  if (given.has("cached")) return onlyIndex(call)
  return forEach(shell, operands, (name) => {
    if (/^:|[*?[\\]/.test(name)) throw new Unforeseeable("has a pattern that Git matches against its index")
    const { path, entry } = removable(shell, name)
    if (entry.type === "none" || (entry.type === "folder" && !given.has("r"))) return undefined
    if (entry.type === "folder") disk.doubts.step.condition ??= { clause: "deletes only the files that Git tracks" }
    removeTree(disk, path)
    return undefined
  })
}

const move: Program = (call) => {
  const { given, operands } = options(call.args, "f|force v|verbose n|dry-run")
  if (given.has("n")) return undefined
  // Git moves all or nothing.
  if (
    operands.slice(0, -1).some((name) => locate(call.shell, name, false)?.entry.type === "none") &&
    call.shell.disk.doubts.sure
  )
    return false
  return mv({ ...call, args: [given.has("f") ? "-f" : "-n", "--", ...operands] })
}

export const git: Program = (outer) => {
  const { given, operands } = options(outer.args, "C= P|no-pager", { stopAtOperand: true })
  const [command = "", ...args] = operands
  const call = { ...outer, shell: { ...outer.shell }, args }
  for (const folder of given.get("C") ?? [])
    if (!enter(call.shell, folder, { physical: true })) call.shell.directory = undefined
  print(call)
  if (READS.test(command) && !args.some((arg) => arg === UNKNOWN || WRITING_OPTION.test(arg))) return undefined
  if (command === "add" && !args.some((arg) => arg === UNKNOWN || /^(-\w*e|--e)/.test(arg))) return onlyIndex(call)
  if (command !== "rm" && command !== "mv") throw new Unforeseeable()
  call.shell.disk.doubts.step.refusable = true
  return writer(command === "rm" ? remove : move)(call)
}
