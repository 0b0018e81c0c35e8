import { join } from "node:path"
import { execa } from "execa"
import { expect, it, onTestFinished } from "vitest"
import { ROOT } from "../../scripts/programs.ts"
import { startNeovim } from "../support/neovim.ts"
import { openProject, VERSIONS, withOpenCode } from "../support/project.ts"

const RULES = [
  ["edit", "*.lock", "ask"],
  ["edit", "*.secret", "deny"],
  ["edit", "*.log", "allow"],
  ["shell", "*", "ask"],
  ["webfetch", "*", "ask"],
]

function withRules(generation) {
  if (generation === 2)
    return { config: { permissions: RULES.map(([action, resource, effect]) => ({ action, resource, effect })) } }
  const edit = Object.fromEntries(RULES.filter(([action]) => action === "edit").map(([, ...rule]) => rule))
  return { config: { permission: { edit, bash: "ask", webfetch: "ask" } } }
}

withOpenCode("the user's own rules", withRules, (project, generation) => {
  const write = (name) => project.agent.calls.write(name, "new\n")
  const shell = (command) => project.agent.calls.shell(command)

  async function expectRulesToHold() {
    await (await project.propose({}, write("a.secret"))).done
    expect(project.read("a.secret")).toBeUndefined()
    const turn = await project.propose({}, write("a.lock"))
    await project.agent.reply((await project.requests())[0], "reject")
    await turn.done
    expect(project.read("a.lock")).toBeUndefined()
  }

  it("hold with a Neovim, and an allow rule is respected", async () => {
    await expectRulesToHold()
    await (await project.propose({}, write("a.log"))).done
    expect(project.read("a.log")).toBe("new\n")
  })

  it("shows what a shell command will do, and takes it whole", async () => {
    const turn = await project.propose({ "a.txt": "old\n" }, shell("rm a.txt; cat > b.txt <<'E'\n$new\nE"))
    const [proposal] = await project.nvim.proposals()
    expect(proposal.files).toMatchObject([
      { kind: "delete", before: "old\n" },
      { kind: "add", after: "$new\n" },
    ])
    await expect(project.nvim.accept({ contents: { [proposal.files[1].path]: "x" } })).rejects.toThrow("answered whole")
    await project.nvim.accept()
    await turn.done
    expect(["a.txt", "b.txt"].map(project.read)).toEqual([undefined, "$new\n"])
  })

  it("rejects one shell command without ending its siblings", async () => {
    const turn = await project.propose({}, shell("touch a"), shell("touch b"), write("c"))
    const proposals = await project.nvim.proposals(3)
    await project.nvim.reject({ id: proposals.find(({ text }) => text === "touch a").id, reason: "not a" })
    await project.nvim.accept()
    await project.nvim.accept()
    expect((await turn.done)[0]).toContain("not a")
    expect(["a", "b", "c"].map(project.read)).toEqual([undefined, "", "new\n"])
  })

  it("does not run a rejected command when its sibling is accepted for always", async () => {
    const turn = await project.propose({ a: "", b: "" }, shell("unlink a"), shell("unlink b"))
    const proposals = await project.nvim.proposals(2)
    await project.nvim.reject({ id: proposals.find(({ text }) => text === "unlink a").id, reason: "keep it" })
    await project.nvim.accept({ always: true })
    await turn.done
    expect(["a", "b"].map(project.read)).toEqual(["", undefined])
  })

  it("shows a fetch", async () => {
    const url = `${project.agent.model.url}/page`
    const turn = await project.propose({}, { tool: "webfetch", input: { url, format: "text" } })
    expect(await project.nvim.proposals()).toMatchObject([{ title: "fetch a URL", text: expect.stringContaining(url) }])
    await project.nvim.reject({ reason: "offline" })
    expect(await turn.done).toEqual([expect.stringContaining("offline")])
  })

  it.each([
    ["on its own", () => (generation === 1 ? [] : ["--standalone"])],
    ["on a server", () => [generation === 1 ? "--attach" : "--server", project.agent.url]],
  ])("does not make `opencode run` refuse an edit %s", async (name, flags) => {
    const { binary, env, model } = project.agent
    const options = { cwd: project.sandbox.project, env, extendEnv: false, stdin: "ignore", timeout: 60_000 }
    await execa(binary, ["run", ...flags(), model.script([[write(`${name} 1`), write(`${name} 2`)]]).cue], options)
    expect([`${name} 1`, `${name} 2`].map(project.read)).toEqual(["new\n", "new\n"])
    await project.nvim.proposals(0)
  })

  it.each(["Neovim", "the terminal"])("hold after %s says always to a question of stet's", async (side) => {
    await project.nvim.kill()
    project.nvim = await startNeovim(project.sandbox)
    const turn = await project.propose({}, write("a.txt"))
    await project.nvim.proposals()
    await (side === "Neovim"
      ? project.nvim.command("Stet always")
      : project.agent.reply((await project.requests())[0], "always"))
    await turn.done
    await (await project.propose({}, write("b.txt"))).done
    expect(project.read("b.txt")).toBe("new\n")
    await expectRulesToHold()
  })

  it("hold with no Neovim, and one started later gets the waiting review", async () => {
    await project.nvim.kill()
    await expectRulesToHold()
    const turn = await project.propose({}, write("a.lock"))
    await project.requests()
    project.nvim = await startNeovim(project.sandbox)
    await project.nvim.proposals()
    await project.nvim.accept()
    await turn.done
    expect(project.read("a.lock")).toBe("new\n")
  })
})

const LATE_RULES = join(ROOT, "tests/fixtures/late-rules")

it.runIf(VERSIONS[0].startsWith("1."))("a deny rule holds that another plugin adds after stet has loaded", async () => {
  const project = await openProject(VERSIONS[0], { neovim: false, plugins: [LATE_RULES] })
  onTestFinished(() => project.close())
  const { write } = project.agent.calls
  await (await project.propose({}, write("secret", "x"), write("other", "x"))).done
  expect(["secret", "other"].map(project.read)).toEqual([undefined, "x"])
})
