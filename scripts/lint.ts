// Linters and formatters on all code; type checkers on the source.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { execa } from "execa"
import { condaPackage, neovim, ROOT } from "./programs.ts"

const luals = await condaPackage("lua-language-server", "3", "leave the checks to CI")
const runtime = await execa(await neovim(), ["--clean", "--headless", "+lua io.write(vim.env.VIMRUNTIME)", "+q"])
const logs = mkdtempSync(join(tmpdir(), "stet-luals-"))
const checkLua = (folder: string) => [
  join(luals, "libexec/lua-language-server/bin/lua-language-server"),
  `--check=${folder}`,
  "--checklevel=Hint",
  `--logpath=${logs}`,
]

const checks = [
  ["biome", "ci", "--error-on-warnings", "."],
  ["tsc"],
  ["stylua", "--check", "."],
  checkLua("."),
  checkLua("tests"),
]
for (const [command = "", ...args] of checks) {
  const options = { cwd: ROOT, env: { VIMRUNTIME: runtime.stdout }, preferLocal: true, reject: false }
  if ((await execa(command, args, { ...options, stdio: "inherit" })).failed) process.exitCode = 1
}
rmSync(logs, { recursive: true, force: true })
