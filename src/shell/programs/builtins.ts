// What changes the shell itself.
import { homedir } from "node:os"
import { resolve } from "node:path"
import { Unforeseeable } from "../doubts.ts"
import { locate, type Shell, type Status } from "../shell.ts"
import { stream, unknownOutput } from "../streams.ts"
import { UNKNOWN } from "../syntax.ts"
import { options, type Program } from "./call.ts"

/** Variables that change how words expand, which program runs, or what a known one does. */
const POTENT =
  /^(\0|(cd|f)?path$|[A-Z_]*(PATH|HOME|PWD|ENV|PAGER|OPTS|OPTIND|RANDOM|NULLCMD)$|IFS$|PS4$|ZDOTDIR$|(BASH|GLOB|EXEC|POSIX|LD_|DYLD_|GIT_|SUDO_))/

export function assign(shell: Shell, names: string[]): void {
  if (names.some((name) => POTENT.test(name) || !/^\w+$/.test(name))) {
    shell.disk.doubts.lose("sets a variable that changes what commands do")
  }
}

export function enter(shell: Shell, name: string, { physical = false } = {}): Status {
  const { disk } = shell
  const place = locate(shell, name, true)
  const shown = physical ? place?.path : resolve(shell.directory?.shown ?? "/", name)
  if (place?.entry.type === "none" && !name.includes("..") && disk.doubts.sure) return false
  // After a symbolic link, `..` means one thing to the shell and another to the kernel.
  const isClear = place?.entry.type === "folder" && shown && disk.find(shown, shown, true).path === place.path
  shell.directory = isClear ? { shown, path: place.path, entry: place.entry } : undefined
  return isClear ? true : undefined
}

const cd: Program = ({ shell, args }) => {
  const before = { ...shell }
  shell.directory = undefined
  const { given, operands } = options(args, "P")
  const [name = homedir()] = operands
  if (name === "-" || operands.length > 1 || (process.env.CDPATH && !/^(\.{0,2}\/|\.\.?$)/.test(name))) {
    stream(shell, 1).write(unknownOutput(shell.disk))
    return undefined
  }
  shell.directory = before.directory
  const status = enter(shell, name, { physical: given.has("P") })
  if (!shell.disk.doubts.lost && shell.disk.doubts.step.reliesOn && !shell.condition) shell.directory = undefined
  return status
}

const set: Program = ({ shell, args }) => {
  if (!/^( -[eu]+| -[eu]*o (pipefail|errexit|nounset))+$/.test(` ${args.join(" ")}`)) throw new Unforeseeable()
  shell.strict = true
  return true
}

const exit: Program = ({ shell }) => {
  shell.stopped = "surely"
  return undefined
}

const declare: Program = ({ shell, args }) => {
  if (args.length === 0) throw new Unforeseeable()
  assign(
    shell,
    args.map((arg) => arg.split("=")[0] as string),
  )
  return true
}

const runsAnything: Program = ({ shell }) => {
  shell.directory = undefined
  throw new Unforeseeable()
}

export const BUILTINS: Record<string, Program> = {
  cd,
  set,
  exit,
  export: declare,
  ":": () => true,
  ...Object.fromEntries(["eval", "source", ".", "pushd", "popd", UNKNOWN].map((name) => [name, runsAnything])),
}
