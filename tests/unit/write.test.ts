import { chmodSync, linkSync, lstatSync, readdirSync, symlinkSync } from "node:fs"
import { join } from "node:path"
import { execa } from "execa"
import { afterEach, beforeEach, describe, expect, it } from "vitest"
import { ROOT } from "../../scripts/programs.ts"
import { Sandbox } from "../../src/drive/index.ts"
import { snapshot } from "../../src/review/snapshot.ts"
import { write } from "../../src/review/write.ts"
import { tree } from "../support/project.ts"

describe("stet's own writing", () => {
  const state = {}
  const path = (name) => state.sandbox.path(name)
  beforeEach(() => {
    state.sandbox = new Sandbox({ a: "old", b: "old" })
  })
  afterEach(() => state.sandbox.remove())

  /** Writes in another process, after `setup` has run there. */
  async function writeElsewhere(limit, setup, sizes) {
    const code = `
      const { write } = await import(${JSON.stringify(join(ROOT, "src/review/write.ts"))})
      ${setup}
      console.log(write(${JSON.stringify(sizes)}.map(([path, size]) => ({ path, bytes: Buffer.alloc(size, "x") }))))`
    const command = `trap "" XFSZ; ulimit -f ${limit}; exec node --import tsx --input-type=module -e "$0"`
    return (await execa("bash", ["-c", command, code], { cwd: ROOT })).stdout
  }

  it("keeps hard links, and writes through a dangling symlink", () => {
    linkSync(path("a"), path("twin"))
    symlinkSync("target", path("link"))
    expect(write(["a", "link"].map((name) => ({ path: path(name), bytes: Buffer.from("new") })))).toBeUndefined()
    expect(tree(state.sandbox.project)).toEqual({ a: "new", twin: "new", b: "old", target: "new" })
    expect(lstatSync(path("link")).isSymbolicLink()).toBe(true)
  })

  it("changes nothing when the disk has no room for a later file", async () => {
    const sizes = [
      [path("a"), 3],
      [path("new/folder/c"), 3],
      [path("b"), 5_000_000],
    ]
    expect(await writeElsewhere(2000, "", sizes)).toMatch(/Could not write .*\/b \(EFBIG.*No file was changed/)
    expect([tree(state.sandbox.project), readdirSync(state.sandbox.project)]).toEqual([
      { a: "old", b: "old" },
      ["a", "b"],
    ])
  })

  it("does not replace a read-only file", async () => {
    for (const [name, mode] of Object.entries({ "..": 0o777, ".": 0o777, a: 0o666, b: 0o444 }))
      chmodSync(path(name), mode)
    const told = await writeElsewhere("unlimited", "if (!process.getuid()) process.setuid(1234)", [
      [path("a"), 3],
      [path("b"), 3],
    ])
    expect(told).toMatch(/Could not write .*\/b \(EACCES.*No file was changed/)
    expect(tree(state.sandbox.project)).toEqual({ a: "old", b: "old" })
  })

  it("never opens a FIFO, a device or a symlink loop", async () => {
    await execa("mkfifo", [path("fifo")])
    symlinkSync("loop", path("loop"))
    for (const file of snapshot([path("fifo"), "/dev/zero", path("loop")]))
      expect(file).toEqual({ path: file.path, unreadable: expect.any(String) })
    for (const name of ["fifo", "loop"])
      expect(write([{ path: path(name), bytes: Buffer.from("x") }])).toContain("Could not write")
  })
})
