// What is measured: how each tool is put into Neovim and into OpenCode.
import { existsSync } from "node:fs"
import { join, resolve } from "node:path"
import { ROOT } from "../scripts/programs.ts"

export const stock = { name: "stock" }

export const stet = (layout = "tab") => ({
  name: `stet ${layout}`,
  root: ROOT,
  plugins: [ROOT],
  prepare: (nvim) => nvim.lua(`require("stet").setup({ layout = ... })`, layout),
})

const PEERS = [
  {
    name: "opencode.nvim",
    folder: "lua/opencode",
    // It previews one file, so a larger patch draws nothing.
    maxFiles: 1,
    connect: (nvim, agent) =>
      nvim.lua(
        `local url, password = ...
        local options = require("opencode.config").opts.server
        options.url, options.password = url, password
        require("opencode.server.discovery").get()`,
        agent.url,
        agent.env.OPENCODE_SERVER_PASSWORD,
      ),
    reset: "silent! tabonly | silent! %bwipeout!",
  },
  {
    name: "code-preview.nvim",
    folder: "lua/code-preview",
    prepare: (nvim) => nvim.lua(`require("code-preview").setup(); require("code-preview.backends.opencode").install()`),
    reset: `lua require("code-preview.diff").close_diff_and_clear()`,
  },
]

export function peer(checkout) {
  const known = PEERS.find(({ folder }) => existsSync(join(checkout, folder)))
  if (!known) throw new Error(`${checkout} is not a checkout of ${PEERS.map(({ name }) => name).join(" or ")}`)
  return { ...known, root: resolve(checkout) }
}
