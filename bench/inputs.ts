// Python files and the calls that change them.
import { random } from "../tests/support/edits.ts"
import { patch } from "../tests/support/patch.ts"

const NAMES = ["order", "price", "stock", "client", "route", "batch", "ledger", "parcel"]

export function python(lines, seed = Number(process.env.STET_SEED ?? 1)) {
  const { pick, below } = random(seed)
  const result = ["import math", "from typing import Any", ""]
  while (result.length < lines) {
    const [a, b] = [pick(NAMES), pick(NAMES)]
    result.push(`def ${a}_${result.length}(${b}s: list[Any], limit=${below(99)}):`, `    """Adds up each ${b}."""`)
    result.push("    total = 0", `    for ${b} in ${b}s:  # in ${a} order`)
    for (let count = 1 + below(4); count > 0; count--) {
      result.push(`        total += math.floor(${b}["${pick(NAMES)}"] * ${below(900)}.5)`)
    }
    result.push(`    return min(total, limit) or f"no {${b}s!r}"`, "")
  }
  return `${result.slice(0, lines).join("\n")}\n`
}

/** A line in the middle that occurs once. */
const target = (text) => /^.*limit=.*/m.exec(text.slice(text.indexOf("\n", text.length / 2)))[0]
const changed = (line) => line.replace("limit=", "ceiling=")

/** Without definitions, Neovim's own Python syntax reads from the top of the file before it draws. */
export const flat = (text) => text.replace(/^def (\w+)\((.*)\):/gm, "$1 = make($2)").replace(/^ +/gm, "")

export const edit =
  (lines, shape = String) =>
  (calls) => {
    const text = shape(python(lines))
    return { files: { "app.py": text }, calls: [calls.edit("app.py", target(text), changed(target(text)))] }
  }

export const patchOf = (count) => (calls) => {
  const files = Array.from({ length: count }, (_, i) => [`module_${i}.py`, python(200, i + 1)])
  const lines = files.flatMap(([name, text]) => [
    `*** Update File: ${name}`,
    "@@",
    `-${target(text)}`,
    `+${changed(target(text))}`,
  ])
  return { files: Object.fromEntries(files), calls: [calls.patch(patch(...lines))] }
}

export const longLine = (bytes) => (calls) => {
  const half = "1234, ".repeat(bytes / 12)
  return { files: { "data.py": `DATA = [${half}"old", ${half}]\n` }, calls: [calls.edit("data.py", '"old"', '"new"')] }
}
