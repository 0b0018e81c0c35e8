// What each agent sends its before-tool hook to replace a line of a.txt.
import { join } from "node:path"

let count = 0

const named = (cwd, tool_name, tool_input) => ({
  event: "PreToolUse",
  payload: {
    session_id: "session",
    cwd,
    hook_event_name: "PreToolUse",
    tool_name,
    tool_input,
    tool_use_id: `call_${++count}`,
  },
})

export const EDITS = {
  claudecode: (cwd, old_string, new_string) =>
    named(cwd, "Edit", { file_path: join(cwd, "a.txt"), old_string, new_string }),
  codex: (cwd, old, text) =>
    named(cwd, "apply_patch", {
      command: `*** Begin Patch\n*** Update File: a.txt\n@@\n-${old}\n+${text}\n*** End Patch\n`,
    }),
  copilot: (cwd, old_str, new_str) => ({
    event: "preToolUse",
    payload: {
      sessionId: "session",
      timestamp: ++count,
      cwd,
      toolName: "edit",
      toolArgs: { path: join(cwd, "a.txt"), old_str, new_str },
    },
  }),
}
