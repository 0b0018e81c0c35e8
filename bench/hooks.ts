// A command hook, from its start until the review is drawn, and until its exit where there is no Neovim.
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { neovim, ROOT } from "../scripts/programs.ts"
import { Sandbox } from "../src/drive/sandbox.ts"
import { EDITS } from "../tests/support/agents/payloads.ts"
import { connectNeovim, neovimArgs } from "../tests/support/neovim.ts"
import { numbered } from "../tests/support/project.ts"
import { startScreen } from "../tests/support/screen.ts"
import { median } from "./stage.ts"

const RUNS = 41

const TELL_WHEN_DRAWN = `
  local channel = ...
  vim.api.nvim_create_autocmd("User", { pattern = "StetProposal", callback = function()
    vim.schedule(function()
      vim.cmd.redraw()
      vim.rpcnotify(channel, "drawn", require("stet.view").current() ~= nil)
    end)
  end })`

export async function hooks() {
  const sandbox = new Sandbox({ "a.txt": numbered(200), "../elsewhere/a.txt": numbered(200) })
  const socket = join(sandbox.root, "nvim")
  const options = { columns: 200, rows: 50, cwd: sandbox.project, env: sandbox.env }
  const screen = await startScreen([await neovim(), ...neovimArgs(socket)], options)
  const nvim = await connectNeovim(socket)
  await nvim.lua(TELL_WHEN_DRAWN, await nvim.client.channelId)

  function node(args, input = "") {
    const child = spawn(process.execPath, args, { env: sandbox.env })
    child.stdin.on("error", () => {}).end(input)
    return once(child, "exit")
  }
  function hook(agent, project, fields = {}) {
    const { event, payload } = EDITS[agent](project, "line 200", "changed")
    Object.assign(payload, fields)
    return node([join(ROOT, "bin", "stet.cjs"), "hook", agent, event], JSON.stringify(payload))
  }
  async function review(agent, fields) {
    const exit = hook(agent, sandbox.project, fields)
    const [, [isShown]] = await once(nvim.client, "notification")
    if (!isShown) throw new Error("The review did not open")
    return () => nvim.reject().then(() => exit)
  }

  const subjects = { "node -e 0": () => node(["-e", "0"]) }
  for (const agent of Object.keys(EDITS)) {
    subjects[`${agent}, no Neovim`] = () => hook(agent, sandbox.path("../elsewhere"))
    subjects[`${agent}, review drawn`] = () => review(agent)
  }
  const command = { toolName: "bash", toolArgs: { command: "echo more >> a.txt" } }
  subjects["copilot, command drawn"] = () => review("copilot", command)
  const times = Object.fromEntries(Object.keys(subjects).map((name) => [name, []]))
  try {
    // In turns, so that a change of load hits all alike.
    for (let run = 0; run < RUNS; run++) {
      for (const [name, subject] of Object.entries(subjects)) {
        const start = performance.now()
        const tidy = await subject()
        times[name].push(performance.now() - start)
        if (typeof tidy === "function") await tidy()
        await sleep(30)
      }
    }
  } finally {
    nvim.disconnect()
    await screen.stop()
    sandbox.remove()
  }
  const bare = median(times["node -e 0"])
  return Object.entries(times).map(([name, values]) => ({ name, ms: median(values), ratio: median(values) / bare }))
}
