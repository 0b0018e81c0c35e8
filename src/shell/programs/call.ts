import type { Content } from "../content.ts"
import { Unforeseeable } from "../doubts.ts"
import type { Expansion } from "../expand.ts"
import { type Shell, type Status, UNKNOWN_NAMES } from "../shell.ts"
import { stream, unknownOutput } from "../streams.ts"
import { UNKNOWN } from "../syntax.ts"

export interface Call extends Expansion {
  shell: Shell
}

/** A model of a program. `args` does not hold its name. */
export type Program = (call: Call) => Status

/** Writes to standard output; with no content, something unknown. */
export function print({ shell }: Call, content: Content = unknownOutput(shell.disk)): void {
  stream(shell, 1).write(content)
}

/** Marks a program that changes what its arguments name. An unknown argument may be any names or options, or none. */
export const writer =
  (program: Program): Program =>
  (call) => {
    const { doubts } = call.shell.disk
    doubts.step.writes = true
    if (call.args.includes(UNKNOWN)) doubts.lose(UNKNOWN_NAMES)
    return program(call)
  }

export interface Options {
  /** Values by the first name of each option given; a flag has the empty string. */
  given: Map<string, string[]>
  operands: string[]
}

/**
 * Reads arguments as GNU getopt does, and gives up on an option that is not in `spec`.
 * `spec` lists options with their other names, as in "r|R|recursive t|target=": `=` takes a value, `?` an attached one.
 */
export function options(args: string[], spec: string, { stopAtOperand = false } = {}): Options {
  const known = new Map<string, { key: string; takes?: string }>()
  for (const option of spec.split(" ")) {
    const names = option.replace(/[=?]$/, "").split("|")
    for (const name of names)
      known.set((name.length > 1 ? "--" : "-") + name, { key: names[0] as string, takes: /[=?]$/.exec(option)?.[0] })
  }
  const given = new Map<string, string[]>()
  const operands: string[] = []
  const rest = args.toReversed()

  /** Gives whether the option took what was attached to it. */
  function take(name: string, attached: string | undefined): boolean {
    const option = known.get(name)
    const value = option?.takes === "=" ? (attached ?? rest.pop()) : (option?.takes && attached) || ""
    if (!option || value === undefined) throw new Unforeseeable("has an option whose effect can't be foreseen")
    given
      .set(option.key, given.get(option.key) ?? [])
      .get(option.key)
      ?.push(value)
    return option.takes !== undefined
  }

  for (let arg = rest.pop(); arg !== undefined && arg !== "--"; arg = rest.pop()) {
    if (arg.startsWith("--")) {
      const [, name = "", value] = /^([^=]*)(?:=(.*))?$/s.exec(arg) ?? []
      if (!take(name, value) && value !== undefined) throw new Unforeseeable()
    } else if (/^-./s.test(arg)) {
      for (let at = 1; at < arg.length && !take(`-${arg[at]}`, arg.slice(at + 1) || undefined); ) at++
    } else {
      operands.push(arg)
      if (stopAtOperand) break
    }
  }
  return { given, operands: operands.concat(rest.reverse()) }
}
