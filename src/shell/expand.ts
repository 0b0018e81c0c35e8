import { homedir } from "node:os"
import { expandBraces } from "./braces.ts"
import { glob, isGlob } from "./glob.ts"
import { baseOf, type Shell } from "./shell.ts"
import { quoted, UNKNOWN, unquoted, type Word } from "./syntax.ts"

export interface Expansion {
  args: string[]
  /** The arguments whose order or number is not certain: the locale sorts the matches of a pattern. */
  unordered: Set<string>
}

function expandTilde(word: Word): Word {
  if (/^~(\/|$)/.test(word)) return quoted(homedir()) + word.slice(1)
  return /^~|^\w+\+?=(.*[^\\])?~/s.test(word) ? UNKNOWN : word
}

/** Turns words into arguments as the shell does: braces, then `~`, then patterns. */
export function expand(shell: Shell, words: Word[]): Expansion {
  const { disk } = shell
  const unordered = new Set<string>()
  const args = words
    .flatMap((word) => expandBraces(word, disk))
    .map(expandTilde)
    .flatMap((word) => {
      const plain = unquoted(word)
      if (!isGlob(word)) return [plain]
      const base = baseOf(shell, plain)
      const names = base && glob(word, base, disk)
      if (!names) return [UNKNOWN]
      const found = names.length > 0 ? names : [plain]
      if (names.length !== 1 || shell.piped) for (const name of found) unordered.add(name)
      return found
    })
  return { args, unordered }
}
