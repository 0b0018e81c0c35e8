local hooks = require("stet.install.hooks")

local EDITS = "Edit|Write|NotebookEdit"
local ALL = EDITS .. "|Bash"

return hooks.installer({
  agent = "claudecode",
  title = "Claude Code",
  program = "claude",
  folder = { "CLAUDE_CONFIG_DIR", ".claude" },
  user_file = "settings.json",
  -- The commands hold this machine's paths, so they stay out of the shared file.
  project_file = ".claude/settings.local.json",
  entries = function(command)
    return {
      PreToolUse = {
        hooks.group(command("PreToolUse"), EDITS, { timeout = hooks.DAY, onFailure = "block" }),
        hooks.group(command("PreToolUse"), "Bash"),
      },
      PermissionRequest = { hooks.group(command("PermissionRequest"), ALL, { timeout = hooks.DAY }) },
      PostToolUse = { hooks.group(command("PostToolUse"), ALL) },
      PostToolUseFailure = { hooks.group(command("PostToolUseFailure"), ALL) },
      PostToolBatch = { hooks.group(command("PostToolBatch")) },
      UserPromptSubmit = { hooks.group(command("UserPromptSubmit")) },
    }
  end,
  check = function(path, content)
    if content:find('"disableAllHooks"%s*:%s*true') then
      return { level = "error", text = "disableAllHooks is set in " .. path, cure = "Remove it" }
    end
  end,
})
