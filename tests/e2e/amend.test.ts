import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs"
import { expect, it } from "vitest"
import { startNeovim, until } from "../support/neovim.ts"
import { numbered, patch, tree, withOpenCode } from "../support/project.ts"

const BEFORE = numbered(20)
const PROPOSED = BEFORE.replace("line 2\n", "agent\n")
const SAVED = BEFORE.replace("line 18\n", "saved\n")
const BOTH = PROPOSED.replace("line 18\n", "saved\n")

withOpenCode("amending", {}, (project) => {
  const path = (name) => project.sandbox.path(name)
  const terminal = async (answer) => project.agent.reply((await project.requests())[0], answer)
  async function proposeEdit() {
    const turn = await project.propose({ "a.txt": BEFORE }, project.agent.calls.edit("a.txt", "line 2\n", "agent\n"))
    await project.nvim.proposals()
    return turn
  }

  it("applies part of a patch, touches nothing else, and tells the model so", async () => {
    const text = patch(
      ...["*** Update File: a.txt", "@@", "-line 2", "+agent", "@@", "-line 18", "+refused"],
      ...["*** Add File: n/new.txt", "+hi", "*** Delete File: keep.txt", "*** Delete File: gone.txt"],
      ...["*** Update File: run.sh", "*** Move to: bin/run.sh", "@@", "-x", "+y"],
    )
    const files = { "a.txt": BEFORE, "keep.txt": "keep\n", "gone.txt": "bye\n", "run.sh": "x\n" }
    const turn = await project.propose(files, project.agent.calls.patch(text))
    await project.nvim.proposals()
    chmodSync(path("run.sh"), 0o751)
    const untouched = statSync(path("keep.txt"), { bigint: true }).ctimeNs
    await project.nvim.accept({
      contents: { [path("a.txt")]: PROPOSED, [path("n/new.txt")]: false, [path("keep.txt")]: "keep\n" },
    })
    const [told] = await turn.done
    expect(tree(project.sandbox.project)).toEqual({ "a.txt": PROPOSED, "keep.txt": "keep\n", "bin/run.sh": "y\n" })
    expect(existsSync(path("n"))).toBe(false)
    expect(statSync(path("keep.txt"), { bigint: true }).ctimeNs).toBe(untouched)
    expect(statSync(path("bin/run.sh")).mode & 0o777).toBe(0o751)
    for (const part of ["+agent", "-refused", "n/new.txt: left out", "gone.txt: applied as you proposed"])
      expect(told).toContain(part)
    expect(told).not.toMatch(/rejected|"error"/)
  })

  it("keeps bytes that are not UTF-8, a symlink and a mode", async () => {
    project.sandbox.write({ "real.txt": Buffer.from("caf\xe9\r\nold\n", "latin1") })
    chmodSync(path("real.txt"), 0o600)
    symlinkSync("real.txt", path("link.txt"))
    const turn = await project.agent.prompt([project.agent.calls.edit("link.txt", "old", "new")])
    await project.nvim.proposals()
    await project.nvim.lua(
      `require("stet").accept({ contents = { [...] = "caf\\233\\r\\nmine\\n" } })`,
      path("link.txt"),
    )
    await turn.done
    expect(readFileSync(path("real.txt"), "latin1")).toBe("caf\xe9\r\nmine\n")
    expect([lstatSync(path("link.txt")).isSymbolicLink(), statSync(path("real.txt")).mode & 0o777]).toEqual([
      true,
      0o600,
    ])
  })

  it("tells the user and the model when it can't write, and changes nothing", async () => {
    const text = patch("*** Update File: a.txt", "@@", "-line 2", "+agent", "*** Add File: n/new.txt", "+hi")
    const turn = await project.propose({ "a.txt": BEFORE }, project.agent.calls.patch(text))
    await project.nvim.proposals()
    project.sandbox.write({ n: "a file, not a folder" })
    await project.nvim.accept({ contents: { [path("a.txt")]: "mine\n" } })
    expect(await turn.done).toEqual([expect.stringMatching(/Could not write .*new\.txt.*No file was changed/)])
    expect(tree(project.sandbox.project)).toEqual({ "a.txt": BEFORE, n: "a file, not a folder" })
    await expect.poll(project.nvim.notifications).toContain("No file was changed")
  })

  it("bases a waiting edit of the same file on the amended text", async () => {
    const { edit } = project.agent.calls
    const turn = await project.propose(
      { "a.txt": BEFORE },
      edit("a.txt", "line 2\n", "agent\n"),
      edit("a.txt", "line 9\n", "agent\n"),
    )
    const [{ files }] = await project.nvim.proposals()
    await project.nvim.accept({ contents: { [path("a.txt")]: `${files[0].after}mine\n` } })
    await project.nvim.proposals()
    await project.nvim.accept()
    await turn.done
    expect(project.read("a.txt")).toBe(`${PROPOSED.replace("line 9\n", "agent\n")}mine\n`)
  })

  it.each(["accept", "reject"])("sends notes with %s", async (answer) => {
    const turn = await proposeEdit()
    await project.nvim.lua(
      `require("stet.queue").pending()[1].notes = { { path = ..., first = 2, last = 3, text = "why?" } }`,
      path("a.txt"),
    )
    await project.nvim[answer]()
    expect(await turn.done).toEqual([expect.stringContaining("a.txt:2-3: why?")])
  })

  it("rebases the review onto a save", async () => {
    const turn = await proposeEdit()
    project.sandbox.write({ "a.txt": SAVED })
    await expect
      .poll(async () => (await project.nvim.pending())[0].files)
      .toMatchObject([{ before: SAVED, after: BOTH }])
    await project.nvim.accept()
    expect(await turn.done).toEqual([expect.stringContaining("merged with a save")])
    expect(project.read("a.txt")).toBe(BOTH)
  })

  it("keeps a save when the terminal accepts", async () => {
    const turn = await proposeEdit()
    project.sandbox.write({ "a.txt": SAVED })
    await terminal("once")
    expect(await turn.done).toEqual([expect.stringContaining("merged with a save")])
    expect(project.read("a.txt")).toBe(BOTH)
  })

  it("keeps a conflicting save when the terminal accepts, and has the model read again", async () => {
    const turn = await proposeEdit()
    const saved = BEFORE.replace("line 2\n", "saved\n")
    project.sandbox.write({ "a.txt": saved })
    await terminal("once")
    expect(await turn.done).toEqual([expect.stringContaining("read the file again")])
    expect(project.read("a.txt")).toBe(saved)
  })

  it("keeps a save made between the answer and the write", async () => {
    const turn = await proposeEdit()
    process.kill(project.agent.pid, "SIGSTOP")
    await project.nvim.accept()
    project.sandbox.write({ "a.txt": SAVED })
    process.kill(project.agent.pid, "SIGCONT")
    await turn.done
    expect(project.read("a.txt")).toBe(BOTH)
  })

  it("asks again when a save overtakes an amended answer", async () => {
    const turn = await proposeEdit()
    process.kill(project.agent.pid, "SIGSTOP")
    await project.nvim.accept({ contents: { [path("a.txt")]: `mine\n${PROPOSED}` } })
    project.sandbox.write({ "a.txt": SAVED })
    process.kill(project.agent.pid, "SIGCONT")
    expect((await project.nvim.proposals())[0].files).toMatchObject([{ before: SAVED, after: `mine\n${BOTH}` }])
    await project.nvim.accept()
    await turn.done
    expect(project.read("a.txt")).toBe(`mine\n${BOTH}`)
  })

  it("tells the model the truth when both sides answer at once", async () => {
    for (let round = 0; round < 16; round++) {
      const turn = await proposeEdit()
      const [request] = await project.requests()
      const inNeovim = () =>
        round % 2
          ? project.nvim.reject({ reason: "no!" })
          : project.nvim.accept({ contents: { [path("a.txt")]: "mine\n" } })
      const later = new Promise((resolve) => setTimeout(resolve, round >> 2)).then(inNeovim)
      await Promise.allSettled([project.agent.reply(request, "once"), later])
      const [told] = await turn.done
      expect(project.read("a.txt"), told).toBe(
        told.includes("+mine") ? "mine\n" : told.includes("no!") ? BEFORE : PROPOSED,
      )
      await until(() => project.nvim.lua(`return #require("stet.queue").open == 0`))
    }
  })

  it("applies an answer whole although Neovim is killed as it gives it", async () => {
    const turn = await proposeEdit()
    const accept = `require("stet").accept({ contents = { [...] = "mine\\n" } }); vim.uv.kill(vim.uv.os_getpid(), 9)`
    project.nvim.lua(accept, path("a.txt"))
    await turn.done
    expect(tree(project.sandbox.project)).toEqual({ "a.txt": "mine\n" })
    project.nvim = await startNeovim(project.sandbox)
  })

  it("keeps a save when the terminal accepts and Neovim is dead", async () => {
    const turn = await proposeEdit()
    await project.nvim.kill()
    project.sandbox.write({ "a.txt": SAVED })
    await terminal("once")
    expect(await turn.done).toEqual([expect.stringContaining("Read it again")])
    expect(project.read("a.txt")).toBe(SAVED)
  })
})

const formatter = { formatter: { upper: { command: ["sed", "-i", "s/agent/AGENT/", "$FILE"], extensions: [".txt"] } } }

withOpenCode("a formatter", { config: formatter }, (project) => {
  it("is reported, with the difference", async () => {
    const turn = await project.propose({ "a.txt": "old\n" }, project.agent.calls.edit("a.txt", "old", "agent"))
    await project.nvim.proposals()
    await project.nvim.accept()
    await turn.done
    await expect.poll(project.nvim.notifications).toContain("a.txt differs from what you approved")
    const file = await project.nvim.lua(`return require("stet.history").entries[1].files[1]`)
    expect(file).toMatchObject({ before: "agent\n", after: "AGENT\n" })
  })
})
