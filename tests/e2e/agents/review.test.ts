// The whole review, on each real agent without its terminal UI.
import { chmodSync, readFileSync, statSync } from "node:fs"
import { expect, it } from "vitest"
import { claudecode, codex, copilotEditing, copilotPatching } from "../../support/agents/programs.ts"
import { install, withAgent } from "../../support/agents/project.ts"
import { startNeovim } from "../../support/neovim.ts"
import { numbered, patch } from "../../support/project.ts"

const BEFORE = numbered(20)
const PROPOSED = BEFORE.replace("line 2\n", "agent\n")
const SAVED = BEFORE.replace("line 18\n", "saved\n")
const BOTH = PROPOSED.replace("line 18\n", "saved\n")

// Every one of these would write without asking.
const SETUPS = [
  ["Claude Code", claudecode, ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(touch *)"]],
  ["Codex", codex, ["-s", "workspace-write", "--dangerously-bypass-hook-trust"]],
  ["Copilot's edit", copilotEditing, ["--allow-all-tools"]],
  ["Copilot's patch", copilotPatching, ["--allow-all-tools"]],
]

/** Hooks that fire twice must still make one review. Copilot also runs Claude Code's. */
async function installEverywhere({ nvim }, agent) {
  for (const words of [`${agent.name} project`, "claudecode", "claudecode project"]) await install(nvim, words)
}

for (const [title, agent, args] of SETUPS) {
  withAgent(title, agent, { args, prepare: (project) => installEverywhere(project, agent) }, (project) => {
    const change = (old, text) =>
      agent.calls.edit?.(project.path("a.txt"), old, text) ??
      agent.calls.patch(patch("*** Update File: a.txt", "@@", `-${old}`, `+${text}`))
    const line = (number, text) =>
      agent.calls.edit ? change(`line ${number}\n`, `${text}\n`) : change(`line ${number}`, text)
    async function proposeEdit() {
      const turn = await project.propose({ "a.txt": BEFORE }, line(2, "agent"))
      await project.nvim.proposals()
      return turn
    }
    const amend = (text) => project.nvim.accept({ contents: { [project.path("a.txt")]: text } })

    it("shows an edit once, writes it on acceptance, and brings it into the buffer", async () => {
      const turn = await proposeEdit()
      await project.nvim.lua(`vim.fn.bufload(vim.fn.bufadd(...))`, project.path("a.txt"))
      expect(await project.nvim.pending()).toMatchObject([
        { agent: agent.name, files: [{ path: project.path("a.txt"), before: BEFORE, after: PROPOSED }] },
      ])
      expect(project.read("a.txt")).toBe(BEFORE)
      await project.nvim.accept()
      await turn.done
      expect(project.read("a.txt")).toBe(PROPOSED)
      expect(await project.history()).toEqual(["accepted"])
      expect(await project.nvim.lua(`return vim.fn.getbufline(..., 2)`, project.path("a.txt"))).toEqual(["agent"])
      await project.nvim.command("%bwipeout!")
    })

    it.each(["accept", "reject"])("sends notes with %s", async (answer) => {
      const turn = await proposeEdit()
      await project.nvim.command("2Stet note why?")
      await project.nvim[answer]({ reason: "not now" })
      const told = await turn.done
      expect(told).toContain("a.txt:2: why?")
      expect(told.includes("not now")).toBe(answer === "reject")
      expect(project.read("a.txt")).toBe(answer === "reject" ? BEFORE : PROPOSED)
      await project.settled()
    })

    it.each([
      ["plain text", `mine  \n${PROPOSED}`],
      ["no final newline", "mine"],
      ["mixed endings", "a\r\nb\nc\r\n\n"],
      ["bytes that are not UTF-8", "caf\xe9\n"],
      ["a BOM", `\xef\xbb\xbf${numbered(40, "mine")}`],
      ["nothing", ""],
    ])("writes the user's version and says so: %s", async (_, text) => {
      const turn = await proposeEdit()
      chmodSync(project.path("a.txt"), 0o751)
      await project.nvim.lua(
        `local path, text = ...; require("stet").accept({ contents = { [path] = vim.base64.decode(text) } })`,
        project.path("a.txt"),
        Buffer.from(text, "latin1").toString("base64"),
      )
      expect(await turn.done).toContain("a.txt: applied in part, or rewritten by the user")
      expect(readFileSync(project.path("a.txt"), "latin1")).toBe(text)
      expect(statSync(project.path("a.txt")).mode & 0o777).toBe(0o751)
      expect((await project.history())[0]).toBe("accepted with changes")
    })

    it("deletes the file if the user would rather", async () => {
      const turn = await proposeEdit()
      await amend(false)
      expect(await turn.done).toContain("deleted it instead")
      expect(project.read("a.txt")).toBeUndefined()
    })

    if (agent.calls.patch)
      it("applies part of a patch, and touches nothing else", async () => {
        const text = patch(
          ...["*** Update File: a.txt", "@@", "-line 2", "+agent", "@@", "-line 18", "+refused"],
          ...["*** Add File: n/new.txt", "+hi", "*** Delete File: keep.txt", "*** Delete File: gone.txt"],
          ...["*** Update File: run.sh", "*** Move to: bin/run.sh", "@@", "-x", "+y"],
        )
        const files = { "a.txt": BEFORE, "keep.txt": "keep\n", "gone.txt": "bye\n", "run.sh": "x\n" }
        const turn = await project.propose(files, agent.calls.patch(text))
        await project.nvim.proposals()
        const untouched = statSync(project.path("keep.txt"), { bigint: true }).ctimeNs
        const contents = { "a.txt": PROPOSED, "n/new.txt": false, "keep.txt": "keep\n" }
        await project.nvim.accept({
          contents: Object.fromEntries(Object.entries(contents).map(([name, text]) => [project.path(name), text])),
        })
        expect(await turn.done).toMatch(/-refused[\s\S]*n\/new.txt: left out/)
        expect(project.files()).toEqual({ "a.txt": PROPOSED, "keep.txt": "keep\n", "bin/run.sh": "y\n" })
        expect(statSync(project.path("keep.txt"), { bigint: true }).ctimeNs).toBe(untouched)
      })

    it("bases a second edit in the same reply on the amended first", async () => {
      const turn = await project.propose({ "a.txt": BEFORE }, line(2, "agent"), line(9, "nine"))
      const [{ id }] = await project.nvim.proposals()
      // Codex would add a final newline with the second edit.
      const mine = agent === codex ? "mine\n" : "mine"
      await amend(PROPOSED + mine)
      const both = PROPOSED.replace("line 9\n", "nine\n") + mine
      await expect
        .poll(project.nvim.pending)
        .toMatchObject([{ id: expect.not.stringMatching(`^${id}$`), files: [{ after: both }] }])
      await project.nvim.accept()
      await turn.done
      expect(project.read("a.txt")).toBe(both)
      expect((await project.history()).slice(0, 2)).toEqual(["accepted", "accepted with changes"])
    })

    it("merges a save made during the review", async () => {
      const turn = await proposeEdit()
      project.sandbox.write({ "a.txt": SAVED })
      await project.nvim.accept()
      expect(await turn.done).toContain("merged with a save")
      expect(project.read("a.txt")).toBe(BOTH)
    })

    it("records a command that ran unasked", async () => {
      const turn = await project.propose({}, agent.calls.shell("touch made.txt"))
      if (agent.name === "copilot") {
        await project.nvim.proposals()
        await project.nvim.accept()
      }
      await turn.done
      const applied = await project.nvim.lua(`return require("stet.history").entries[1].applied`)
      expect(applied).toEqual([{ path: project.path("made.txt"), after: "" }])
    })

    it("tells the model of an undo", async () => {
      const turn = await proposeEdit()
      await project.nvim.accept()
      await turn.done
      await project.nvim.command("Stet undo")
      expect(project.read("a.txt")).toBe(BEFORE)
      expect(await (await project.call(agent.calls.shell("ls"))).done).toContain("The user undid")
    })

    it.runIf(process.platform === "linux")("asks again when a save overtakes the answer", async () => {
      const turn = await proposeEdit()
      const signal = await project.waitingHooks()
      signal("SIGSTOP")
      await project.nvim.accept()
      project.sandbox.write({ "a.txt": SAVED })
      signal("SIGCONT")
      expect((await project.nvim.proposals())[0].files).toMatchObject([{ before: SAVED, after: BOTH }])
      await project.nvim.accept()
      await turn.done
      expect(project.read("a.txt")).toBe(BOTH)
    })

    it.runIf(process.platform === "linux")("applies nothing when its hook is killed", async () => {
      const turn = await proposeEdit()
      const signal = await project.waitingHooks()
      signal("SIGKILL")
      await turn.done
      await project.settled()
      expect(project.read("a.txt")).toBe(BEFORE)
    })

    it("applies nothing when Neovim dies, and then stays out of the way", async () => {
      const turn = await proposeEdit()
      await project.nvim.kill()
      await turn.done
      expect(project.read("a.txt")).toBe(BEFORE)
      await (await project.call(line(2, "agent"))).done
      expect(project.read("a.txt")).toBe(PROPOSED)
      project.nvim = await startNeovim(project.sandbox)
    })

    it("stops asking after :Stet always", async () => {
      const turn = await proposeEdit()
      await project.nvim.command("Stet always")
      await turn.done
      await (await project.call(line(18, "saved"))).done
      expect(project.read("a.txt")).toBe(BOTH)
      expect(await project.history()).toEqual(["applied without asking", "accepted"])
    })
  })
}
