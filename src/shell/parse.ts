// The only module that knows unbash.
import * as bash from "unbash"
import { type Condition, type Node, quoted, type Redirect, UNKNOWN, type Word } from "./syntax.ts"

const BRANCH: Condition = { clause: "runs only if a condition holds" }
const LOOP: Condition = { clause: "runs in a loop", unordered: true }
const BACKGROUND: Condition = { clause: "runs in the background", unordered: true }
const SUBSTITUTION: Condition = { clause: "runs in a substitution", unordered: true }

/** Arithmetic evaluates the values of variables, and those can hold commands. */
const ARITHMETIC_TEST = /\s-(eq|ne|lt|le|gt|ge|v)\s/

class Unparsable extends Error {}

/** Gives an Error where the text is not valid Bash. */
export function parse(source: string): Node | Error {
  try {
    if (source.includes(UNKNOWN)) throw new Unparsable("it holds a NUL")
    return convert(bash.parse(source), source)
  } catch (error) {
    if (error instanceof Unparsable) return error
    throw error
  }
}

function convert(node: bash.SyntaxNode, source: string): Node {
  const text = source.slice(node.pos, node.end)
  const each = (nodes: readonly (bash.SyntaxNode | undefined)[]) =>
    nodes.flatMap((child) => (child ? [convert(child, source)] : []))
  const inside = (nodes: readonly bash.SyntaxNode[]) => nodes.flatMap((child) => nested(child, source))
  const uncertain = (condition: Condition, bodies: Node[]): Node => ({ type: "uncertain", condition, bodies })
  const setting = (variable: string): Node => ({ ...NOTHING, text, variables: [variable] })

  switch (node.type) {
    case "Script": {
      const [error] = node.errors ?? []
      if (error) throw new Unparsable(error.message)
      return { type: "list", items: node.commands.map((child) => convert(child, node.source ?? source)) }
    }
    case "CompoundList":
      return { type: "list", items: each(node.commands) }
    case "Statement": {
      const body = convert(node.command, source)
      return node.background ? uncertain(BACKGROUND, [{ type: "subshell", body }]) : body
    }
    case "AndOr": {
      const links = node.commands.map((child, index) => ({
        operator: node.operators[index - 1],
        text: source.slice(child.pos, child.end),
        node: convert(child, source),
      }))
      return { type: "chain", links }
    }
    case "Pipeline": {
      const stages = each(node.commands).map((body, index): Node => {
        return node.operators[index] === "|&" ? { type: "redirected", text, body, redirects: [BOTH], nested: [] } : body
      })
      const negations = node.prefixes.filter((prefix) => prefix.type === "Negation").length
      const pipeline: Node = { type: "pipeline", stages, negated: negations % 2 === 1 }
      // `time` prints a report, as `times` does.
      const report: Node = { ...NOTHING, text, words: ["times"], redirects: [{ fd: 1, type: "copy", source: 2 }] }
      return negations < node.prefixes.length ? { type: "list", items: [pipeline, report] } : pipeline
    }
    case "Command":
      return {
        type: "command",
        text,
        variables: node.prefix.flatMap((item) => (item.type === "Assignment" ? [item.name] : [])),
        words: node.name ? [node.name, ...node.args].map(word) : [],
        redirects: node.redirects.flatMap(redirect),
        nested: nested(node, source),
      }
    case "Redirected": {
      const body = convert(node.command, source)
      return {
        type: "redirected",
        text,
        body,
        redirects: node.redirects.flatMap(redirect),
        nested: inside(node.redirects),
      }
    }
    case "Subshell":
      return { type: "subshell", body: convert(node.body, source) }
    case "BraceGroup":
      return convert(node.body, source)
    case "If":
      return uncertain(
        BRANCH,
        each([node, ...node.elif].flatMap((arm) => [arm.clause, arm.then]).concat(node.else ?? [])),
      )
    case "Case": {
      const words = inside([node.word, ...node.items.flatMap((item) => item.pattern)])
      return uncertain(BRANCH, [...words, ...each(node.items.map((item) => item.body))])
    }
    case "For":
      return uncertain(LOOP, [...inside(node.wordlist ?? []), setting(node.name.value), ...each([node.body])])
    case "While":
      return uncertain(LOOP, each([node.clause, node.body]))
    case "TestCommand":
      return ARITHMETIC_TEST.test(text) ? { type: "opaque", text } : uncertain(BRANCH, nested(node, source))
    default:
      return { type: "opaque", text }
  }
}

const NOTHING = { type: "command" as const, variables: [], words: [], redirects: [], nested: [] }
const BOTH: Redirect = { fd: 2, type: "copy", source: 1 }

/** What runs when the words below `node` are expanded. */
function nested(node: bash.SyntaxNode, source: string, found: Node[] = []): Node[] {
  if ((node.type === "CommandExpansion" || node.type === "ProcessSubstitution") && node.script) {
    const body = convert(node.script, source)
    found.push({ type: "uncertain", condition: SUBSTITUTION, bodies: [{ type: "subshell", body }] })
  } else if (evaluates(node)) {
    found.push({ type: "opaque", text: source.slice(node.pos, node.end) })
  } else {
    bash.forEachChild(node, (child) => void nested(child, source, found))
  }
  return found
}

function evaluates(node: bash.SyntaxNode): boolean {
  // unbash takes an unclosed `$[`, and a `$` before a line continuation, for plain text.
  if (node.type === "Literal" || (node.type === "Word" && !node.parts)) return /\$(\\\n|\[)/.test(node.text)
  if (node.type === "Assignment") return node.index !== undefined || node.value.type === "ArrayValue"
  if (node.type === "ParameterExpansion") return !/^\$\{\w+(\}|:?[-+]|[#%/])/.test(node.text)
  return /^(ArithmeticExpansion|CommandExpansion|ProcessSubstitution|FileDescriptorVariable|ExtendedGlob)$/.test(
    node.type,
  )
}

function word(node: bash.CommandArgument): Word {
  if (node.type === "Assignment") return `${node.name}=`
  const text = node.parts ? node.parts.map(part).join("") : bare(node.text)
  return text.includes(UNKNOWN) ? UNKNOWN : text
}

const bare = (text: string) => text.replace(/\\(.|$)/gs, (all, next) => (next === "\n" ? "" : next ? all : UNKNOWN))

function part(node: bash.WordPart): Word {
  switch (node.type) {
    case "Literal":
      return bare(node.text)
    case "SingleQuoted":
      return quoted(node.value)
    case "AnsiCQuoted":
      return /\\[^ntr\\'"]/.test(node.text) ? UNKNOWN : quoted(node.value)
    case "DoubleQuoted":
      return quoted(node.parts.map((child) => (child.type === "Literal" ? child.value : UNKNOWN)).join(""))
    case "Glob":
      return node.parts ? `[${node.parts.map(part).join("")}]` : node.text
    case "BraceExpansion":
      return node.parts ? `{${node.parts.map(part).join("")}}` : bare(node.text)
    default:
      return UNKNOWN
  }
}

function redirect(node: bash.Redirection): Redirect[] {
  const fd = node.descriptor?.type === "FileDescriptor" ? node.descriptor.value : node.operator.startsWith("<") ? 0 : 1
  if (node.type === "HereDoc") return [{ fd, type: "text", text: hereDocument(node) }]
  const target = node.target ? word(node.target) : UNKNOWN
  switch (node.operator) {
    case "<<<":
      return [
        { fd, type: "text", text: target === UNKNOWN || target.includes("~") ? undefined : `${node.target?.value}\n` },
      ]
    case "<":
      return [{ fd, type: "read", target }]
    case ">":
    case ">|":
      return [{ fd, type: "write", target }]
    case ">>":
      return [{ fd, type: "append", target }]
    case "&>":
    case "&>>":
      return [{ fd, type: node.operator === "&>" ? "write" : "append", target }, BOTH]
    case "<>":
      return [{ fd, type: "write", target: UNKNOWN }]
    default:
      if (/^\d+$/.test(target)) return [{ fd, type: "copy", source: Number(target) }]
      if (node.operator === ">&" && !node.descriptor && !/^[\d\\'-]*$/.test(target))
        return [{ fd, type: "write", target }, BOTH]
      return [{ fd, type: "write", target: UNKNOWN }]
  }
}

function hereDocument({ body, closing, delimiter, operator }: bash.HereDoc): string | undefined {
  if (!closing) return undefined
  const text = operator === "<<-" ? body.text.replace(/(^|\n)\t+/g, "$1") : body.text
  if (delimiter?.quoted) return text
  if (body.parts?.some((child) => child.type !== "Literal") || /\\\n|\$\[/.test(text)) return undefined
  return text.replace(/\\([$`\\])/g, "$1")
}
