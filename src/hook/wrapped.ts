// The hook format that more than one agent speaks: named events, and answers inside `hookSpecificOutput`.
import type { HookFiring, HookOutcome } from "./link.ts"

export const STEPS: Record<string, HookFiring["step"] | undefined> = {
  PreToolUse: "before",
  PermissionRequest: "permission",
  PostToolUse: "after",
  UserPromptSubmit: "prompt",
}

export const wrap = (hookEventName: string, fields?: object) =>
  fields && { hookSpecificOutput: { hookEventName, ...fields } }

/** The answer to anything but an acceptance or a question, which differ by agent. */
export function plainAnswer(step: HookFiring["step"], { verdict, message }: HookOutcome) {
  if (verdict !== "reject") return message ? { additionalContext: message } : undefined
  if (step === "before") return { permissionDecision: "deny", permissionDecisionReason: message }
  return { decision: { behavior: "deny", message } }
}
