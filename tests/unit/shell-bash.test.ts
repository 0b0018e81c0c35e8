// Compares the analysis with what real Bash does. Generated commands name only files inside a temporary folder.
import { spawnSync } from "node:child_process"
import * as fs from "node:fs"
import { homedir, tmpdir } from "node:os"
import { dirname, join } from "node:path"
import fc from "fast-check"
import { afterAll, expect, it } from "vitest"
import { analyse } from "../../src/shell/index.ts"

const SEED = Number(process.env.STET_SEED ?? 1)
const RUNS = Number(process.env.STET_RUNS ?? 800)

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "stet-bash-")))
afterAll(() => fs.rmSync(root, { recursive: true }))
// `..` appears only right after the name of a folder.
const project = join(root, "project")

const FILES = {
  a: "a\n",
  "b.txt": "\uFEFFb\r\n",
  "c.txt": "no newline",
  "s p": "space\n",
  ".hid": "hidden\n",
  "d/a": "d/a\n",
  "d/x.txt": "x\n",
  "d/e/y": "y\n",
}

function reset() {
  fs.rmSync(project, { recursive: true, force: true })
  for (const [name, text] of Object.entries(FILES)) {
    fs.mkdirSync(dirname(join(project, name)), { recursive: true })
    fs.writeFileSync(join(project, name), text)
  }
  fs.mkdirSync(join(project, "empty"))
  fs.symlinkSync("a", join(project, "link"))
  fs.symlinkSync("d", join(project, "dlink"))
}

function snapshot(folder = project, found = new Map()) {
  for (const item of fs.readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, item.name)
    if (item.isDirectory()) snapshot(path, found)
    else found.set(path, item.isSymbolicLink() ? `-> ${fs.readlinkSync(path)}` : fs.readFileSync(path, "latin1"))
  }
  return found
}

const pick = (text) => fc.constantFrom(...text.split(" ¦ "))
const line = (strings, ...parts) => fc.tuple(...parts).map((values) => String.raw({ raw: strings }, ...values))
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })))

const name = weighted(
  [6, pick(`a ¦ b.txt ¦ c.txt ¦ new ¦ other ¦ d/a ¦ d/new ¦ 's p' ¦ s\\ p ¦ "n w" ¦ ./a ¦ d/../a`)],
  [3, pick("d ¦ d/ ¦ d/e ¦ empty ¦ empty/ ¦ new/ ¦ new/a ¦ d/. ¦ a/ ¦ link ¦ dlink ¦ dlink/ ¦ dlink/a ¦ link/")],
  [2, pick(`*.txt ¦ * ¦ d/* ¦ */a ¦ */ ¦ ? ¦ [ab]* ¦ [!a-b].txt ¦ .h* ¦ '*' ¦ "b".t?t ¦ z* ¦ d*/*.txt ¦ a""`)],
  [1, pick(`{a,new} ¦ a{,.bak} ¦ d/{a,e/{y,z}} ¦ n{1..2} ¦ {b,'c'}.txt ¦ '{a,b}' ¦ {} ¦ "$name" ¦ $(echo new)`)],
)
const output = weighted(
  [4, line`echo ${pick(`hi ¦ -n hi ¦ 'a  b' c ¦ "q\\"\\$" ¦ '' ¦ -e 'a\\tb' ¦ é$'\\t'x ¦ {1..3} ¦ * ¦ -- - ¦ a\\ b`)}`],
  [2, line`printf ${pick(`'%s\\n' a b ¦ 'x\\n' ¦ '%s-%s' a b c ¦ '%d%%' 5 ¦ '%5s' a ¦ -- '-x' ¦ '%d' x`)}`],
  [3, line`cat ${name}`],
  [1, line`cat ${name} ${name}`],
  [1, line`cat < ${name}`],
  [1, pick(`cat ¦ cat <<< 'here  it' ¦ true ¦ false ¦ : ¦ grep -q a a ¦ wc -c a ¦ exit ¦ set -e`)],
)
const heredoc = line`{ cat ${pick("> ¦ >>")} ${name} ${pick("<<'E' ¦ <<E ¦ <<-E ¦ <<-\\E")}\n${pick("one ¦ \ttab\n\n two ¦ $name ¦ \\$x \\\\ \\n ¦ a\\\nb ¦ 'é' \"q\"")}\nE\n}`
const redirection = weighted([6, line`${pick("> ¦ > ¦ >> ¦ >| ¦ &> ¦ 2>")} ${name}`], [1, line`> ${name} 2>&1`])
const program = fc.oneof(
  line`rm ${pick(" ¦ -f ¦ -r ¦ -rf ¦ -d ¦ --")} ${name}`,
  line`rm -rf ${name} ${name}`,
  line`mv ${pick(" ¦  ¦ -f ¦ -n ¦ -T ¦ -t ¦ a")} ${name} ${name}`,
  line`cp ${pick(" ¦  ¦ -r ¦ -a ¦ -n ¦ -rT ¦ -t ¦ a")} ${name} ${name}`,
  line`${pick("touch ¦ touch -c ¦ unlink ¦ rmdir ¦ mkdir ¦ mkdir -p ¦ truncate -s 0 ¦ truncate -s 1 ¦ tee ¦ tee -a")} ${name}`,
  line`${pick("sed -i s/a/b/ ¦ sed -i.bak -e 1d ¦ sed -n 'w new' ¦ sort a -o ¦ uniq a ¦ chmod +x")} ${name}`,
)
const simple = weighted(
  [8, program],
  [6, line`${output} ${redirection}`],
  [1, output],
  [1, line`${program} ${redirection}`],
  [2, heredoc],
  [1, line`${pick("env ¦ env X=1 ¦ command ¦ X=1 ¦ nice")} ${program}`],
  [2, line`${output} | ${pick("tee ¦ tee -a ¦ cat > ¦ cat - a >>")} ${name}`],
  [1, line`cd ${pick("d ¦ d/e ¦ empty ¦ new ¦ dlink ¦ d/e/..")}`],
)
const joined = (part) => line`${part} ${pick("; ¦ ; ¦ && ¦ && ¦ ||")} ${part}`
const compound = weighted(
  [10, simple],
  [1, line`( ${joined(simple)} )`],
  [1, line`{ ${joined(fc.oneof(output, simple))}; } ${redirection}`],
  [1, line`{ ${joined(output)}; } | tee ${name}`],
  [1, joined(simple).map((script) => `bash -c '${script.replaceAll("'", "'\\''")}'`)],
  [1, fc.oneof(line`if ${output}; then ${simple}; fi`, line`for i in 1 2; do ${simple}; done`, line`! ${simple}`)],
)
const script = fc.oneof(compound, joined(compound), line`${joined(compound)} ${pick("; ¦ && ¦ ||")} ${compound}`)

// The model follows GNU's utilities.
it.skipIf(process.platform !== "linux")("lists or disclaims every real change, and gives only exact contents", () => {
  const seen = { certain: 0, contents: 0 }
  for (const command of fc.sample(script, { seed: SEED, numRuns: RUNS })) {
    reset()
    const before = snapshot()
    const { files, unknown } = analyse(command, project)
    expect(snapshot(), command).toEqual(before)
    // The size limit ends a command that reads its own output.
    const env = { PATH: process.env.PATH, HOME: project, name: "other" }
    spawnSync("bash", ["-c", `ulimit -f 64\n${command}`], { cwd: project, env, stdio: "ignore" })
    const after = snapshot()

    const named = files.flatMap((file) => [file.path, file.from ?? []].flat())
    expect(new Set(named).size, command).toBe(named.length)
    expect(unknown.join(), command).not.toMatch(/could not be analysed|can't be parsed/)
    for (const file of files) {
      if (file.after) expect(after.get(file.path), command).toBe(Buffer.from(file.after).toString("latin1"))
      else if (file.kind !== "delete") expect(file.unknown, command).toBeTruthy()
      if (file.unknown && unknown.length > 0) continue
      expect(before.has(file.path), command).toBe(file.kind === "update" || file.kind === "delete")
      if (file.unknown && / -o |\.bak |-s 1/.test(command)) continue
      expect(after.has(file.path), command).toBe(file.kind !== "delete")
      if (file.from) expect([before.has(file.from), after.has(file.from)], command).toEqual([true, false])
    }
    const changed = [...before.keys(), ...after.keys()].filter((path) => before.get(path) !== after.get(path))
    if (unknown.length === 0) expect(named, command).toEqual(expect.arrayContaining(changed))
    if (unknown.length === 0 && changed.length > 0) seen.certain++
    if (files.some((file) => file.after)) seen.contents++
  }
  // Calling everything unknown would pass the checks above.
  expect(seen.certain).toBeGreaterThan(RUNS / 6)
  expect(seen.contents).toBeGreaterThan(RUNS / 6)
})

it("splits, unquotes and expands words as Bash does", () => {
  reset()
  const piece = fc.constantFrom(
    ..."ab1 {{}},,*?[]!-\\'\"$#=~é\r\t",
    "..",
    ".txt",
    "''",
    '""',
    "\\\n",
    "d/",
    "{a,b}",
    "'a b'",
  )
  const texts = fc.sample(fc.array(piece, { maxLength: 7, size: "max" }), { seed: SEED, numRuns: RUNS * 5 })
  const known = texts.flatMap((pieces) => {
    const command = `printf '<%s>' ${pieces.join("")} z`
    const after = analyse(`${command} > out`, project).files.find((file) => file.path === join(project, "out"))?.after
    return after ? [{ command, printed: Buffer.from(after).toString() }] : []
  })
  expect(known.length).toBeGreaterThan(texts.length / 3)
  const input = known.map(({ command }) => `${command}\nprintf '\\0'\n`).join("")
  const env = { HOME: homedir(), LANG: "C.UTF-8", PATH: process.env.PATH }
  const printed = spawnSync("bash", { input, cwd: project, env, encoding: "utf8", maxBuffer: Infinity }).stdout.split(
    "\0",
  )
  expect(known.filter((each, index) => each.printed !== printed[index]).slice(0, 5)).toEqual([])
})
