// The debug log. Nothing may print: the agent's terminal UI owns stdout and stderr.
import { appendFile, mkdir } from "node:fs/promises"
import { homedir } from "node:os"
import { dirname, join } from "node:path"

let file = join(process.env.XDG_STATE_HOME ?? join(homedir(), ".local", "state"), "nvim", "stet.log")

let lastEntry = ""

/** Follows the `stdpath("log")` of the Neovim in use. */
export function logTo(path: string): void {
  file = path
}

export function log(context: string, error: unknown): void {
  const entry = `${context}: ${error instanceof Error ? error.stack : String(error)}`
  // Discovery runs every second, and would repeat a standing fault for ever.
  if (entry === lastEntry) return
  lastEntry = entry
  const line = `${new Date().toISOString()} ${entry}\n`
  mkdir(dirname(file), { recursive: true })
    .then(() => appendFile(file, line, { mode: 0o600 }))
    // With no log there is nowhere left to report to.
    .catch(() => {})
}

/** Wraps a callback of the agent's, so that a fault in stet is logged and never breaks the agent. */
export function logged<Args extends unknown[]>(context: string, callback: (...args: Args) => unknown) {
  return async (...args: Args): Promise<void> => {
    try {
      await callback(...args)
    } catch (error) {
      log(context, error)
    }
  }
}
