// Seeded files and edit calls, of the awkward kinds that models really send.

export function random(seed) {
  let state = seed
  const below = (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return Math.floor((state / 2 ** 32) * bound)
  }
  return { below, pick: (items) => items[below(items.length)], chance: (percent) => below(100) < percent }
}

const WORDS = ["go()", "-- note", "++i", "x = “q”", "a – b", "é ü", "$& $$", "'s' \\n", "return  x", "@@ y", "end", "}"]

function line(rng, indent, id) {
  if (rng.chance(12)) return rng.pick(["", "", indent, " "])
  const body = rng.chance(75) ? `${rng.pick(WORDS)} ${id}` : rng.pick(WORDS)
  return indent + rng.pick(["", "", "  ", "\t"]) + body + (rng.chance(8) ? "  " : "")
}

function file(rng) {
  const indent = rng.pick(["", "    ", "\t", "        "])
  const lines = Array.from({ length: 1 + rng.below(30) }, (_, i) => line(rng, indent, i))
  const style = rng.pick(["lf", "lf", "lf", "crlf", "mixed"])
  const ending = () => (style === "crlf" || (style === "mixed" && rng.chance(50)) ? "\r\n" : "\n")
  const open = rng.chance(20)
  const text = lines.map((text, i) => text + (open && i === lines.length - 1 ? "" : ending())).join("")
  const latin1 = rng.chance(6) ? Buffer.from("caf\xe9\n", "latin1") : Buffer.alloc(0)
  const fresh = (count) =>
    Array.from({ length: count }, () => line(rng, rng.chance(80) ? indent : "", `n${rng.below(99)}`))
  return {
    lines,
    fresh,
    bytes: Buffer.concat([Buffer.from(rng.chance(15) ? "\ufeff" : ""), latin1, Buffer.from(text)]),
  }
}

const BLURS = [
  (text) => text,
  (text) => text,
  (text) => text.replace(/^[ \t]+/gm, ""),
  (text) => text.replace(/[ \t]+$/gm, ""),
  (text) => text.replace(/(\S) +/g, "$1  "),
  (text) => text.replace(/[“”]/g, '"').replaceAll("–", "-"),
]

const EDIT_BLURS = [
  ...BLURS,
  (text) => `${text}\n`,
  (text) => `\n${text} `,
  (text) => text.replaceAll("\n", "\\n"),
  (text) => text.trim().slice(1),
  (text) => text.replace(/\n(.*)\n/, "\n$1x\n"),
]

function chunks(rng, { lines, fresh }) {
  const result = []
  for (let at = rng.below(lines.length); at < lines.length && result.length < 20; at += 6 + rng.below(12)) {
    const blur = rng.pick(BLURS)
    const take = (sign, count) => lines.slice(at, at + count).map((text) => at++ >= 0 && sign + blur(text))
    result.push(at > 0 && rng.chance(15) ? `@@ ${lines[at - 1].trim()}`.trim() : "@@")
    result.push(...take(" ", rng.below(3)), ...take("-", rng.below(3)))
    result.push(...fresh(1 + rng.below(3)).map((text) => `+${text}`), ...take(" ", rng.below(2)))
    if (at === lines.length && rng.chance(50)) result.push("*** End of File")
  }
  return result
}

function operation(rng, files) {
  const name = rng.pick(Object.keys(files))
  const other = rng.pick(["new.txt", "deep/er/new.txt", "b.txt", "c.txt"])
  return rng.pick([
    () => [`*** Update File: ${name}`, ...chunks(rng, files[name])],
    () => [`*** Update File: ${name}`, ...chunks(rng, files[name])],
    () => [`*** Update File: ${name}`, `*** Move to: ${other}`, ...chunks(rng, files[name])],
    () => [`*** Add File: ${other}`, ...files[name].fresh(rng.below(4)).map((text) => `+${text}`)],
    () => [`*** Delete File: ${name}`],
  ])()
}

/** `calls` builds each tool's call for the agent under test. */
export function generateCase(rng, calls) {
  const files = { "a.txt": file(rng), "b.txt": file(rng), "c.txt": file(rng) }
  const { lines, fresh } = files["a.txt"]
  const start = rng.below(lines.length)
  const old = lines.slice(start, start + 1 + rng.below(4))
  const rewritten = [...old.slice(0, rng.below(2)), ...fresh(rng.below(4))].join("\n")
  const edit = () => calls.edit("a.txt", rng.pick(EDIT_BLURS)(old.join("\n")), rewritten, rng.chance(15))
  const patch = () => {
    const operations = Array.from({ length: 1 + rng.below(3) }, () => operation(rng, files))
    return calls.patch(["*** Begin Patch", ...operations.flat(), "*** End Patch"].join("\n"))
  }
  const call = rng.pick([
    edit,
    edit,
    edit,
    () => calls.edit("a.txt", rng.pick(WORDS), rng.pick([...WORDS, "two\n  lines"]), true),
    () => calls.write(rng.pick(["a.txt", "new/file.txt"]), file(rng).bytes.toString()),
    patch,
    patch,
    patch,
  ])()
  return { files: Object.fromEntries(Object.entries(files).map(([name, { bytes }]) => [name, bytes])), call }
}
