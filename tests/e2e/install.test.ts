// Each way of getting stet, outside the checkout, from the files that git tracks.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { execa } from "execa"
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest"
import { opencode, ROOT } from "../../scripts/programs.ts"
import { launch, Sandbox } from "../../src/drive/index.ts"
import { startNeovim, until } from "../support/neovim.ts"
import { patch, VERSIONS } from "../support/project.ts"

const scratch = new Sandbox()
const origin = scratch.path("origin")
const git = (cwd, ...args) =>
  execa("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...args], { cwd })

/** What a package manager needs to reach the registry from a scratch home. */
const network = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => /proxy$|CA_CERTS|^SSL_CERT|registry$/i.test(name)),
)

async function reviewsAPatch(version, sandbox, nvim, plugins) {
  const agent = await launch({
    binary: await opencode(version),
    sandbox,
    stet: false,
    plugins,
    files: { "a.txt": "old\n" },
  })
  try {
    const turn = await agent.prompt([agent.calls.patch(patch("*** Update File: a.txt", "@@", "-old", "+new"))], {
      model: "patch",
    })
    expect((await nvim.proposals())[0].files).toMatchObject([{ before: "old\n", after: "new\n" }])
    await nvim.accept()
    await turn.done
    expect(readFileSync(sandbox.path("a.txt"), "utf8")).toBe("new\n")
  } finally {
    await agent.close()
  }
}

async function openNeovim(root, env = {}) {
  const sandbox = new Sandbox()
  const nvim = await startNeovim(sandbox, { root, env })
  onTestFinished(() => nvim.kill().then(() => sandbox.remove()))
  return { sandbox, nvim }
}

describe("installing", { timeout: 600_000 }, () => {
  beforeAll(async () => {
    const { stdout } = await git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for (const name of stdout.split("\0").filter((name) => name && existsSync(join(ROOT, name))))
      cpSync(join(ROOT, name), join(origin, name))
    for (const args of [["init"], ["add", "."], ["commit", "-m", "Release"]]) await git(origin, ...args)
  })
  afterAll(() => scratch.remove())

  async function tarball() {
    await execa("npm", ["pack", "--ignore-scripts", "--pack-destination", scratch.project], { cwd: ROOT })
    return scratch.path(readdirSync(scratch.project).find((name) => name.endsWith(".tgz")))
  }

  it.each([
    ["the tarball", tarball],
    ["a git URL", () => `git+${pathToFileURL(origin)}`],
  ])("works from %s", async (name, source) => {
    const prefix = scratch.path(name)
    mkdirSync(prefix)
    await execa("npm", ["install", "--prefix", prefix, "--no-audit", "--no-fund", "--prefer-offline", await source()])
    const root = join(prefix, "node_modules", "opencode-stet")
    for (const version of VERSIONS) {
      const { sandbox, nvim } = await openNeovim(root)
      await reviewsAPatch(version, sandbox, nvim, [root])
    }
    const drive = `import { launch } from "opencode-stet/drive"; console.log(typeof launch)`
    expect((await execa("node", ["--input-type=module", "-e", drive], { cwd: prefix })).stdout).toBe("function")
  })

  it.each(VERSIONS)("works from a plain clone with nothing but OpenCode %s, also after an update", async (version) => {
    const root = scratch.path(`my plugins ${version}/stet.nvim`)
    await git(scratch.project, "clone", origin, root)
    const PATH = scratch.path(`bin-${version}`)
    mkdirSync(PATH)
    symlinkSync(await opencode(version), join(PATH, "opencode"))
    const { sandbox, nvim } = await openNeovim(root, { ...network, PATH })
    const status = async () => {
      await nvim.command("lua _G.told = {}; vim.cmd('Stet status')")
      return nvim.notifications()
    }
    expect(await status()).toContain("not installed. Run :Stet install")
    await nvim.command("Stet install")
    await until(async () => /installed in|failed/.test(await nvim.notifications()), "the install", 300_000)
    expect(await nvim.notifications()).toContain("restart OpenCode")
    expect(await status()).not.toContain("Run :Stet install")
    expect((await git(root, "status", "--porcelain")).stdout).toBe("")
    await reviewsAPatch(version, sandbox, nvim, [])

    const entry = join(origin, "backends/opencode/index.ts")
    const proof = scratch.path(`updated-${version}`)
    writeFileSync(
      entry,
      `${readFileSync(entry, "utf8")}\n;(await import("node:fs")).writeFileSync(${JSON.stringify(proof)}, "")\n`,
    )
    await git(origin, "commit", "-am", "Update")
    await git(root, "pull")
    await reviewsAPatch(version, sandbox, nvim, [])
    expect(existsSync(proof)).toBe(true)

    const plugins = join(sandbox.home, ".config/opencode/plugins")
    writeFileSync(join(plugins, "theirs.js"), "")
    await nvim.command("Stet uninstall")
    expect(readdirSync(plugins)).toEqual(["theirs.js"])
    writeFileSync(join(plugins, "stet.js"), "someone else's")
    await nvim.command("Stet uninstall")
    await nvim.command("Stet install")
    expect(readFileSync(join(plugins, "stet.js"), "utf8")).toBe("someone else's")
  })

  it("names a version mismatch of the two halves, and its cure", async () => {
    const { nvim } = await openNeovim(ROOT)
    const hello = { type: "hello", protocol: 0, agent: "opencode", directory: "/app", root: "/old/stet" }
    await nvim.lua(`require("stet.rpc").receive(...)`, await nvim.client.channelId, hello)
    await nvim.command("checkhealth stet")
    const report = () => nvim.lua(`return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\\n")`)
    await expect.poll(report).toMatch(/ERROR.*protocol 0 \(from \/old\/stet\).*restart opencode/s)
  })
})
