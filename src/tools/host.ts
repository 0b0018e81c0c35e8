// What the lifecycle needs from an agent. backends/opencode/tools/ has one for each generation.
import type { Rule } from "../rules.ts"
import { TOOL_LIMITS } from "./limits.ts"
import type { Controllable, JsonObject, ToolDefinition, ToolResult } from "./messages.ts"

export type OfferedTool = ToolDefinition & { inputSchema: JsonObject }

export interface ToolHost {
  /** Those of `names` that belong to the agent, or to another of its plugins. */
  taken(names: string[]): Promise<string[]>
  /** Resolves once the model's next request would be offered exactly these. */
  publish(tools: OfferedTool[]): Promise<void>
  /** Sends a built-in's calls to the hub from now on. */
  control(tool: Controllable): Promise<void>
}

export interface ReadRules {
  rules: Rule[]
  /** The agent's folder. */
  project: string
  /** The folder that the rules' patterns start from. */
  base: string
}

/** One call, as the agent hands it over. */
export interface Invocation {
  id: string
  session: string
  tool: string
  input: unknown
  signal: AbortSignal
  progress(update: JsonObject): Promise<unknown>
  readRules(): Promise<ReadRules>
}

export type Invoke = (invocation: Invocation) => Promise<ToolResult>

/** What the model reads. Providers refuse an empty result. */
export function resultText({ text, structured }: ToolResult): string {
  return text || JSON.stringify(structured) || "Done."
}

/** The hub does one thing at a time, so it must never wait on the host for good. */
export function inTime<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const late = () => reject(new Error(`OpenCode did not answer within ${TOOL_LIMITS.hostMs / 1000} s`))
    const timer = setTimeout(late, TOOL_LIMITS.hostMs).unref()
    work.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}
