import { existsSync } from "node:fs"
import { join } from "node:path"
import { expect, it } from "vitest"
import { startNeovim, until } from "../support/neovim.ts"
import { patch, tree, withOpenCode } from "../support/project.ts"

const outcome = (project) => project.nvim.lua(`return require("stet.history").entries[1].outcome`)
const isOver = (project) => until(() => project.nvim.lua(`return #require("stet.queue").open == 0`))
/** The notice travels apart from the prompt, so a prompt sent in the same instant can overtake it. */
const hearsOfUndo = (session) =>
  until(async () => {
    const next = session.prompt(["Understood."])
    await next.done
    return JSON.stringify(next.script.requests.at(-1).messages).includes("The user undid")
  })
const byFile = (proposals, name) => proposals.find(({ files }) => files[0]?.path.endsWith(name)).id

withOpenCode("answering, with no rules for edits", { permissions: { external_directory: "ask" } }, (project) => {
  const edit = (name = "a.txt") => project.agent.calls.edit(name, "old", "new")

  it("holds a patch as one review, and writes it when accepted", async () => {
    const files = { "a.txt": "old\n", "gone.txt": "bye\n", "from.txt": "x\n" }
    const text = patch(
      ...["*** Update File: a.txt", "@@", "-old", "+new", "*** Add File: n/new.txt", "+hi"],
      ...["*** Delete File: gone.txt", "*** Update File: from.txt", "*** Move to: to.txt", "@@", "-x", "+y"],
    )
    const turn = await project.propose(files, project.agent.calls.patch(text))
    const path = (name) => project.sandbox.path(name)
    const [proposal] = await project.nvim.proposals()
    expect(proposal.agent).toBe("opencode")
    expect(proposal.files.map(({ bytes, ...file }) => file)).toEqual([
      { path: path("a.txt"), kind: "update", before: "old\n", after: "new\n" },
      { path: path("n/new.txt"), kind: "add", after: "hi\n" },
      { path: path("gone.txt"), kind: "delete", before: "bye\n" },
      { path: path("to.txt"), kind: "move", from: path("from.txt"), before: "x\n", after: "y\n" },
    ])
    expect(tree(project.sandbox.project)).toEqual(files)
    await project.nvim.command("Stet accept")
    expect(await turn.done).toEqual([expect.stringContaining("Success")])
    expect(tree(project.sandbox.project)).toEqual({ "a.txt": "new\n", "n/new.txt": "hi\n", "to.txt": "y\n" })
  })

  it("shows both paths and the overwritten text of a move onto a file", async () => {
    const text = patch("*** Update File: a.txt", "*** Move to: b.txt", "@@", "-old", "+new")
    await project.propose({ "a.txt": "old\n", "b.txt": "precious\n" }, project.agent.calls.patch(text))
    expect((await project.nvim.proposals())[0].files).toMatchObject([
      { path: project.sandbox.path("b.txt"), before: "precious\n", after: "new\n" },
      { path: project.sandbox.path("a.txt"), kind: "delete" },
    ])
    await project.nvim.reject()
  })

  it("gives the model the reason for a rejection", async () => {
    const turn = await project.propose({ "a.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await project.nvim.command("Stet reject keep the old name")
    expect(await turn.done).toEqual([expect.stringContaining("keep the old name")])
    expect(project.read("a.txt")).toBe("old\n")
  })

  it("ends the turn on a rejection with no reason", async () => {
    const turn = await project.propose({ "a.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await project.nvim.reject()
    expect(await turn.done).toEqual([undefined])
    expect(project.read("a.txt")).toBe("old\n")
  })

  it.each([
    ["once", "new\n", "accepted in the terminal"],
    ["reject", "old\n", "rejected in the terminal"],
  ])("closes the review when the terminal answers %s", async (answer, text, ending) => {
    const turn = await project.propose({ "a.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await project.agent.reply((await project.requests())[0], answer)
    await Promise.all([turn.done, isOver(project)])
    expect([project.read("a.txt"), await outcome(project)]).toEqual([text, ending])
  })

  it("decides parallel edits one by one, each with its own message", async () => {
    const names = ["a.txt", "b.txt", "c.txt", "d.txt"]
    const turn = await project.propose(Object.fromEntries(names.map((name) => [name, "old\n"])), ...names.map(edit))
    const proposals = await project.nvim.proposals(4)
    await project.nvim.reject({ id: byFile(proposals, "a.txt"), reason: "spare a" })
    await project.requests(3)
    await project.nvim.accept({
      id: byFile(proposals, "b.txt"),
      contents: { [project.sandbox.path("b.txt")]: "mine\n" },
    })
    await project.nvim.reject({ id: byFile(proposals, "c.txt"), reason: "spare c" })
    await project.requests(1)
    await project.nvim.accept()
    const results = await turn.done
    expect(names.map(project.read)).toEqual(["old\n", "mine\n", "old\n", "new\n"])
    expect(results.map((text) => ["spare a", "+mine", "spare c"].filter((part) => text.includes(part)))).toEqual([
      ["spare a"],
      ["+mine"],
      ["spare c"],
      [],
    ])
  })

  it("leaves a sibling standing after a rejection with no reason", async () => {
    const turn = await project.propose({ "a.txt": "old\n", "b.txt": "old\n" }, edit(), edit("b.txt"))
    await project.nvim.reject({ id: byFile(await project.nvim.proposals(2), "a.txt") })
    await project.requests(1)
    await project.nvim.accept()
    await turn.done
    expect(["a.txt", "b.txt"].map(project.read)).toEqual(["old\n", "new\n"])
  })

  it("closes the review on an interrupt, and frees the file", async () => {
    const turn = await project.propose({ "a.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await turn.session.interrupt()
    await Promise.all([isOver(project), project.requests(0)])
    const next = turn.session.prompt([edit()])
    await project.nvim.proposals()
    expect(project.read("a.txt")).toBe("old\n")
    await project.nvim.accept()
    await next.done
    expect(project.read("a.txt")).toBe("new\n")
  })

  it("reviews a subagent's edit, and tells the main session of its undo", async () => {
    const { agent } = project
    const turn = await project.propose({ "a.txt": "old\n" }, agent.calls.subagent(agent.model.script([edit()]).cue))
    await project.nvim.proposals()
    await project.nvim.accept()
    await turn.done
    expect(project.read("a.txt")).toBe("new\n")
    await isOver(project)
    await project.nvim.command("Stet undo")
    await hearsOfUndo(turn.session)
  })

  it("asks about a folder outside the project, and then about the edit", async () => {
    const outside = join(project.sandbox.root, "outside", "a.txt")
    const turn = await project.propose({ [outside]: "old\n" }, edit(outside))
    const [folder] = await project.nvim.proposals()
    expect(folder).toMatchObject({
      files: [],
      title: "use a folder outside the project",
      text: expect.stringContaining("outside"),
    })
    await project.nvim.accept()
    const [change] = await project.nvim.proposals()
    expect(change.id).not.toBe(folder.id)
    expect(change.files).toMatchObject([{ path: outside, after: "new\n" }])
    await project.nvim.accept()
    await turn.done
    expect(project.read(outside)).toBe("new\n")
  })

  it("does not loosen the plan agent", async () => {
    project.sandbox.write({ "a.txt": "old\n" })
    await (await project.agent.prompt([edit()], { agent: "plan" })).done
    expect(project.read("a.txt")).toBe("old\n")
  })

  it("leaves the terminal working while Neovim is frozen, or waits on a key", async () => {
    for (const [block, free] of [
      [() => process.kill(project.nvim.pid, "SIGSTOP"), () => process.kill(project.nvim.pid, "SIGCONT")],
      [() => project.nvim.client.input("g"), () => project.nvim.client.input("<Esc>")],
    ]) {
      await block()
      const turn = await project.propose({ "a.txt": "old\n" }, edit())
      await project.agent.reply((await project.requests())[0], "once")
      await turn.done
      expect(project.read("a.txt")).toBe("new\n")
      await free()
      await isOver(project)
    }
  })

  it("keeps a review waiting when Neovim is killed, and gives it to the next", async () => {
    const turn = await project.propose({ "a.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await project.nvim.kill()
    project.nvim = await startNeovim(project.sandbox, { env: { NVIM_APPNAME: "other" } })
    expect((await project.nvim.proposals())[0].files).toMatchObject([{ before: "old\n", after: "new\n" }])
    await project.nvim.accept()
    await turn.done
    expect(project.read("a.txt")).toBe("new\n")
  })

  it("stops asking after always, and keeps the history", async () => {
    const turn = await project.propose({ "a.txt": "old\n", "b.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await project.nvim.command("Stet always")
    await turn.done
    await turn.session.prompt([edit("b.txt")]).done
    expect(project.read("b.txt")).toBe("new\n")
    await expect.poll(() => outcome(project)).toBe("applied without asking")
    await project.nvim.command("Stet undo")
    expect(project.read("b.txt")).toBe("old\n")
    await hearsOfUndo(turn.session)
  })

  it("closes the review when OpenCode dies", async () => {
    await project.nvim.kill()
    project.nvim = await startNeovim(project.sandbox)
    await project.propose({ "a.txt": "old\n" }, edit())
    await project.nvim.proposals()
    await project.agent.stop()
    await isOver(project)
    expect(await outcome(project)).toContain("gone")
    await project.agent.start()
  })

  it("lets edits through with no Neovim, or one in another project", async () => {
    await project.nvim.kill()
    project.sandbox.write({ "../project2/x": "" })
    project.nvim = await startNeovim(project.sandbox, { cwd: `${project.sandbox.project}2` })
    await (await project.propose({ "a.txt": "old\n" }, edit())).done
    expect(project.read("a.txt")).toBe("new\n")
  })

  it("follows :cd", async () => {
    await project.nvim.command(`cd ${project.sandbox.project}`)
    await project.propose({ "a.txt": "old\n" }, edit())
    expect((await project.nvim.proposals())[0].tool).toBe("edit")
    await project.nvim.reject()
  })
})

const nested = (generation) => ({
  config:
    generation === 1
      ? { subagent_depth: 2, agent: { general: { permission: { task: "allow" } } } }
      : { experimental: { subagent_depth: 2 }, permissions: [{ action: "subagent", resource: "*", effect: "allow" }] },
})

withOpenCode("with nested subagents and Neovim in a subfolder", nested, (project) => {
  it("reviews a subagent's subagent's new file in a new folder", async () => {
    const { agent, sandbox } = project
    sandbox.write({ "sub/keep": "" })
    await project.nvim.command("cd sub")
    const inner = agent.model.script([agent.calls.write("new/folder/a.txt", "new\n")])
    const outer = agent.model.script([agent.calls.subagent(inner.cue)])
    const turn = await agent.prompt([agent.calls.subagent(outer.cue)])
    expect((await project.nvim.proposals())[0].files).toMatchObject([{ kind: "add", after: "new\n" }])
    expect(existsSync(sandbox.path("new"))).toBe(false)
    await project.nvim.accept()
    await turn.done
    expect(project.read("new/folder/a.txt")).toBe("new\n")
  })
})
