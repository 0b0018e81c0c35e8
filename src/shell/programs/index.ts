import { Unforeseeable } from "../doubts.ts"
import type { Status } from "../shell.ts"
import { BUILTINS } from "./builtins.ts"
import { type Call, type Program, print, writer } from "./call.ts"
import { chmod, mkdir, rm, rmdir, touch, truncate, unlink } from "./files.ts"
import { git } from "./git.ts"
import { READ_ONLY, READERS, reader } from "./readers.ts"
import { sed } from "./sed.ts"
import { cat, echo, printf, tee } from "./text.ts"
import { cp, mv } from "./transfer.ts"
import { wrappers } from "./wrappers.ts"

const WRITERS = { chmod, cp, mkdir, mv, rm, rmdir, touch, truncate, unlink }

const PROGRAMS = new Map<string, Program>(
  Object.entries({
    ...Object.fromEntries(Object.entries(WRITERS).map(([name, program]) => [name, writer(program)])),
    ...{ cat, echo, git, printf, sed, tee },
    ...READERS,
    ...wrappers(runProgram, spawn),
    true: () => true,
    false: () => false,
  }),
)

function spawn(call: Call): Status {
  const [path = "", ...args] = call.args
  const name = path.replace(/^(\/usr)?\/bin\//, "")
  const program = READ_ONLY.has(name) ? reader : PROGRAMS.get(name)
  call.shell.disk.spend(args.length)
  if (program) return program({ ...call, args })
  print(call)
  throw new Unforeseeable()
}

/** `args` starts with the name of a builtin or a program. */
export function runProgram(call: Call): Status {
  const [name = "", ...args] = call.args
  return Object.hasOwn(BUILTINS, name) ? BUILTINS[name]?.({ ...call, args }) : spawn(call)
}
