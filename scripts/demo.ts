// npm run demo [-- OPENCODE_VERSION]: a real Neovim beside a real OpenCode, in a scratch home, with a scripted model.
import { cpSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { execa } from "execa"
import { MODELS } from "../src/drive/dialect.ts"
import { type ModelRequest, prepare } from "../src/drive/index.ts"
import { neovim, OPENCODE_VERSIONS, opencode, ROOT } from "./programs.ts"

const PROMPT = "Add discount codes to the cart."
const HERE = join(ROOT, "scripts", "demo")

const [editor, binary] = await Promise.all([neovim(), opencode(process.argv[2] ?? OPENCODE_VERSIONS[0])])
const agent = await prepare({ binary, config: { model: `drive/${MODELS.patch}` } })
try {
  cpSync(join(HERE, "shop"), agent.sandbox.project, { recursive: true })
  const repeatResult = ({ messages }: ModelRequest) => `This is what I was told:\n\n${messages.at(-1)?.content}`
  agent.model.script([agent.calls.patch(readFileSync(join(HERE, "change.patch"), "utf8")), repeatResult], PROMPT)
  // 2.x would otherwise leave a shared service running.
  const command = [binary, "--prompt", PROMPT, ...(agent.generation === 2 ? ["--standalone"] : [])]
  const startup = [
    `lua vim.opt.runtimepath:prepend(${JSON.stringify(ROOT)})`,
    `autocmd VimEnter * botright vnew | call termopen(${JSON.stringify(command)}) | wincmd p`,
  ]
  await execa(editor, ["--clean", ...startup.flatMap((line) => ["--cmd", line]), "cart.py"], {
    cwd: agent.sandbox.project,
    env: { ...agent.env, TERM: process.env.TERM, COLORTERM: process.env.COLORTERM },
    extendEnv: false,
    stdio: "inherit",
  })
} finally {
  await agent.close()
}
