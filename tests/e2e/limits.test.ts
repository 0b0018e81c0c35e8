import { symlinkSync, truncateSync } from "node:fs"
import { execa } from "execa"
import { beforeAll, expect, it } from "vitest"
import { excess, LIMITS } from "../../src/limits.ts"
import { patch, withOpenCode } from "../support/project.ts"

withOpenCode("awkward input, with Neovim capped at 1 GiB", { permissions: { shell: "ask" } }, (project) => {
  beforeAll(
    () =>
      process.platform === "linux" && execa("prlimit", [`--pid=${project.nvim.pid}`, `--as=${2 ** 30}`, "--cpu=120"]),
  )

  it("can be answered for a binary file", async () => {
    const turn = await project.propose(
      { "a.png": Buffer.from([137, 0, 255, 10]) },
      project.agent.calls.patch(patch("*** Delete File: a.png")),
    )
    expect((await project.nvim.proposals())[0].files).toMatchObject([
      { kind: "delete", bytes: { before: Buffer.from([137, 0, 255, 10]) } },
    ])
    await project.nvim.accept()
    await turn.done
    expect(project.read("a.png")).toBeUndefined()
  })

  it("can be answered for a file past the size limit", async () => {
    const filler = `${"x".repeat(1023)}\n`.repeat(LIMITS.fileBytes / 1024)
    const turn = await project.propose(
      { "big.txt": `old\n${filler}` },
      project.agent.calls.edit("big.txt", "old", "new"),
    )
    expect((await project.nvim.proposals())[0].files).toMatchObject([
      { kind: "update", unknown: expect.stringContaining("too large") },
    ])
    await project.nvim.accept()
    await turn.done
    expect(project.read("big.txt").slice(0, 5)).toBe("new\nx")
  })

  it("does not hang on a FIFO, a device, a symlink loop or a huge file", async () => {
    project.sandbox.write({ huge: "" })
    truncateSync(project.sandbox.path("huge"), 2 ** 36)
    await execa("mkfifo", [project.sandbox.path("fifo")])
    symlinkSync("loop", project.sandbox.path("loop"))
    symlinkSync("/dev/zero", project.sandbox.path("zero"))
    const turn = await project.agent.prompt([project.agent.calls.shell("rm fifo loop zero huge")])
    const [{ files, warnings }] = await project.nvim.proposals()
    expect(files.map(({ path }) => path)).toEqual(["loop", "zero", "huge"].map((name) => project.sandbox.path(name)))
    expect(warnings).toEqual([expect.stringContaining("not a readable file")])
    await project.nvim.reject()
    await turn.done
  })

  it("is left to the terminal past the limit on files, with the reason", async () => {
    const adds = Array.from({ length: LIMITS.files + 1 }, (_, i) => `*** Add File: ${i}.txt\n+x`)
    const turn = await project.propose({}, project.agent.calls.patch(patch(...adds)))
    const [request] = await project.requests()
    await expect
      .poll(project.nvim.notifications)
      .toContain(`more than ${LIMITS.files} files; answer in the agent's terminal`)
    expect([await project.nvim.pending(), project.read("0.txt")]).toEqual([[], undefined])
    await project.agent.reply(request, "reject")
    await turn.done
  })
})

it("names the limits on the queue and on a message", () => {
  const firing = { paths: {}, files: [], args: {} }
  expect(excess(firing, LIMITS.queue - 1)).toBeUndefined()
  expect(excess(firing, LIMITS.queue)).toContain("1000 requests are waiting")
  expect(excess({ ...firing, args: { content: "x".repeat(LIMITS.messageBytes + 1) } }, 0)).toContain("128 MiB")
})
