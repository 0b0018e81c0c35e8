// Stand-ins for 1.x's built-ins. 1.x reads a plugin's tools once, so the choice has to outlive a reload of the project.
import type { ToolDefinition } from "@opencode-ai/plugin"
import { CONTROLLABLE, type Controllable } from "../../../src/tools/messages.ts"
import type { FirstHost } from "./first.ts"

/** By project folder. */
export const controlled = new Map<string, Controllable[]>()

export const firstName = (tool: Controllable): string => (tool === "shell" ? "bash" : tool)

export function standIns(directory: string, host: () => FirstHost | undefined): Record<string, ToolDefinition> {
  const standIn = (tool: Controllable): ToolDefinition => ({
    description: `The ${tool} tool.`,
    // 1.x also takes plain JSON Schema here.
    args: { [CONTROLLABLE[tool]]: { type: "string" } } as never,
    async execute(input, context) {
      const serving = host()
      if (!serving) throw new Error(`The tool ${tool} is not available. Go on without it.`)
      return serving.runControlled(tool, input, context)
    },
  })
  return Object.fromEntries((controlled.get(directory) ?? []).map((tool) => [firstName(tool), standIn(tool)]))
}
