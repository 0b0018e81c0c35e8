// Claude Code. In its terminal UI an edit is raised to a prompt, so that either side may answer.
import { homedir } from "node:os"
import { join } from "node:path"
import type { HookCall, HookFiring } from "../../src/hook/link.ts"
import { hasText, type Payload, type Shim, text } from "../../src/hook/shim.ts"
import { plainAnswer, STEPS, wrap } from "../../src/hook/wrapped.ts"

/** The text fields that each tool must have. */
const TOOLS: Record<string, string[] | undefined> = {
  Edit: ["file_path", "old_string", "new_string"],
  Write: ["file_path", "content"],
  NotebookEdit: ["notebook_path", "new_source"],
  Bash: ["command"],
}

const ASK = { permissionDecision: "ask", permissionDecisionReason: "Answer here or in Neovim" }
const OWN_STEPS: typeof STEPS = { ...STEPS, PostToolUseFailure: "after", PostToolBatch: "stop" }

function callOf({ tool_name, tool_input, tool_use_id }: Payload, directory: string): HookCall | undefined {
  const tool = String(tool_name)
  if (!Array.isArray(TOOLS[tool]) || !hasText(tool_input, ...TOOLS[tool])) return undefined
  const call = { id: text(tool_use_id), tool, directory }
  if (tool !== "Bash") return { ...call, kind: "edit", args: tool_input }
  const warning = tool_input.dangerouslyDisableSandbox ? "It runs outside Claude Code's sandbox." : undefined
  return { ...call, kind: "shell", args: { command: tool_input.command }, warning }
}

/** A prompt that stet has raised suggests nothing, and outside the default mode nothing else would ask. */
function forAlways({ permission_mode, permission_suggestions }: Payload, call?: HookCall): unknown {
  if (call?.kind !== "edit") return permission_suggestions
  return permission_mode === "default" ? [{ type: "setMode", mode: "acceptEdits", destination: "session" }] : undefined
}

function reviewing(step: HookFiring["step"], payload: Payload, call?: HookCall): Partial<HookFiring> {
  // Anywhere else, a hook's "ask" is a refusal that no permission hook hears of.
  const prompts = process.env.CLAUDE_CODE_ENTRYPOINT === "cli" && payload.permission_mode !== "dontAsk"
  const terminal = prompts ? "asks too" : undefined
  if (step === "permission") return { review: "hold", terminal, writes: true }
  if (step !== "before" || call?.kind !== "edit" || payload.permission_mode === "plan") return {}
  const own = process.env.CLAUDE_CONFIG_DIR ?? join(homedir(), ".claude")
  return { review: prompts ? "announce" : "hold", terminal, writes: prompts, own }
}

export const shim: Shim = (event, payload) => {
  const step = OWN_STEPS[event]
  if (!step || !hasText(payload, "session_id", "cwd")) return undefined
  // Copilot CLI runs these hooks too.
  if (process.env.COPILOT_CLI && process.env.CLAUDE_CODE_SESSION_ID !== payload.session_id) return undefined
  const call = callOf(payload, payload.cwd)
  const batch = Array.isArray(payload.tool_calls) ? payload.tool_calls : []
  if (!call && step !== "prompt" && !batch.some((entry) => TOOLS[entry?.tool_name])) return undefined
  return {
    step,
    project: process.env.CLAUDE_PROJECT_DIR ?? payload.cwd,
    call,
    firing: () => ({
      session: payload.session_id,
      thread: text(payload.agent_id),
      error: text(payload.error),
      remembers: true,
      ...reviewing(step, payload, call),
    }),
    answer(outcome) {
      const { verdict, args: updatedInput } = outcome
      if (verdict === "pass" || verdict === "reject") return wrap(event, plainAnswer(step, outcome))
      if (step === "before") {
        return wrap(event, verdict === "ask" ? ASK : updatedInput && { updatedInput })
      }
      const updatedPermissions = verdict === "always" ? forAlways(payload, call) : undefined
      return verdict === "ask"
        ? undefined
        : wrap(event, { decision: { behavior: "allow", updatedInput, updatedPermissions } })
    },
  }
}
