// A plain clone, as a plugin manager leaves it: no packages, no build, and an awkward path.
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { execa } from "execa"
import { afterAll, beforeAll, expect, it } from "vitest"
import { ROOT } from "../../../scripts/programs.ts"
import { Sandbox } from "../../../src/drive/sandbox.ts"
import { claudecode } from "../../support/agents/programs.ts"
import { openProject } from "../../support/agents/project.ts"

const PARTS = ["backends", "bin", "lua", "plugin", "scripts", "src", "package.json", "package-lock.json", ".npmrc"]

const sandbox = new Sandbox()
const root = join(sandbox.root, "my plugins (é)", "stet.nvim")
const project = {}

beforeAll(async () => {
  for (const part of PARTS) cpSync(join(ROOT, part), join(root, part), { recursive: true })
  for (const name of ["registry", "cache"])
    appendFileSync(join(sandbox.home, ".npmrc"), `${name}=${(await execa("npm", ["config", "get", name])).stdout}\n`)
  await openProject(claudecode, { args: ["--permission-mode", "acceptEdits"], root, sandbox }, project)
})
afterAll(() => project.close?.())

const propose = () => project.propose({ "a.txt": "old\n" }, project.calls.edit("a.txt", "old", "new"))

async function rejected() {
  const turn = await propose()
  await project.nvim.proposals()
  await project.nvim.reject()
  return turn.done
}

it("fetches only what it needs to run, builds, and reviews", async () => {
  expect(await rejected()).toContain("The user rejected")
  expect(existsSync(join(root, "node_modules", "typescript"))).toBe(false)
  expect(readFileSync(join(root, "package-lock.json"))).toEqual(readFileSync(join(ROOT, "package-lock.json")))
})

it("rebuilds by itself after an update", async () => {
  const source = join(root, "src", "hook", "wrapped.ts")
  writeFileSync(source, readFileSync(source, "utf8").replace("Reason: message", 'Reason: "Updated. " + message'))
  expect(await rejected()).toContain("Updated.")
})

it("rebuilds by itself after a clean", async () => {
  for (const folder of ["dist", "node_modules"]) rmSync(join(root, folder), { recursive: true })
  const turn = await propose()
  await expect.poll(project.nvim.pending, { timeout: 100_000 }).toHaveLength(1)
  await project.nvim.accept()
  await turn.done
  expect(project.read("a.txt")).toBe("new\n")
})

it("refuses edits while it can't be built, unless there is no Neovim", async () => {
  appendFileSync(join(root, "src", "link.ts"), "not TypeScript {")
  expect(await (await propose()).done).toContain("run :Stet install claudecode")
  expect(project.read("a.txt")).toBe("old\n")
  await project.nvim.kill()
  await (await propose()).done
  expect(project.read("a.txt")).toBe("new\n")
})
