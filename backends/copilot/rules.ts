// Copilot's own rules. A permission hook's "allow" is taken before any of them is looked at, deny rules too.
import { execFileSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { basename, join } from "node:path"
import type { HookCall } from "../../src/hook/link.ts"
import { configFolder } from "./folder.ts"

const MANAGED = ["/etc/github-copilot", "/Library/Application Support/GitHubCopilot"]

const contents = (...path: string[]) => (existsSync(join(...path)) ? readFileSync(join(...path), "utf8") : "")

/** The command lines of this process's ancestors, Copilot's among them. Undefined where they can't be read. */
function commandLines(): string | undefined {
  try {
    let lines = ""
    for (let pid = process.ppid; pid > 0; ) {
      const entry =
        process.platform === "linux"
          ? `${/^PPid:(.*)/m.exec(contents(`/proc/${pid}/status`))?.[1]} ${readFileSync(`/proc/${pid}/cmdline`)}`
          : execFileSync("ps", ["-ww", "-o", "ppid=,args=", "-p", `${pid}`], { encoding: "utf8", stdio: "pipe" })
      lines += `${entry.replaceAll("\0", " ")}\n`
      pid = Number.parseInt(entry, 10)
    }
    return lines
  } catch {
    return undefined
  }
}

/** Errs towards yes, which only leaves the last word to Copilot. */
export function mayDeny({ kind, path, args }: HookCall): boolean {
  const flags = commandLines()
  const managed = MANAGED.map((folder) => contents(folder, "managed-settings.json")).join()
  if (flags === undefined || /"(deny|ask)"/.test(managed)) return true
  const denials = flags.match(/--deny-(?:(?! --).)*/g)?.join(" ") ?? ""
  const named = (rule: RegExp, subject: string) =>
    [...denials.matchAll(rule)].some(([, name = ""]) => {
      const word = kind === "edit" ? basename(name) : (name.split(/[ :]/)[0] ?? "")
      return /[*?]/.test(word) || subject.toLowerCase().includes(word.toLowerCase())
    })
  if (kind === "edit") return named(/\bwrite\b(?:\(([^)]*)\))?/g, `${path} ${args.diff}`)
  const command = String(args.command)
  const settings = contents(configFolder(), "settings.json") + contents(configFolder(), "config.json")
  const deniesAddresses = /\burl\b/.test(denials) || /"deniedUrls"\s*:\s*\[\s*"/.test(settings)
  const unquoted = command.replace(/["'\\]/g, "")
  return (
    named(/\b(?:shell|write)\b(?:\(([^)]*)\))?/g, unquoted) ||
    (deniesAddresses && /:\/\/|\b(curl|wget)\b/.test(unquoted))
  )
}

/** Whether the user has told Copilot to run some commands without asking. */
export function allowsCommands(session: string): boolean {
  const events = contents(configFolder(), "session-state", basename(session), "events.jsonl")
  return (
    Boolean(process.env.COPILOT_ALLOW_ALL) ||
    /--(allow-all(-tools)?|yolo)(?![\w-])|--allow-tool.*\bshell\b/.test(commandLines() ?? "") ||
    /"allowAllPermissions":true|"approved-for-/.test(events) ||
    contents(configFolder(), "permissions-config.json").includes('"commands"')
  )
}
