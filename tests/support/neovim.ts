// A real Neovim with stet on its runtimepath, controlled over RPC.
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { createConnection } from "node:net"
import { join } from "node:path"
import { PassThrough } from "node:stream"
import { setTimeout as sleep } from "node:timers/promises"
import { execa } from "execa"
import { attach } from "neovim"
import { neovim, ROOT } from "../../scripts/programs.ts"

/** Waits until `probe` gives something truthy, and returns it. */
export async function until(probe, what = String(probe), timeout = 30_000) {
  for (const start = Date.now(); Date.now() - start < timeout; await sleep(5)) {
    const value = await probe()
    if (value) return value
  }
  throw new Error(`Timed out waiting for ${what}`)
}

export const neovimArgs = (socket, root = ROOT) => [
  ...["--clean", "-n", "--listen", socket],
  ...["--cmd", `lua vim.opt.runtimepath:prepend(${JSON.stringify(root)})`],
]

/** Connects to a Neovim that listens, or is about to, on `socket`. */
export async function connectNeovim(socket) {
  const connection = await until(() => {
    const attempt = createConnection(socket).on("error", () => {})
    return once(attempt, "connect").then(
      () => attempt,
      () => undefined,
    )
  }, "Neovim's socket")
  const silent = { level: "error", info() {}, warn() {}, error() {}, debug() {} }
  const client = attach({ reader: connection.pipe(new PassThrough()), writer: connection, options: { logger: silent } })
  const lua = (code, ...args) => client.lua(code, args)

  // Bytes that are not UTF-8 do not survive as msgpack strings.
  async function pending() {
    const proposals = await lua(`
      local proposals = require("stet").pending()
      for _, proposal in ipairs(proposals) do
        for _, file in ipairs(proposal.files) do
          file.before = file.before and vim.base64.encode(file.before)
          file.after = file.after and vim.base64.encode(file.after)
        end
      end
      return proposals`)
    for (const file of proposals.flatMap((proposal) => proposal.files)) {
      file.bytes = {}
      for (const side of ["before", "after"].filter((side) => side in file)) {
        file.bytes[side] = Buffer.from(file[side], "base64")
        file[side] = file.bytes[side].toString()
      }
    }
    return proposals
  }

  await until(() => lua("return vim.v.vim_did_enter == 1"), "Neovim to start")
  return {
    client,
    socket,
    lua,
    pending,
    command: (command) => client.command(command),
    /** Waits until exactly `count` proposals are pending, and returns them. */
    proposals: (count = 1) =>
      until(async () => {
        const proposals = await pending()
        return proposals.length === count && proposals
      }, `${count} pending proposals`),
    accept: (options = {}) => lua(`require("stet").accept(...)`, options),
    reject: (options = {}) => lua(`require("stet").reject(...)`, options),
    disconnect: () => connection.destroy(),
  }
}

/** Starts a headless Neovim in the sandbox. `notifications()` gives what it has told the user. */
export async function startNeovim(sandbox, { cwd = sandbox.project, env = {}, version, root, args = [] } = {}) {
  const socket = join(sandbox.root, `${randomUUID().slice(0, 8)}.sock`)
  const record = "lua _G.told = {}; vim.notify = function(text) table.insert(_G.told, text) end"
  const child = execa(await neovim(version), ["--headless", ...neovimArgs(socket, root), "--cmd", record, ...args], {
    cwd,
    env: { ...sandbox.env, ...env },
    extendEnv: false,
    stdin: "ignore",
    reject: false,
  })
  const editor = await connectNeovim(socket)
  return {
    ...editor,
    pid: child.pid,
    notifications: async () => (await editor.lua("return _G.told")).join("\n"),
    async kill(signal = "SIGKILL") {
      editor.disconnect()
      child.kill(signal)
      await child
    },
  }
}
