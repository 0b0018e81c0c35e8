// Each agent's own terminal UI beside the review.
import { expect, it } from "vitest"
import { claudecode, codex, copilotEditing } from "../../support/agents/programs.ts"
import { withAgent } from "../../support/agents/project.ts"
import { startNeovim } from "../../support/neovim.ts"
import { numbered, patch } from "../../support/project.ts"

const BEFORE = numbered(20)
const PROPOSED = BEFORE.replace("line 2\n", "agent\n")
const SAVED = BEFORE.replace("line 18\n", "saved\n")

function helpers(project) {
  const edit = () =>
    project.calls.edit?.(project.path("a.txt"), "line 2\n", "agent\n") ??
    project.calls.patch(patch("*** Update File: a.txt", "@@", "-line 2", "+agent"))
  return {
    async propose(call = edit()) {
      const turn = await project.propose({ "a.txt": BEFORE }, call)
      await project.nvim.proposals()
      return turn
    },
    amend: (text) => project.nvim.accept({ contents: { [project.path("a.txt")]: text } }),
    /** A prompt ignores keys for a moment after it appears. */
    async answer(prompt, ...keys) {
      await project.screen.shows(prompt)
      await expect
        .poll(
          async () =>
            (await project.screen.capture()).includes(prompt) && project.screen.press(...keys).then(() => true),
          { interval: 1000 },
        )
        .toBe(false)
    },
    async send(text) {
      await project.screen.type(text)
      await project.screen.shows(text)
      // An Enter that follows typing too closely is taken as part of a paste.
      const isSent = () => JSON.stringify(project.script.requests.at(-1).messages).includes(text)
      await expect.poll(async () => isSent() || project.screen.press("Enter"), { interval: 1000 }).toBe(true)
    },
  }
}

/** What holds wherever the agent itself would ask. */
function answersOnce(project) {
  const { propose, amend, send } = helpers(project)

  it("takes an amended acceptance without asking again", async () => {
    const turn = await propose()
    await amend("mine\n")
    expect(await turn.done).toContain("rewritten by the user")
    expect(project.read("a.txt")).toBe("mine\n")
  })

  it.each(["accept", "reject"])("shows a command's files, and takes %s", async (answer) => {
    const turn = await propose(
      project.calls.shell("rm a.txt", { sandbox_permissions: "require_escalated", justification: "Tidy?" }),
    )
    expect(await project.nvim.pending()).toMatchObject([
      { text: "rm a.txt", files: [{ kind: "delete", before: BEFORE }] },
    ])
    await project.nvim[answer]({ reason: "keep it" })
    expect((await turn.done).includes("keep it")).toBe(answer === "reject")
    expect(project.read("a.txt")).toBe(answer === "reject" ? BEFORE : undefined)
    await project.settled()
  })

  it("tells the model of an undo with the next prompt", async () => {
    const turn = await propose()
    await project.nvim.accept()
    await turn.done
    project.say("All set.")
    await project.screen.shows("All set.")
    await project.nvim.command("Stet undo")
    await send("carry on")
    expect(JSON.stringify(project.script.requests.at(-1).messages)).toContain("The user undid")
  })
}

withAgent(
  "Claude Code's terminal",
  claudecode,
  {
    terminal: true,
    args: ["--permission-mode", "acceptEdits", "--settings", '{"permissions":{"ask":["Bash(rm *)"]}}'],
  },
  (project) => {
    const { propose, amend, answer, send } = helpers(project)
    const PROMPT = "Do you want to"

    answersOnce(project)

    it("writes what no edit can express itself", async () => {
      const turn = await propose()
      await amend("a\r\nb\n")
      expect(await turn.done).toMatch(/in place of your tool[\s\S]*not an error/)
      expect(project.read("a.txt")).toBe("a\r\nb\n")
      expect((await project.history())[0]).toBe("accepted with changes")
    })

    it("may say yes first, and a save survives that", async () => {
      const turn = await propose()
      project.sandbox.write({ "a.txt": SAVED })
      await expect.poll(project.nvim.pending).toMatchObject([{ files: [{ before: SAVED }] }])
      await answer(PROMPT, "Enter")
      await turn.done
      await project.settled()
      expect(project.read("a.txt")).toBe(SAVED.replace("line 2\n", "agent\n"))
      expect((await project.history())[0]).toBe("accepted in the terminal")
      await project.nvim.command("Stet undo")
      expect(project.read("a.txt")).toBe(SAVED)
    })

    it("may say no with feedback", async () => {
      const turn = await propose()
      await project.screen.shows(PROMPT)
      await project.screen.press("Down")
      await project.screen.shows("❯ 2. No")
      await project.screen.press("Tab")
      await send("not like that")
      expect(await turn.done).toContain("not like that")
      await project.settled()
      expect(project.read("a.txt")).toBe(BEFORE)
    })

    it("closes the review on Esc", async () => {
      await propose()
      await project.waitingHooks()
      await answer(PROMPT, "Escape")
      await project.settled()
      expect(project.read("a.txt")).toBe(BEFORE)
      await send("try once more")
    })

    it("raises a subagent's edit too", async () => {
      await project.propose(
        { "a.txt": BEFORE },
        { tool: "Agent", input: { description: "Edit", prompt: "edit", run_in_background: false } },
      )
      const turn = await project.call(project.calls.edit(project.path("a.txt"), "line 2\n", "agent\n"))
      await project.nvim.proposals()
      await amend("mine\n")
      await expect.poll(() => project.read("a.txt")).toBe("mine\n")
      await turn.done
      project.say("Edited.")
    })

    it("keeps asking when Neovim dies", async () => {
      const turn = await propose()
      await project.waitingHooks()
      await project.nvim.kill()
      await project.screen.shows(PROMPT)
      expect(project.read("a.txt")).toBe(BEFORE)
      await answer(PROMPT, "Enter")
      await turn.done
      expect(project.read("a.txt")).toBe(PROPOSED)
      project.nvim = await startNeovim(project.sandbox)
    })
  },
)

withAgent(
  "Claude Code's terminal, asking by default",
  claudecode,
  { terminal: true, args: ["--permission-mode", "default"] },
  (project) => {
    it("stops asking after :Stet always", async () => {
      const turn = await helpers(project).propose()
      await project.nvim.command("Stet always")
      await turn.done
      await (await project.call(project.calls.write(project.path("b.txt"), "b\n"))).done
      expect(project.files()).toEqual({ "a.txt": PROPOSED, "b.txt": "b\n" })
    })
  },
)

withAgent("Codex's terminal", codex, { terminal: true, args: ["-s", "read-only", "-a", "on-request"] }, (project) => {
  const { propose, answer } = helpers(project)
  const health = () => project.nvim.lua(`return require("stet.install").installer("codex").check()`)

  it("asks for trust, and the health check knows", async () => {
    await project.screen.shows("Trust all and continue")
    expect(await health()).toContainEqual(expect.objectContaining({ text: expect.stringContaining("not trusted") }))
    await project.screen.press("Down", "Enter")
    await expect.poll(health).toContainEqual({ level: "ok", text: "Codex trusts the hooks" })
  })

  answersOnce(project)

  it("takes the question back", async () => {
    const turn = await propose()
    await project.nvim.command("Stet defer")
    await answer("Would you like to make", "Enter")
    await turn.done
    expect(project.read("a.txt")).toBe(PROPOSED)
    expect((await project.history())[0]).toBe("accepted in the terminal")
  })

  it("closes the review on Esc", async () => {
    await propose()
    await project.screen.shows("Review in Neovim")
    await project.screen.press("Escape")
    await project.settled()
    expect(project.read("a.txt")).toBe(BEFORE)
  })
})

withAgent("Copilot's terminal", copilotEditing, { terminal: true }, (project) => {
  const { propose, answer } = helpers(project)
  const PROMPT = "Do you want to allow this tool call?"

  answersOnce(project)

  it("takes the question back, and asks once", async () => {
    const turn = await propose()
    await project.nvim.command("Stet defer")
    await answer(PROMPT, "Enter")
    await turn.done
    expect(project.read("a.txt")).toBe(PROPOSED)
    expect((await project.history())[0]).toBe("accepted in the terminal")
  })
})

withAgent("Copilot's terminal, allowing all", copilotEditing, { terminal: true, args: ["--allow-all"] }, (project) => {
  it("asks when Neovim dies", async () => {
    await helpers(project).propose()
    await project.nvim.kill()
    await project.screen.shows("Do you want to allow this tool call?")
    expect(project.read("a.txt")).toBe(BEFORE)
  })
})
