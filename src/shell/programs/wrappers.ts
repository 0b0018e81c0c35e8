// Programs that run another.
import { Unforeseeable } from "../doubts.ts"
import { type Shell, UNKNOWN_NAMES } from "../shell.ts"
import { UNKNOWN } from "../syntax.ts"
import { assign, enter } from "./builtins.ts"
import { type Call, options, type Program } from "./call.ts"
import { READ_ONLY, reader } from "./readers.ts"

/** What dash, or Bash under the name sh, reads in another way. */
const NOT_POSIX = /\{[^\s{}]*(,|\.\.)|&>|>&[^\d]|\|&|<<<|\$'|\[[[^]|echo\s+\S?-/

const leading = (args: string[], spec: string) => options(args, spec, { stopAtOperand: true })

const interpreter =
  (posix: boolean): Program =>
  ({ shell, args }) => {
    const { given, operands } = leading(args, "c l|login e u o= noprofile norc")
    const [script = UNKNOWN] = operands
    if (!given.has("c") || script === UNKNOWN || given.get("o")?.some((name) => name !== "pipefail"))
      throw new Unforeseeable()
    const { doubts } = shell.disk
    shell.disk.spend(script.length >> 3)
    if ((posix && NOT_POSIX.test(script)) || doubts.step.reliesOn) doubts.lose()
    const { condition, refusable } = doubts.step
    const child: Shell = {
      ...shell,
      condition: condition ?? (refusable ? { clause: "runs only if it is permitted" } : undefined),
      // A POSIX shell also ends on some failed redirections.
      strict: posix || given.has("e") || given.has("u"),
    }
    return shell.source(child, script)
  }

/** `inShell` runs builtins too; `spawn` only programs. */
export function wrappers(inShell: Program, spawn: Program): Record<string, Program> {
  function withVariables(call: Call, operands: string[], folder?: string) {
    const shell = { ...call.shell }
    if (folder !== undefined && !enter(shell, folder, { physical: true })) throw new Unforeseeable()
    const start = operands.findIndex((arg) => !arg.includes("="))
    if (start < 0) return reader(call)
    assign(
      shell,
      operands.slice(0, start).map((arg) => arg.split("=")[0] as string),
    )
    return spawn({ ...call, shell, args: operands.slice(start) })
  }

  return {
    bash: interpreter(false),
    zsh: interpreter(false),
    sh: interpreter(true),
    dash: interpreter(true),
    command(call) {
      const { given, operands } = leading(call.args, "p v|V")
      return given.has("v") ? reader(call) : inShell({ ...call, args: operands })
    },
    env(call) {
      const { given, operands } = leading(call.args, "C|chdir=")
      return withVariables(call, operands, given.get("C")?.at(-1))
    },
    sudo(call) {
      call.shell.disk.doubts.step.refusable = true
      return withVariables(call, leading(call.args, "n|non-interactive E H u|user=").operands)
    },
    nice: (call) => spawn({ ...call, args: leading(call.args, "").operands }),
    timeout(call) {
      call.shell.disk.doubts.step.condition ??= { clause: "may be stopped before it ends" }
      return spawn({ ...call, args: leading(call.args, "k= s=").operands.slice(1) })
    },
    xargs(call) {
      const [name = ""] = leading(call.args, "0 r n= P=").operands
      if (!READ_ONLY.has(name) && name !== "cat") throw new Unforeseeable(UNKNOWN_NAMES)
      return reader(call)
    },
  }
}
