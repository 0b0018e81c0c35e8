import { execFileSync } from "node:child_process"
import * as fs from "node:fs"
import { homedir } from "node:os"
import { join, relative } from "node:path"
import fc from "fast-check"
import { afterAll, describe, expect, it } from "vitest"
import { Sandbox } from "../../src/drive/sandbox.ts"
import { LIMITS } from "../../src/limits.ts"
import { analyse } from "../../src/shell/index.ts"

const sandbox = new Sandbox({ a: "A\n", b: "B\n", "s p.txt": "S\n", ".hid": "", "d/x.txt": "X\n", "d/e/y.txt": "Y\n" })
afterAll(() => sandbox.remove())

/** One line for each effect: `?` stands for unknown content. */
function summary(command, directory = sandbox.project) {
  const { files, unknown } = analyse(command, directory)
  const name = (path) => relative(directory, path)
  const lines = files.map(({ kind, from, path, after, unknown }) =>
    [kind, from && name(from), name(path), after && `=${Buffer.from(after)}`, unknown && "?"].filter(Boolean).join(" "),
  )
  return { files: lines.sort(), unknown }
}

describe("a command whose targets are certain", () => {
  it.each([
    ["rm a 's p.txt'", "delete a", "delete s p.txt"],
    ["rm -rf d missing", "delete d/e/y.txt", "delete d/x.txt"],
    ["rm d"],
    ["rm *", "delete a", "delete b", "delete s p.txt"],
    ["rm '*' \\* \"d/*\""],
    ["rm {a,d/{x,z}.txt}", "delete a", "delete d/x.txt"],
    ["rm */*/?.tx[s-u]", "delete d/e/y.txt"],
    ["unlink a", "delete a"],
    ["mv a c", "move a c =A\n"],
    ["mv a d", "move a d/a =A\n"],
    ["mv a b", "delete a", "update b =A\n"],
    ["mv d f", "move d/e/y.txt f/e/y.txt =Y\n", "move d/x.txt f/x.txt =X\n"],
    ["mv a t; mv b a; mv t b", "update a =B\n", "update b =A\n"],
    ["mv a c && echo more >> c", "move a c =A\nmore\n"],
    ["cp a c; rm c; touch a; cp b t; mv t b"],
    ["cp a{,.bak}", "add a.bak =A\n"],
    ["cp -r d/e f", "add f/y.txt =Y\n"],
    ["mkdir -p f/g && touch f/g/h", "add f/g/h ="],
    ["truncate -s 0 a", "update a ="],
    ["cat > c <<'EOF'\n$x `y` \\\nEOF", "add c =$x `y` \\\n"],
    ["cat <<-EOF >> a\n\t\\$x\r\n\tEOF", "update a =A\n$x\r\n"],
    ["printf '%s\\n' 1 2 | sudo tee -a a c >/dev/null", "add c =1\n2\n", "update a =A\n1\n2\n"],
    ["{ echo 1; cat b; } > a 2>&1", "update a =1\nB\n"],
    ["echo 'a\\nb' > a", "update a ?"],
    ["echo $HOME > a", "update a ?"],
    ["cat > a <<EOF\n$x\nEOF", "update a ?"],
    ["cat ? > c", "add c ?"],
    ["grep A a > c", "add c ?"],
    ["sort -o a b", "update a ?"],
    ["sed -i -E 's/(w)[a-z]/e/g; 2d' a", "update a ?"],
    ["sed -i '' 's|a|b|' a", "update a ?"],
    ["sed -i.bak -e 1d a", "add a.bak =A\n", "update a ?"],
    ["git rm -q a", "delete a"],
    ["git -C d mv x.txt z.txt", "move d/x.txt d/z.txt =X\n"],
    ["git mv a b"],
    ["cd d && rm x.txt; cd ..; rm a", "delete a", "delete d/x.txt"],
    ["(cd d; rm x.txt); rm a", "delete a", "delete d/x.txt"],
    ["cd missing && rm a"],
    ["set -euo pipefail\ncd d || exit 1\nrm x.txt", "delete d/x.txt"],
    ["exit; rm a"],
    ["X=1 sudo -n env Y=2 /bin/rm a", "delete a"],
    [`bash -lc 'cd d && command rm "x.txt"'; rm a`, "delete a", "delete d/x.txt"],
    ["echo 'rm a' # rm b"],
    ["ls -la | grep $x | sort -u 2>/dev/null; git status; sed -n '1,5p' a; find . -name a | xargs wc -l"],
  ])("%j", (command, ...files) => {
    expect(summary(command)).toEqual({ files, unknown: [] })
  })

  it("expands ~ only where it is bare", () => {
    expect(analyse("echo > ~/stet-no-such-file", "/").files[0].path).toBe(
      join(fs.realpathSync(homedir()), "stet-no-such-file"),
    )
    expect(summary("touch '~' \\~a ''~b").files).toEqual(["add ~ =", "add ~a =", "add ~b ="])
  })

  it("keeps the name by which it was given the folder", () => {
    const alias = join(sandbox.root, "alias")
    fs.symlinkSync(sandbox.project, alias)
    expect(summary("mv a c", alias).files).toEqual(["move a c =A\n"])
  })
})

describe("a command that can't be foreseen", () => {
  it.each([
    ["python -c 'print(1)'", /python/],
    ["./rm a", /foreseen/],
    ["rm a $x", /known only when it runs/, "delete a ?"],
    ['cp "$x" c', /known only when it runs/, "add c ?"],
    ["echo $(rm a)", /substitution/, "delete a ?"],
    ["echo $((x))", /foreseen/],
    ["echo 1 > c; prettier --write c", /prettier/, "add c ?"],
    ["make && cd d && rm x.txt", /make/, "delete d/x.txt ?"],
    ["grep -q x a || echo x >> a", /only if `grep -q x a` fails/, "update a ?"],
    ["git rm a || rm b", /only if/, "delete a", "delete b ?"],
    ["git rm -r d/e", /Git tracks/, "delete d/e/y.txt ?"],
    ["git mv a c; cat c > b", /depends on/, "move a c ?", "update b ?"],
    ["if test -f a; then rm a; fi; echo 1 > c", /condition/, "add c =1\n", "delete a ?"],
    ["for f in a b; do rm $f; done", /loop/],
    ["echo 1 > c &", /background/, "add c ?"],
    ["set -e; grep x a; rm a", /stopped/, "delete a ?"],
    ["cd $x; rm a", /folder that is known only/],
    ["cat a | tee a", /being read/, "update a ?"],
    ["echo 1 > c; chmod +x c", /permissions/, "add c =1\n"],
    ["rm() { :; }; rm a", /foreseen/, "delete a ?"],
    ["PATH=. ls", /variable/],
    ["sh -c 'rm {a,b}'", /foreseen/, "delete a ?", "delete b ?"],
    ["rm **/x.txt", /known only/],
    ["rm -i a", /option/],
    ["find . -delete", /find/],
    ["find . | xargs rm", /known only/],
    ["uniq a b", /uniq/],
    ["git diff --output=a", /git/],
    ["sed -n 'w c' a", /other files/],
    ["sed 's/[/]/;s/w a/b/' a", /other files/],
    [`rm -r ${"n".repeat(300)}`, /not a readable file/],
    ["rm 'a", /parsed/],
    ["rm a\0", /parsed/],
  ])("%j", (command, reason, ...files) => {
    const result = summary(command)
    expect(result.files).toEqual(files)
    expect(result.unknown.join("\n")).toMatch(reason)
  })
})

describe("awkward input", () => {
  const odd = new Sandbox({ big: "", hard: "" })
  afterAll(() => odd.remove())
  execFileSync("mkfifo", [odd.path("fifo")])
  fs.symlinkSync("loop", odd.path("loop"))
  fs.linkSync(odd.path("hard"), odd.path("twin"))
  fs.truncateSync(odd.path("big"), LIMITS.fileBytes + 1)

  it.each(["fifo", "loop", "/dev/zero", "big"])("does not read %s", (name) => {
    expect(summary(`cat ${name} > c`, odd.project).files).toEqual(["add c ?"])
    expect(analyse(`cp ${name} c`, odd.project).files.filter((file) => file.after)).toEqual([])
  })

  it.each(["fifo", "loop", "hard"])("does not vouch for a write to %s", (name) => {
    expect(summary(`echo 1 > ${name}`, odd.project).unknown).not.toEqual([])
  })

  it("lists files up to the limit, and says when there are more", () => {
    odd.write(Object.fromEntries(Array.from({ length: LIMITS.files }, (_, index) => [`many/${index}`, ""])))
    for (const command of ["rm -r many", "mv many moved", "cp many/* ."]) {
      const { files, unknown } = analyse(command, odd.project)
      expect([files.length, unknown]).toEqual([LIMITS.files, []])
    }
    const { files, unknown } = analyse("rm -r many big", odd.project)
    expect(files).toHaveLength(LIMITS.files)
    expect(unknown.join()).toMatch(/more than 2000 files/)
  })

  it.each([
    ["braces", `touch ${"{a,b}".repeat(40)}`],
    ["a range", "touch {1..999999999}"],
    ["nesting", `${"( ".repeat(50_000)}rm a${" )".repeat(50_000)}`],
    ["doubling", `echo 1 > f; ${"cat f f > g; mv g f; ".repeat(80)}`],
    ["stars", `touch ${"a".repeat(200)}; cat ${"*a".repeat(50)}b > f`],
    ["wrappers", `${"env ".repeat(100_000)}rm a`],
    ["brackets", `rm ${"[".repeat(200_000)} ${"{".repeat(200_000)}; sed 's/${"[a]".repeat(50_000)}' a`],
  ])("comes to an end on runaway %s, and admits it", (_, command) => {
    const { files, unknown } = analyse(command, sandbox.project)
    expect(unknown.length + files.filter((file) => file.unknown).length).toBeGreaterThan(0)
  })

  it("copes with any text", () => {
    const words =
      "rm mv cp cat echo printf tee sed git cd bash if then fi for in do done case esac -r -i -c a d EOF é x="
    const signs = [..."  \n\t;&|<>(){}[]*?~$`'\"\\#!,=/.%-", "<<", "$(", "${", "((", "[[", "..", "2>&", "\ud800"]
    const piece = fc.constantFrom(...words.split(" ").map((word) => `${word} `), ...signs)
    const property = fc.property(fc.array(piece, { maxLength: 16, size: "max" }), (pieces) => {
      const { files, unknown } = analyse(pieces.join(""), sandbox.project)
      expect(unknown.join()).not.toMatch(/could not be analysed/)
      expect(new Set(files.map((file) => file.path)).size).toBe(files.length)
      for (const file of files) expect(Boolean(file.after)).toBe(file.kind !== "delete" && !file.unknown)
    })
    fc.assert(property, { seed: 1, numRuns: 5000 })
  })
})
