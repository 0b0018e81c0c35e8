// Programs that change no file, unless an option says so.
import { Unforeseeable } from "../doubts.ts"
import { target } from "../shell.ts"
import { rewrite, stream, unknownOutput } from "../streams.ts"
import { UNKNOWN } from "../syntax.ts"
import { options, type Program, print } from "./call.ts"

/** No argument makes these write. */
export const READ_ONLY = new Set(
  `basename cmp comm cut df diff dirname du egrep fgrep grep head id jq ls md5sum nl od paste pwd readlink realpath rev
  seq sha1sum sha256sum sleep stat tac tail times tr type uname wc which whoami`.split(/\s+/),
)

export const reader: Program = (call) => {
  stream(call.shell, 0).read()
  print(call)
  return undefined
}

const readsUnless =
  (writing: RegExp): Program =>
  (call) => {
    if (call.args.some((arg) => arg === UNKNOWN || writing.test(arg))) throw new Unforeseeable()
    return reader(call)
  }

const sort: Program = (call) => {
  const { shell } = call
  const { given } = options(
    call.args,
    "o|output= k|key= t|field-separator= b d f g h n|numeric-sort r|reverse s u|unique V z",
  )
  if (call.args.includes(UNKNOWN)) shell.disk.doubts.lose()
  for (const name of given.get("o") ?? []) {
    shell.disk.doubts.step.refusable = true
    rewrite(shell.disk, target(shell, name, true), () => unknownOutput(shell.disk))
  }
  return reader(call)
}

/** Its second operand is a file to write. */
const uniq: Program = (call) => {
  if (options(call.args, "c|count d u i").operands.length > 1 || call.args.includes(UNKNOWN)) throw new Unforeseeable()
  return reader(call)
}

/** `-v` evaluates an array index, which can hold a command. */
const test = readsUnless(/^-v$/)

export const READERS: Record<string, Program> = {
  find: readsUnless(/^-(delete|exec|ok|fprint|fls)/),
  rg: readsUnless(/^--(pre|hostname-bin)/),
  tree: readsUnless(/^-\w*[oR]/),
  date: readsUnless(/^(-\w*s|--s|\d)/),
  sort,
  uniq,
  test,
  "[": test,
}
