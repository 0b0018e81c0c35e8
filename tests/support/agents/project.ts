// A project with a real Neovim and a real agent whose hooks are commands, installed as a user would.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { execa } from "execa"
import { afterAll, beforeAll, describe } from "vitest"
import { Script } from "../../../src/drive/model.ts"
import { Sandbox } from "../../../src/drive/sandbox.ts"
import { startNeovim, until } from "../neovim.ts"
import { tree } from "../project.ts"
import { startScreen } from "../screen.ts"
import { serve } from "./model.ts"

/** Runs `:Stet install`, and returns what it told the user. */
export async function install(nvim, words) {
  const told = () => nvim.lua("return _G.told")
  const before = (await told()).length
  await nvim.command(`Stet install ${words}`)
  return until(
    async () => (await told()).slice(before).find((text) => !text.includes("fetching")),
    "the install",
    240_000,
  )
}

/** A model that makes its next reply only when a test gives it one, so that one run of an agent serves many tests. */
function puppet() {
  const script = new Script("go", [])
  const replies = []
  let given = 0
  script.steps.push(async function next() {
    script.steps.push(next)
    return until(() => replies.shift(), "a reply", 300_000)
  })
  return {
    script,
    say(text) {
      given++
      replies.push(text)
    },
    /** Makes calls in one reply. `done` gives all that the model is sent in return, as text. */
    async call(...calls) {
      await until(() => script.requests.length > given, "the agent to ask the model", 100_000)
      const asked = ++given
      replies.push(calls)
      const told = () => {
        const fresh = script.requests[asked]?.messages.slice(script.requests[asked - 1].messages.length)
        return fresh && JSON.stringify(fresh.map(({ content }) => content)).replaceAll("\\n", "\n")
      }
      return {
        told,
        get done() {
          return until(told, "the calls' results", 100_000)
        },
      }
    },
  }
}

/** Finds processes, on Linux, by their environment, so that no other test's are taken. */
function processesOf(sandbox, command) {
  const has = (pid, file, text) => readFileSync(`/proc/${pid}/${file}`, "utf8").includes(text)
  const isOurs = (pid) => {
    try {
      return has(pid, "cmdline", command) && has(pid, "environ", `HOME=${sandbox.home}\0`)
    } catch {
      return false
    }
  }
  return (existsSync("/proc") ? readdirSync("/proc") : []).filter(isOurs).map(Number)
}

/** `terminal` runs the agent's own UI in tmux. `prepare` runs after the install and before the agent. */
export async function openProject(
  agent,
  { args = [], terminal = false, prepare, root, sandbox = new Sandbox() } = {},
  project = {},
) {
  const model = puppet()
  const server = await serve(model.script)
  const env = { ...sandbox.env, ...agent.configure(sandbox, server.url) }
  Object.assign(project, model, { sandbox, calls: agent.calls, nvim: await startNeovim(sandbox, { root }) })
  await install(project.nvim, agent.name)
  await prepare?.(project)
  const options = { cwd: sandbox.project, env }
  const binary = await agent.binary()
  const screen =
    terminal &&
    (await startScreen([binary, ...agent.interactive("go"), ...args], { ...options, columns: 120, rows: 50 }))
  const child =
    !terminal &&
    execa(binary, [...agent.headless("go"), ...args], { ...options, extendEnv: false, stdin: "ignore", reject: false })
  return Object.assign(project, {
    screen,
    child,
    path: (name) => sandbox.path(name),
    /** Without the folders that hold hook files. */
    files: () => Object.fromEntries(Object.entries(tree(sandbox.project)).filter(([name]) => name[0] !== ".")),
    read: (name) => (existsSync(sandbox.path(name)) ? readFileSync(sandbox.path(name), "utf8") : undefined),
    /** Starts from `files` alone, and has the model make `calls` in one reply. */
    propose(files, ...calls) {
      for (const name of readdirSync(sandbox.project))
        if (name[0] !== ".") rmSync(sandbox.path(name), { recursive: true })
      sandbox.write(files)
      return model.call(...calls)
    },
    /** Waits until all of the agent's running hooks wait for the review, and returns a function that signals them. */
    async waitingHooks() {
      const count = `return #require("stet.hook.calls").of(require("stet.queue").pending()[1]).waiting`
      const pids = await until(async () => {
        const [waiting, running] = [await project.nvim.lua(count), processesOf(sandbox, "stet.cjs\0hook")]
        return waiting > 0 && waiting === running.length && running
      }, "hooks to wait")
      return (signal) => pids.map((pid) => process.kill(pid, signal))
    },
    settled: () => until(() => project.nvim.lua(`return #require("stet.queue").open == 0`), "every proposal to end"),
    history: () =>
      project.nvim.lua(`return vim.tbl_map(function(entry) return entry.outcome end, require("stet.history").entries)`),
    async close() {
      model.say("Done.")
      if (child) child.kill()
      await Promise.all([child, terminal && screen.stop(), project.nvim.kill()])
      server.close()
      // An agent in a terminal that has closed still writes to its home.
      await until(() => processesOf(sandbox, "").length === 0, "the agent to exit")
      sandbox.remove()
    },
  })
}

/** The tests get an object that is filled in before the first of them. */
export function withAgent(title, agent, options, tests) {
  describe(title, () => {
    const project = {}
    beforeAll(async () => {
      await openProject(agent, options, project)
    })
    afterAll(() => project.close?.())
    tests(project)
  })
}
