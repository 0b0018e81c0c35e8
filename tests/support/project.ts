// A project with a real OpenCode and a real Neovim, shared by the tests of one `describe`.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { join, relative } from "node:path"
import { afterAll, afterEach, beforeAll, describe } from "vitest"
import { OPENCODE_VERSIONS, opencode } from "../../scripts/programs.ts"
import { launch, Sandbox } from "../../src/drive/index.ts"
import { startNeovim, until } from "./neovim.ts"

export const VERSIONS = process.env.STET_OPENCODE?.split(",") ?? OPENCODE_VERSIONS

export { patch } from "./patch.ts"
export const numbered = (count, word = "line") => Array.from({ length: count }, (_, i) => `${word} ${i + 1}\n`).join("")

/** Every file under `folder`, as latin1 so that each byte counts. */
export function tree(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  const paths = files.map((entry) => join(entry.parentPath, entry.name))
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "latin1")]))
}

export async function openProject(version, { neovim = true, ...options } = {}, project = {}) {
  const sandbox = new Sandbox()
  return Object.assign(project, {
    sandbox,
    nvim: neovim ? await startNeovim(sandbox) : undefined,
    agent: await launch({ binary: await opencode(version), sandbox, ...options }),
    read: (name) => (existsSync(sandbox.path(name)) ? readFileSync(sandbox.path(name), "utf8") : undefined),
    /** Waits for the agent's own prompt. */
    requests: (count = 1) =>
      until(async () => {
        const requests = await project.agent.requests()
        return requests.length === count && requests
      }, `${count} requests`),
    /** Starts from `files` alone, and has the model make `calls` in one reply. */
    propose(files, ...calls) {
      for (const name of readdirSync(sandbox.project)) rmSync(sandbox.path(name), { recursive: true })
      sandbox.write(files)
      return project.agent.prompt([calls], {
        model: calls.some(({ tool }) => tool.includes("patch")) ? "patch" : "edit",
      })
    },
    async close() {
      await Promise.all([project.agent.close(), project.nvim?.kill()])
      sandbox.remove()
    },
  })
}

/** Runs `tests` against each OpenCode. They get an object that is filled in before the first of them. */
export function withOpenCode(title, options, tests) {
  describe.each(VERSIONS)(`${title}, on OpenCode %s`, (version) => {
    const generation = Number(version[0])
    const project = {}
    beforeAll(async () => {
      await openProject(version, typeof options === "function" ? options(generation) : options, project)
    })
    afterEach(async ({ task }) => {
      const log = project.read("../home/.local/state/nvim/stet.log")
      if (log && task.result?.state === "fail") console.error(log)
      for (const request of await project.agent.requests()) await project.agent.reply(request, "reject").catch(() => {})
    })
    afterAll(() => project.close?.())
    tests(project, generation)
  })
}
