// Follows one simple command.
import { type Expansion, expand } from "./expand.ts"
import { assign } from "./programs/builtins.ts"
import { runProgram } from "./programs/index.ts"
import { attempt, type Shell, type Status } from "./shell.ts"
import { redirect, stream, unknownOutput } from "./streams.ts"
import { type Command, UNKNOWN } from "./syntax.ts"

const MAY_HAVE_STOPPED = { clause: "runs only if the shell has not stopped by then" }

/** Runs `action` with the redirections open, as one step. */
export function runStep(
  shell: Shell,
  { text, redirects, words = [] }: Pick<Command, "text" | "redirects"> & Partial<Pick<Command, "words">>,
  action: (expansion: Expansion) => Status,
): Status {
  const { disk, streams } = shell
  const { doubts } = disk
  if (!shell.piped) disk.reading.clear()
  const condition = shell.stopped && !shell.condition?.unordered ? MAY_HAVE_STOPPED : shell.condition
  return doubts.during({ text, condition }, () => {
    // Words come first: a pattern does not match a file that the redirections make.
    const expansion = expand(shell, words)
    const result = redirect(shell, redirects) && attempt(shell, () => action(expansion))
    const status = doubts.sure && !doubts.step.refusable && doubts.step.condition === condition ? result : undefined
    if (!status) stream(shell, 2).write(unknownOutput(disk))
    shell.streams = streams
    return status
  })
}

export function runCommand(shell: Shell, command: Command): Status {
  return runStep(shell, command, (expansion) => {
    assign(shell, command.variables)
    const status = expansion.args.length === 0 || runProgram({ shell, ...expansion })
    // A substitution may fail, and so may an unset variable under `set -u`.
    return (command.variables.length > 0 && /[$`]/.test(command.text)) || expansion.args.includes(UNKNOWN)
      ? undefined
      : status
  })
}
