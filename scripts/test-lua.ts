// Runs the Lua specs inside each supported Neovim. Arguments go to busted.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { execa } from "execa"
import { busted, NEOVIM_VERSIONS, neovim, ROOT } from "./programs.ts"

const args = process.argv.length > 2 ? process.argv.slice(2) : ["tests/lua"]
const paths = await busted()

for (const version of NEOVIM_VERSIONS) {
  const binary = await neovim(version)
  const home = mkdtempSync(join(tmpdir(), "stet-spec-"))
  const xdg = Object.keys(process.env).filter((name) => name.startsWith("XDG_"))
  console.log(`Neovim ${version}`)
  const run = await execa(binary, ["--clean", "-l", "tests/support/busted.lua", ...args], {
    cwd: ROOT,
    env: { ...paths, ...Object.fromEntries(xdg.map((name) => [name, undefined])), HOME: home },
    stdin: "ignore",
    stdout: ["pipe", "inherit"],
    stderr: "inherit",
    reject: false,
  })
  rmSync(home, { recursive: true, force: true })
  // A spec that quits Neovim exits with 0, so the closing line is the proof of a whole run.
  if (run.failed || !/^\d+ passed, 0 failed/m.test(run.stdout)) process.exitCode = 1
}
