// Codex CLI. Only its before-tool hook can rewrite a patch, so that one holds the review.
import { readFileSync } from "node:fs"
import type { HookCall, HookFiring } from "../../src/hook/link.ts"
import { hasText, type Payload, type Shim, text } from "../../src/hook/shim.ts"
import { plainAnswer, STEPS, wrap } from "../../src/hook/wrapped.ts"

const OWN_STEPS: typeof STEPS = { ...STEPS, Stop: "stop" }

function callOf(payload: Payload, directory: string): HookCall | undefined {
  const { tool_name: tool, tool_input: input } = payload
  if (!hasText(input, "command") || payload.tool_target_is_remote) return undefined
  const call = { id: text(payload.tool_use_id), directory }
  // The permission hook gets the patch without its final newline.
  if (tool === "apply_patch") return { ...call, tool, kind: "edit", args: { patch: input.command.trim() } }
  const warning = `Once accepted, it may run outside Codex's sandbox. ${text(input.description) ?? ""}`.trim()
  return tool === "Bash" ? { ...call, tool, kind: "shell", args: { command: input.command }, warning } : undefined
}

/** No hook can make Codex ask, and only its transcript tells whether it will. */
function asksAboutEdits(transcript: unknown): boolean {
  try {
    const lines = readFileSync(String(transcript))
    const start = lines.lastIndexOf("\n", lines.lastIndexOf('"type":"turn_context"')) + 1
    const turn = JSON.parse(lines.toString("utf8", start, lines.indexOf("\n", start))).payload
    const asks = turn.approval_policy === "on-request" && turn.sandbox_policy.type === "read-only"
    return turn.approvals_reviewer === "user" && (asks || turn.approval_policy === "untrusted")
  } catch {
    return false
  }
}

function reviewing(step: HookFiring["step"], payload: Payload, call?: HookCall): Partial<HookFiring> {
  if (step === "permission") return { review: "hold", terminal: "can ask" }
  if (step !== "before" || call?.kind !== "edit") return {}
  return { review: "hold", terminal: asksAboutEdits(payload.transcript_path) ? "can ask" : undefined }
}

export const shim: Shim = (event, payload) => {
  const step = OWN_STEPS[event]
  if (!step || !hasText(payload, "session_id", "cwd")) return undefined
  const call = callOf(payload, payload.cwd)
  if (!call && step !== "prompt" && step !== "stop") return undefined
  return {
    step,
    project: text(payload.workspace_cwd) ?? payload.cwd,
    call,
    firing: () => ({
      session: payload.session_id,
      thread: text(payload.agent_id),
      ...reviewing(step, payload, call),
    }),
    answer(outcome) {
      const { verdict, args } = outcome
      if (verdict !== "accept" && verdict !== "always") return wrap(event, plainAnswer(step, outcome))
      if (step === "permission") return wrap(event, { decision: { behavior: "allow" } })
      // An "allow" without a rewrite counts as a failed hook.
      return wrap(event, args && { permissionDecision: "allow", updatedInput: { command: args.patch } })
    },
  }
}
