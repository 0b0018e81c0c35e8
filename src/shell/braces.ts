import type { Disk } from "./disk.ts"
import { UNKNOWN, type Word } from "./syntax.ts"

/** The alternatives of a range such as `1..3` or `a..c`. Shells differ on padding, steps and mixed case. */
function range(body: string, disk: Disk): Word[] | undefined {
  const numbers = /^(0|-?[1-9]\d{0,8})\.\.(0|-?[1-9]\d{0,8})$/.exec(body)
  if (!numbers && !/^([a-z]\.\.[a-z]|[A-Z]\.\.[A-Z])$/.test(body)) return body.includes("..") ? [UNKNOWN] : undefined
  const [first = 0, last = 0] = body.split("..").map((end) => (numbers ? Number(end) : end.charCodeAt(0)))
  const length = Math.abs(last - first) + 1
  disk.spend(length)
  const values = Array.from({ length }, (_, index) => first + index * Math.sign(last - first))
  return values.map((value) => (numbers ? String(value) : String.fromCharCode(value)))
}

/** Expands the first outermost pair of braces, if there is one. */
function expandFirst(word: Word, disk: Disk): Word[] | undefined {
  let cuts: number[] = []
  let depth = 0
  for (const { 0: sign, index } of word.matchAll(/\\.|[{,}]/gs)) {
    if (sign === "{" && depth++ === 0) cuts = [index]
    else if (sign === "," && depth === 1) cuts.push(index)
    else if (sign === "}" && depth > 0 && --depth === 0) {
      const pieces = cuts.map((cut, at) => word.slice(cut + 1, cuts[at + 1] ?? index))
      const alternatives = pieces.length > 1 ? pieces : range(pieces[0] as string, disk)
      if (!alternatives) break
      disk.spend(alternatives.length * Math.ceil(word.length / 32))
      return alternatives.map((middle) => word.slice(0, cuts[0]) + middle + word.slice(index + 1))
    }
  }
  // Shells differ on a list next to braces that are stray or hold no list.
  const signs = word.replace(/\\./gs, "_")
  return /,|\.\./.test(signs.slice(signs.indexOf("{"), signs.lastIndexOf("}") + 1)) && signs.includes("{")
    ? [UNKNOWN]
    : undefined
}

export function expandBraces(word: Word, disk: Disk): Word[] {
  if (word.includes(UNKNOWN)) return [UNKNOWN]
  const words = word.includes("{") && expandFirst(word, disk)
  // Bash drops an empty alternative, and zsh keeps it.
  return words ? words.flatMap((each) => expandBraces(each || UNKNOWN, disk)) : [word]
}
