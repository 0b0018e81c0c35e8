import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { describe, expect, onTestFinished, test, vi } from "vitest"
import { opencode as binary, OPENCODE_VERSIONS } from "../../scripts/programs.ts"
import { launch, Sandbox } from "../../src/drive/index.ts"

describe.each(OPENCODE_VERSIONS)("driving OpenCode %s", (version) => {
  test("scripts the model, answers questions, reads the trace, and leaves nothing behind", async () => {
    const opencode = await launch({ binary: await binary(version), permissions: { edit: "ask" } })
    onTestFinished(() => opencode.close())
    const write = { ...opencode.calls.write("a.txt", "streamed\n"), id: "w", pieces: 6, pause: 2 }
    const turn = await opencode.prompt([write, (request) => `I was told ${request.messages.at(-1).role}.`])
    await expect.poll(() => opencode.requests()).toMatchObject([{ action: "edit", sessionID: turn.session.id }])
    await opencode.reply((await opencode.requests())[0], "once")
    expect(await turn.done).toEqual([expect.any(String)])
    expect(readFileSync(opencode.sandbox.path("a.txt"), "utf8")).toBe("streamed\n")
    const next = turn.session.prompt(["Bye."])
    await next.done
    expect(JSON.stringify(next.script.requests[0].messages)).toContain("I was told tool.")
    await expect.poll(() => opencode.trace()).toMatchObject([{ id: "w", tool: "write", status: "completed" }])

    const { pid } = opencode
    const waiting = opencode.tools.take().catch((error) => error.message)
    process.kill(pid, "SIGKILL")
    expect(await waiting).toBe("OpenCode has stopped")
    await opencode.close()
    expect(existsSync(opencode.sandbox.root)).toBe(false)
  })
})

describe("a start that fails", () => {
  /** Runs the real OpenCode, except that it serves only while the project has a file named "works". */
  async function fragile(sandbox) {
    const script = `#!/bin/sh\n[ "$1" = serve ] && [ ! -e "${sandbox.path("works")}" ] && exit 3\nexec "${await binary(OPENCODE_VERSIONS[1])}" "$@"\n`
    sandbox.write({ "../opencode": script })
    chmodSync(sandbox.path("../opencode"), 0o755)
    onTestFinished(() => sandbox.remove())
    return sandbox.path("../opencode")
  }

  test("leaves no sandbox", async () => {
    const outer = new Sandbox()
    const broken = await fragile(outer)
    vi.stubEnv("TMPDIR", outer.project)
    onTestFinished(() => vi.unstubAllEnvs())
    await expect(launch({ binary: broken })).rejects.toThrow("OpenCode did not start")
    await expect(launch({ binary: outer.path("none") })).rejects.toThrow("ENOENT")
    expect(readdirSync(outer.project)).toEqual([])
  })

  test("leaves OpenCode stopped, and the set for the next", async () => {
    const sandbox = new Sandbox({ works: "" })
    const opencode = await launch({ binary: await fragile(sandbox), sandbox })
    onTestFinished(() => opencode.close())
    await opencode.tools.attach({ tools: [{ name: "kept", description: "Survives." }] })
    rmSync(sandbox.path("works"))
    await expect(opencode.start()).rejects.toThrow("OpenCode did not start")
    expect(opencode.pid).toBeUndefined()
    await expect(opencode.tools.take()).rejects.toThrow("OpenCode has stopped")
    sandbox.write({ works: "" })
    await opencode.start()
    const turn = await opencode.prompt([opencode.calls.attached("kept")])
    await (await opencode.tools.take()).finish({ text: "here" })
    expect(await turn.done).toEqual(["here"])
  })
})

test("tools say so when stet is left out", async () => {
  const opencode = await launch({ binary: await binary(OPENCODE_VERSIONS[1]), stet: false })
  onTestFinished(() => opencode.close())
  await expect(opencode.tools.attach({ tools: [] })).rejects.toThrow("Tools need stet's plugin")
})
