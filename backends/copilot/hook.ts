// Copilot CLI. Its before-tool hook holds the review, and its permission hook passes the answer on.
import { existsSync } from "node:fs"
import { join } from "node:path"
import type { HookCall, HookFiring } from "../../src/hook/link.ts"
import { hasText, type Payload, type Shim, text } from "../../src/hook/shim.ts"
import { configFolder } from "./folder.ts"

const STEPS: Record<string, HookFiring["step"] | undefined> = {
  preToolUse: "before",
  permissionRequest: "permission",
  postToolUse: "after",
  postToolUseFailure: "after",
  userPromptSubmitted: "prompt",
  agentStop: "stop",
}

const REVIEWED = ["command", "file_path", "diff"]

function callOf(payload: Payload, directory: string): HookCall | undefined {
  const input = payload.toolArgs ?? payload.toolInput
  const tool = String(payload.toolName)
  const call = { tool, directory, batch: String(payload.timestamp) }
  const edit = { ...call, kind: "edit" } as const
  if (tool === "bash" && hasText(input, "command")) return { ...call, kind: "shell", args: { command: input.command } }
  if (tool === "apply_patch" && typeof input === "string") return { ...edit, args: { patch: input } }
  if (tool === "create" && hasText(input, "path", "file_text")) return { ...edit, args: input }
  if (tool !== "edit") return undefined
  if (hasText(input, "file_path", "diff"))
    return { ...edit, path: input.file_path, args: { diff: input.diff.slice(0, input.diff.indexOf("\n@@")) } }
  return hasText(input, "path", "old_str")
    ? { ...edit, args: { ...input, new_str: text(input.new_str) ?? "" } }
    : undefined
}

/** With stet installed for both the user and the project, the user's hooks do the work. */
function isRedundant(): boolean {
  const own = join(configFolder(), "hooks")
  return (process.env.COPILOT_HOOK_DIR ?? own) !== own && existsSync(join(own, "stet.json"))
}

export const shim: Shim = (event, payload) => {
  const step = STEPS[event]
  if (!step || !hasText(payload, "sessionId", "cwd") || isRedundant()) return undefined
  const call = callOf(payload, payload.cwd)
  if (!call && step !== "prompt" && step !== "stop") return undefined
  const firing = { session: payload.sessionId, error: text(payload.error), own: join(configFolder(), "session-state") }
  return {
    step,
    project: payload.cwd,
    call,
    async firing() {
      if (step !== "before") return firing
      const effects = call?.shell
      if (effects && effects.files.length === 0) {
        // No hook tells whether Copilot would ask.
        if (effects.unknown.length === 0 || (await import("./rules.ts")).allowsCommands(firing.session))
          return undefined
      }
      return { ...firing, review: "hold", terminal: "can ask" }
    },
    async answer({ verdict, message, args }) {
      if (step === "before") {
        if (verdict === "ask") return { permissionDecision: "ask", permissionDecisionReason: "Not answered in Neovim" }
        if (verdict === "reject") return { permissionDecision: "deny", permissionDecisionReason: message }
        return args && { modifiedArgs: args.patch ?? args }
      }
      if (step !== "permission") return message ? { additionalContext: message } : undefined
      if (verdict === "reject") return { behavior: "deny", message }
      // A request that says more than the review showed is Copilot's to ask.
      const isPlain = Object.keys(payload.toolInput ?? {}).every((key) => REVIEWED.includes(key))
      // After an "ask", the call gets here only by the user's yes in the terminal.
      const accepted = call && isPlain && verdict !== "pass"
      return accepted && !(await import("./rules.ts")).mayDeny(call) ? { behavior: "allow" } : undefined
    },
  }
}
