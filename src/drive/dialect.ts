// What differs between OpenCode 1.x and 2.x for a client: config keys, tool names and HTTP routes.
import type { ToolCall } from "./model.ts"

export type Effect = "allow" | "ask" | "deny"
export type Answer = "once" | "always" | "reject"
export type Api = <Result = unknown>(method: string, path: string, body?: unknown) => Promise<Result>

/** A question that OpenCode is asking its user. */
export interface PermissionRequest {
  id: string
  sessionID: string
  action: string
}

export interface SessionOptions {
  /** "patch" is offered the patch tool in place of edit and write. */
  model?: keyof typeof MODELS
  agent?: string
}

export const MODELS = { edit: "scripted", patch: "gpt-5-scripted" }

export interface Dialect {
  config(modelURL: string, plugins: string[], permissions: Record<string, Effect>): Record<string, unknown>
  /** Calls of the built-in tools, under this generation's names. */
  calls: {
    edit(path: string, oldString: string, newString: string, replaceAll?: boolean): ToolCall
    write(path: string, content: string): ToolCall
    patch(patchText: string): ToolCall
    shell(command: string): ToolCall
    subagent(prompt: string): ToolCall
    /** A tool that a producer attached. */
    attached(name: string, input?: unknown): ToolCall
  }
  createSession(api: Api, options: SessionOptions): Promise<string>
  /** Resolves when the turn has ended. */
  prompt(api: Api, session: string, text: string, options: SessionOptions): Promise<unknown>
  interrupt(api: Api, session: string): Promise<unknown>
  requests(api: Api): Promise<PermissionRequest[]>
  reply(api: Api, request: PermissionRequest, answer: Answer, message?: string): Promise<unknown>
}

const models = (entry: object) => Object.fromEntries(Object.values(MODELS).map((id) => [id, entry]))

const first: Dialect = {
  config: (baseURL, plugin, { shell, ...permission }) => ({
    model: `drive/${MODELS.edit}`,
    provider: {
      drive: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL, apiKey: "x" },
        models: models({ tool_call: true }),
      },
    },
    plugin,
    permission: { ...permission, bash: shell },
  }),
  calls: {
    edit: (filePath, oldString, newString, replaceAll) => ({
      tool: "edit",
      input: { filePath, oldString, newString, replaceAll },
    }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    patch: (patchText) => ({ tool: "apply_patch", input: { patchText } }),
    shell: (command) => ({ tool: "bash", input: { command, description: "Run a command" } }),
    subagent: (prompt) => ({ tool: "task", input: { prompt, description: "Delegate", subagent_type: "general" } }),
    attached: (name, input = {}) => ({ tool: `stet_${name}`, input }),
  },
  createSession: async (api) => (await api<{ id: string }>("POST", "/session", { title: "drive" })).id,
  prompt: (api, session, text, { model = "edit", agent }) =>
    api("POST", `/session/${session}/message`, {
      agent,
      model: { providerID: "drive", modelID: MODELS[model] },
      parts: [{ type: "text", text }],
    }),
  interrupt: (api, session) => api("POST", `/session/${session}/abort`),
  async requests(api) {
    const requests = await api<{ id: string; sessionID: string; permission: string }[]>("GET", "/permission")
    return requests.map((request) => ({ ...request, action: request.permission }))
  },
  reply: (api, { id }, reply, message) => api("POST", `/permission/${id}/reply`, { reply, message }),
}

const second: Dialect = {
  config: (baseURL, plugins, permissions) => ({
    model: `drive/${MODELS.edit}`,
    providers: {
      drive: {
        package: "@opencode/ai/providers/openai-compatible",
        settings: { baseURL, apiKey: "x" },
        models: models({
          capabilities: { tools: true, input: ["text"], output: ["text"] },
          limit: { context: 100_000_000, output: 32_000 },
        }),
      },
    },
    plugins,
    permissions: Object.entries(permissions).map(([action, effect]) => ({ action, resource: "*", effect })),
  }),
  calls: {
    edit: (path, oldString, newString, replaceAll) => ({
      tool: "edit",
      input: { path, oldString, newString, replaceAll },
    }),
    write: (path, content) => ({ tool: "write", input: { path, content } }),
    patch: (patchText) => ({ tool: "patch", input: { patchText } }),
    shell: (command) => ({ tool: "shell", input: { command } }),
    subagent: (prompt) => ({ tool: "subagent", input: { prompt, description: "Delegate", agent: "general" } }),
    attached: (tool, input = {}) => ({ tool, input }),
  },
  async createSession(api, { model = "edit", agent }) {
    const body = { title: "drive", agent, model: { providerID: "drive", id: MODELS[model] } }
    return (await api<{ data: { id: string } }>("POST", "/api/session", body)).data.id
  },
  async prompt(api, session, text) {
    await api("POST", `/api/session/${session}/prompt`, { text })
    await api("POST", `/api/experimental/session/${session}/wait`)
  },
  interrupt: (api, session) => api("POST", `/api/session/${session}/interrupt`),
  requests: async (api) => (await api<{ data: PermissionRequest[] }>("GET", "/api/permission/request")).data,
  reply: (api, { id, sessionID }, decision, message) =>
    api("POST", `/api/session/${sessionID}/permission/${id}/reply`, { decision, message }),
}

export const DIALECTS = { 1: first, 2: second }
