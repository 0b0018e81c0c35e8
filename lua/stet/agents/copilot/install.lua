local hooks = require("stet.install.hooks")

local TOOLS = "edit|create|apply_patch|bash"

return hooks.installer({
  agent = "copilot",
  title = "Copilot",
  program = "copilot",
  folder = { "COPILOT_HOME", ".copilot" },
  user_file = "hooks/stet.json",
  project_file = ".github/hooks/stet.json",
  own_file = '{\n  "version": 1\n}\n',
  entries = function(command)
    local entries = {}
    for _, event in ipairs({ "preToolUse", "permissionRequest", "postToolUse", "postToolUseFailure" }) do
      local timeout = event == "preToolUse" and hooks.DAY or hooks.MINUTES
      entries[event] = { { type = "command", bash = command(event), matcher = TOOLS, timeoutSec = timeout } }
    end
    for _, event in ipairs({ "userPromptSubmitted", "agentStop" }) do
      entries[event] = { { type = "command", bash = command(event), timeoutSec = hooks.MINUTES } }
    end
    return entries
  end,
})
