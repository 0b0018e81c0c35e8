import type { Disk } from "./disk.ts"
import { unquoted, type Word } from "./syntax.ts"

const STAR = Symbol("*")
type Token = typeof STAR | ((char: string) => boolean)

const TOKEN = /\\.|\[[!^]?(?:\\.|[^\\])(?:\\.|[^\]\\]){0,200}\]|[^']/gsu
const isWild = (token: string) => token === "*" || token === "?" || (token.length > 1 && token.startsWith("["))

export const isGlob = (word: Word): boolean => /[*?[]/.test(word) && (word.match(TOKEN) ?? []).some(isWild)

function compile(token: string): Token {
  if (token === "*") return STAR
  if (token === "?") return () => true
  if (!isWild(token)) {
    const wanted = unquoted(token)
    return (char) => char === wanted
  }
  const negated = /^\[[!^]/.test(token)
  const members = token.slice(negated ? 2 : 1, -1).matchAll(/(\\.|[^'])(?:-'?(\\.|[^']))?/gsu)
  const ranges = [...members].map(([, low = "", high = low]) => [unquoted(low), unquoted(high)] as const)
  return (char) => ranges.some(([low, high]) => low <= char && char <= high) !== negated
}

/** Only the last star is ever tried again, so no pattern takes exponential time as a regular expression can. */
function matches(tokens: Token[], chars: string[]): boolean {
  let [at, star, resume] = [0, -1, 0]
  for (let index = 0; index < chars.length; ) {
    const token = tokens[at]
    if (token === STAR) [star, resume] = [at++, index]
    else if (token?.(chars[index] as string)) [at, index] = [at + 1, index + 1]
    else if (star < 0) return false
    else [at, index] = [star + 1, ++resume]
  }
  return tokens.slice(at).every((token) => token === STAR)
}

/** The names that a pattern matches from the folder `start`, or nothing where shells or locales differ. */
export function glob(pattern: Word, start: string, disk: Disk): string[] | undefined {
  if (/\*\*|\[[:=.]|\[[!^]?[\]']/.test(pattern)) return undefined
  const segments = pattern.replace(/\\(.)/gs, (all, char) => (char === "/" ? char : all)).split("/")
  let found = [""]
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : ""
    if (!isGlob(segment)) {
      disk.spend(found.length)
      found = found.map((prefix) => prefix + unquoted(segment) + slash)
      continue
    }
    const tokens = (segment.match(TOKEN) ?? []).map(compile)
    const hidden = unquoted(segment).startsWith(".")
    const next: string[] = []
    for (const prefix of found) {
      const { path, entry } = disk.find(start, prefix, true)
      const names = entry.type === "folder" ? disk.list(path) : []
      if (!names) return undefined
      for (const name of names) {
        if ((hidden || !name.startsWith(".")) && matches(tokens, [...name])) next.push(prefix + name + slash)
      }
    }
    found = next
  }
  return found.filter((name) => disk.find(start, name, false).entry.type !== "none")
}
