// How to run each real agent against a scripted model, and what its tools are called.
import { readdirSync } from "node:fs"
import { join } from "node:path"
import { npmPackage, ROOT } from "../../../scripts/programs.ts"

const PLATFORM = `${process.platform}-${process.arch}`

export const claudecode = {
  name: "claudecode",
  binary: async () => join(await npmPackage(`@anthropic-ai/claude-code-${PLATFORM}`, "2.1.358"), "claude"),
  headless: (prompt) => ["-p", prompt],
  interactive: (prompt) => [prompt],
  configure(sandbox, url) {
    sandbox.write({
      [join(sandbox.home, ".claude.json")]: JSON.stringify({
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: ["dummy"] },
        projects: { [sandbox.project]: { hasTrustDialogAccepted: true } },
      }),
    })
    return { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }
  },
  calls: {
    read: (file_path) => ({ tool: "Read", input: { file_path } }),
    edit: (file_path, old_string, new_string, replace_all = false) => ({
      tool: "Edit",
      input: { file_path, old_string, new_string, replace_all },
    }),
    write: (file_path, content) => ({ tool: "Write", input: { file_path, content } }),
    shell: (command) => ({ tool: "Bash", input: { command } }),
  },
}

export const codex = {
  name: "codex",
  async binary() {
    const vendor = join(await npmPackage("@openai/codex", "0.177.4"), "..", `codex-${PLATFORM}`, "vendor")
    return join(vendor, readdirSync(vendor)[0], "bin", "codex")
  },
  headless: (prompt) => ["exec", "--skip-git-repo-check", prompt],
  interactive: (prompt) => ["--no-daemon", prompt],
  configure(sandbox, url) {
    sandbox.write({
      [join(sandbox.home, ".codex", "config.toml")]: `
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
notice.model_migrations = { "gpt-5.5" = "gpt-6-sol" }
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses" }
[projects.${JSON.stringify(sandbox.project)}]
trust_level = "trusted"
`,
    })
    return {}
  },
  calls: {
    patch: (input) => ({ tool: "apply_patch", input }),
    shell: (cmd, more) => ({ tool: "exec_command", input: { cmd, ...more } }),
  },
}

const copilotWith = (env, calls) => ({
  name: "copilot",
  binary: async () => join(await npmPackage("@github/copilot", "1.0.102"), "..", `copilot-${PLATFORM}`, "copilot"),
  headless: (prompt) => ["-p", prompt],
  interactive: (prompt) => ["-i", prompt],
  configure(sandbox, url) {
    const config = { trustedFolders: [sandbox.project], banner: "never" }
    sandbox.write({ [join(sandbox.home, ".copilot", "config.json")]: JSON.stringify(config) })
    // It unpacks itself on its first run, which takes seconds.
    const XDG_CACHE_HOME = join(ROOT, ".cache", "copilot")
    return { COPILOT_OFFLINE: "true", COPILOT_AUTO_UPDATE: "false", XDG_CACHE_HOME, ...env(url) }
  },
  calls: { ...calls, shell: (command) => ({ tool: "bash", input: { command, description: "Run a command" } }) },
})

/** The model decides which tools Copilot offers. */
export const copilotEditing = copilotWith(
  (url) => ({ COPILOT_PROVIDER_BASE_URL: url, COPILOT_PROVIDER_TYPE: "anthropic", COPILOT_MODEL: "claude-sonnet-4.5" }),
  {
    edit: (path, old_str, new_str) => ({ tool: "edit", input: { path, old_str, new_str } }),
    write: (path, file_text) => ({ tool: "create", input: { path, file_text } }),
  },
)

export const copilotPatching = copilotWith(
  (url) => ({
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
    COPILOT_PROVIDER_WIRE_API: "responses",
    COPILOT_MODEL: "gpt-5.4",
  }),
  { patch: (input) => ({ tool: "apply_patch", input }) },
)
