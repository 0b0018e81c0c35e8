// Programs whose output can be known.
import { type Content, concat, EMPTY, literal } from "../content.ts"
import { Unforeseeable } from "../doubts.ts"
import { forEach, type Stream } from "../shell.ts"
import { openInput, openOutput, stream, unknownOutput } from "../streams.ts"
import { UNKNOWN } from "../syntax.ts"
import { type Call, options, type Program, print } from "./call.ts"

const ESCAPES: Record<string, string> = { "\\n": "\n", "\\t": "\t", "\\r": "\r", "\\\\": "\\", "%%": "%" }

const isLiteral = ({ args, unordered, shell }: Call) =>
  !args.includes(UNKNOWN) && unordered.size === 0 && !shell.disk.doubts.step.reliesOn

/** Shells differ on backslashes, and on every option but a single `-n`. */
export const echo: Program = (call) => {
  const bare = call.args[0] === "-n"
  const words = call.args.slice(bare ? 1 : 0)
  const text = words.join(" ")
  const agreed = isLiteral(call) && !text.includes("\\") && !/^-([neE]*|-help|-version)$/.test(words[0] ?? "")
  print(call, agreed ? literal(bare ? text : `${text}\n`) : undefined)
  return true
}

function format({ shell }: Call, template: string, values: string[]): string | undefined {
  const pieces = template.split(/(%.?|\\.?)/s)
  let text = ""
  let used = 0
  do {
    shell.disk.spend(pieces.length + (template.length >> 5))
    for (const [index, piece] of pieces.entries()) {
      const isValue = piece === "%s" || (piece === "%d" && /^(0|-?[1-9]\d{0,8})$/.test(values[used] ?? ""))
      const next = index % 2 === 0 ? piece : isValue ? (values[used++] ?? "") : ESCAPES[piece]
      if (next === undefined) return undefined
      text += next
    }
  } while (used > 0 && used < values.length)
  return used === 0 && values.length > 0 ? undefined : text
}

export const printf: Program = (call) => {
  const [template, ...values] = call.args.slice(call.args[0] === "--" ? 1 : 0)
  // `-v` and `%n` set variables.
  if (call.args[0] === UNKNOWN || call.args[0]?.startsWith("-v") || template?.includes("%n")) throw new Unforeseeable()
  const isOption = call.args[0] !== "--" && template?.startsWith("-")
  const text = template !== undefined && !isOption && isLiteral(call) ? format(call, template, values) : undefined
  print(call, text === undefined ? undefined : literal(text))
  return text !== undefined || undefined
}

export const cat: Program = (call) => {
  const { shell, args } = call
  let all: Content = isLiteral(call) && !args.some((arg) => /^-./s.test(arg)) ? EMPTY : unknownOutput(shell.disk)
  for (const name of args.length > 0 ? args : ["-"]) {
    const content = (name === "-" ? stream(shell, 0) : openInput(shell, name))?.read() ?? unknownOutput(shell.disk)
    all = concat(all, content)
  }
  print(call, all)
  return "unknown" in all ? undefined : true
}

export const tee: Program = (call) => {
  const { shell } = call
  const { given, operands } = options(call.args, "a|append i|ignore-interrupts")
  const files: Stream[] = []
  const status = forEach(shell, operands, (name) => {
    const file = openOutput(shell, name, given.has("a"))
    if (file) files.push(file)
    return file !== undefined
  })
  const content = stream(shell, 0).read()
  for (const file of files) file.write(content)
  print(call, content)
  return "unknown" in content ? undefined : operands.length === 0 || status
}
