// No failure is a yes, and the agent's own rules hold.
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { claudecode, codex, copilotEditing } from "../../support/agents/programs.ts"
import { withAgent } from "../../support/agents/project.ts"
import { patch } from "../../support/project.ts"

const TRUST = "--dangerously-bypass-hook-trust"

const edit = (project, name) =>
  project.calls.edit?.(project.path(name), "old", "new") ??
  project.calls.patch(patch(`*** Update File: ${name}`, "@@", "-old", "+new"))

for (const [title, agent, file, args] of [
  ["Claude Code", claudecode, ".claude/settings.json", ["--permission-mode", "acceptEdits"]],
  ["Codex", codex, ".codex/hooks.json", ["-s", "workspace-write", TRUST]],
  ["Copilot", copilotEditing, ".copilot/hooks/stet.json", ["--allow-all-tools"]],
]) {
  function prepare({ sandbox }) {
    const path = join(sandbox.home, file)
    writeFileSync(path, readFileSync(path, "utf8").replaceAll("86400", "8"))
  }

  withAgent(`${title}, with a short timeout`, agent, { args, prepare }, (project) => {
    it("applies nothing once the hook has timed out", async () => {
      const turn = await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
      await project.nvim.proposals()
      await turn.done
      await project.settled()
      expect(project.read("a.txt")).toBe("old\n")
    })

    if (agent === copilotEditing)
      it("runs no command once the hook has timed out", async () => {
        const turn = await project.propose({ "a.txt": "old\n" }, project.calls.shell("rm a.txt"))
        expect(await turn.done).toContain("without an answer")
        expect(project.read("a.txt")).toBe("old\n")
      })

    it("neither waits for ever nor writes while Neovim is frozen", async () => {
      process.kill(project.nvim.pid, "SIGSTOP")
      const turn = await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
      const told = await turn.done.finally(() => process.kill(project.nvim.pid, "SIGCONT"))
      expect(told).toMatch(/not responding|Not answered in Neovim/)
      expect(project.read("a.txt")).toBe("old\n")
      expect(await project.nvim.pending()).toEqual([])
    })

    if (agent === codex)
      it("hands no question to a terminal that would not ask", async () => {
        const turn = await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
        await project.nvim.proposals()
        await project.nvim.command("Stet defer")
        expect(await project.nvim.notifications()).toContain("would not ask")
        await project.nvim.reject()
        await turn.done
      })
  })
}

withAgent(
  "Claude Code's deny rules",
  claudecode,
  { args: ["--permission-mode", "default", "--disallowedTools", "Edit(b.txt)"] },
  (project) => {
    it("refuse an edit before any review", async () => {
      const turn = await project.propose({ "b.txt": "old\n" }, edit(project, "b.txt"))
      expect(await turn.done).toContain("denied by your permission settings")
      expect(await project.history()).toEqual([])
    })

    it("leave the rest to one answer", async () => {
      const turn = await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
      await project.nvim.proposals()
      await project.nvim.accept({ contents: { [project.path("a.txt")]: "mine\n" } })
      await turn.done
      expect(project.read("a.txt")).toBe("mine\n")
    })

    it("and the review closes when the agent is killed", async () => {
      await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
      await project.nvim.proposals()
      project.child.kill("SIGKILL")
      await project.settled()
      expect(project.read("a.txt")).toBe("old\n")
    })
  },
)

withAgent(
  "Codex's sandbox",
  codex,
  { args: ["-s", "read-only", TRUST, "-c", 'approval_policy="never"'] },
  (project) => {
    it("stops a version that only stet could write", async () => {
      const turn = await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
      await project.nvim.proposals()
      await project.nvim.accept({ contents: { [project.path("a.txt")]: "no final newline" } })
      expect(await turn.done).not.toContain("on disk now")
      project.say("Done.")
      await project.settled()
      expect(project.read("a.txt")).toBe("old\n")
      expect(await project.history()).toEqual(["failed: codex did not carry it out"])
    })
  },
)

withAgent("Codex's scripts", codex, { args: ["-s", "workspace-write", TRUST, "-m", "gpt-6.2-sol"] }, (project) => {
  /** Gives control back after a second, where the default is half a minute. */
  async function yielding() {
    const script = `// @exec: {"yield_time_ms": 1000}\nawait tools.apply_patch(${JSON.stringify(edit(project, "a.txt").input)})`
    const turn = await project.propose({ "a.txt": "old\n" }, { tool: "exec", input: script })
    const [, cell_id] = /cell ID (\w+)/.exec(await turn.done)
    await project.nvim.proposals()
    expect(project.read("a.txt")).toBe("old\n")
    return cell_id
  }

  it("apply a late answer if the model waits for it", async () => {
    const turn = await project.call({ tool: "wait", input: { cell_id: await yielding(), yield_time_ms: 60_000 } })
    await project.nvim.accept({ contents: { [project.path("a.txt")]: "mine\n" } })
    expect(await turn.done).toContain("rewritten by the user")
    expect(project.read("a.txt")).toBe("mine\n")
  })

  it("apply nothing if the model ends its turn", async () => {
    await yielding()
    project.say("Done.")
    await project.child
    await project.settled()
    expect(project.read("a.txt")).toBe("old\n")
  })
})

withAgent(
  "Copilot's deny rules",
  copilotEditing,
  { args: ["--deny-tool", "write(b.txt)", "--deny-tool=shell(rm)"] },
  (project) => {
    it.each([
      ["an edit", () => edit(project, "b.txt"), () => ({ [project.path("b.txt")]: "mixed\r\nendings\n" })],
      ["a command", () => project.calls.shell("true && rm b.txt"), () => undefined],
    ])("hold against %s that was accepted", async (_, call, contents) => {
      const turn = await project.propose({ "b.txt": "old\n" }, call())
      await project.nvim.proposals()
      await project.nvim.accept(contents() && { contents: contents() })
      expect(await turn.done).toContain("denied due to the following rules")
      expect(project.read("b.txt")).toBe("old\n")
    })

    it("leave the rest to one answer", async () => {
      const turn = await project.propose({ "a.txt": "old\n" }, edit(project, "a.txt"))
      await project.nvim.proposals()
      await project.nvim.accept()
      await turn.done
      expect(project.read("a.txt")).toBe("new\n")
    })
  },
)
