// A real terminal: runs a command in a tmux server of its own, types into it and reads the screen.
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { execa } from "execa"
import { until } from "./neovim.ts"

/** Starts `command`, a list of words, with only `env` (and tmux's own variables) as its environment. */
export async function startScreen(command, { columns = 80, rows = 24, cwd = undefined, env = {} } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "stet-screen-"))
  const options = { cwd, env: { PATH: process.env.PATH, LANG: "C.UTF-8", ...env }, extendEnv: false }
  const tmux = async (...args) =>
    (await execa("tmux", ["-u", "-S", join(folder, "socket"), "-f", "/dev/null", ...args], options)).stdout
  await tmux(
    ...["start-server", ";", "set", "-g", "status", "off", ";", "set", "-s", "escape-time", "0", ";"],
    // With one word, tmux would hand it to a shell.
    ...["new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, "env", ...command],
  )
  /** The screen's text; with `colours`, its escape sequences too. */
  const capture = ({ colours = false } = {}) => tmux("capture-pane", "-p", ...(colours ? ["-e"] : []))
  return {
    capture,
    /** Presses keys by their tmux names, such as "Enter", "Escape" or "C-w". */
    press: (...keys) => tmux("send-keys", ...keys),
    /** Types text as it is. */
    type: (text) => tmux("send-keys", "-l", "--", text.replace(/;$/, "\\;")),
    resize: (columns, rows) => tmux("resize-window", "-x", `${columns}`, "-y", `${rows}`),
    /** Waits until the screen holds a string or matches a pattern, and returns it. */
    async shows(wanted) {
      let screen = ""
      const probe = async () => {
        screen = await capture()
        return typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen)
      }
      await until(probe, `${wanted}`).catch((cause) => {
        throw new Error(`The screen never showed ${wanted}:\n${screen}`, { cause })
      })
      return screen
    },
    async stop() {
      // The server is gone already if the command has ended.
      await tmux("kill-server").catch(() => {})
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
