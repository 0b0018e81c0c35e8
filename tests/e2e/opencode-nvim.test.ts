// Beside opencode.nvim, which answers OpenCode 1.x's requests over HTTP. Needs a checkout of it.
import { expect, it, onTestFinished } from "vitest"
import { OPENCODE_VERSIONS } from "../../scripts/programs.ts"
import { startNeovim, until } from "../support/neovim.ts"
import { openProject } from "../support/project.ts"

const checkout = process.env.STET_OPENCODE_NVIM

it.runIf(checkout).each(["stet", "opencode.nvim"])("a request is answered once, by %s", async (side) => {
  const project = await openProject(OPENCODE_VERSIONS[0], { neovim: false })
  onTestFinished(() => project.close())
  const { agent } = project
  const nvim = await startNeovim(project.sandbox, { args: ["--cmd", `set runtimepath+=${checkout}`] })
  project.nvim = nvim
  const connect = `local options = require("opencode.config").opts.server
    options.url, options.password = ...
    require("opencode.server.discovery").get()`
  await nvim.lua(connect, agent.url, agent.env.OPENCODE_SERVER_PASSWORD)
  await until(() => nvim.lua(`return require("opencode.server").connected ~= nil`))

  const turn = await project.propose({ "a.txt": "old\n" }, agent.calls.edit("a.txt", "old", "new"))
  await until(() => nvim.lua(`return #vim.api.nvim_list_tabpages() == 3`), "both reviews")
  const theirKey = `for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
      vim.api.nvim_set_current_tabpage(tab)
      if vim.fn.maparg("da") ~= "" then return vim.cmd("normal da") end
    end`
  await (side === "stet" ? nvim.accept() : nvim.lua(theirKey))
  await turn.done
  await until(() => nvim.lua(`return #vim.api.nvim_list_tabpages() == 1`), "both reviews to close")
  expect([project.read("a.txt"), await nvim.lua("return vim.v.errmsg")]).toEqual(["new\n", ""])
  expect(await nvim.notifications()).not.toMatch(/error|could not/i)
})
