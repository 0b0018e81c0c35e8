// Tools on 2.x, which lets a plugin change them at any time.

import { log } from "../../../src/log.ts"
import { type Invoke, type OfferedTool, resultText, type ToolHost } from "../../../src/tools/host.ts"
import { CONTROLLABLE, type Controllable, type JsonObject } from "../../../src/tools/messages.ts"
import type { Context } from "../host.ts"
import { secondRules } from "../rules.ts"
import { claimCallID } from "../trace/index.ts"

type ToolEditor = Parameters<Parameters<Context["tool"]["transform"]>[0]>[0]
type Execute = NonNullable<ReturnType<ToolEditor["get"]>>["execute"]

export async function secondHost(context: Context, invoke: Invoke): Promise<ToolHost> {
  const { transform, reload, list } = context.tool ?? {}
  if (![transform, reload, list, context.permission?.assert].every((needed) => typeof needed === "function"))
    throw new Error(`OpenCode ${context.app.version} can't change its tools while it runs. Reviews still work.`)

  let tools: OfferedTool[] = []
  const controlled = new Set<Controllable>()
  /** As of the last transform. */
  let added = new Set<string>()
  let fault: unknown

  const handler =
    (tool: string, hasOutput: boolean, resource: (input: JsonObject) => string): Execute =>
    async (input, call) => {
      const { sessionID, agent, messageID, signal } = call
      const id = claimCallID(call, tool, input)
      // 2.x leaves it to a plugin's tool to follow an "ask" rule.
      const resources = [resource(input)]
      const source = { type: "tool" as const, messageID, id: call.id }
      await context.permission.assert({ sessionID, agent, action: tool, resources, save: resources, source })
      const { directory } = context.location
      const result = await invoke({
        id,
        session: sessionID,
        tool,
        input,
        signal,
        progress: (update) => call.progress(update),
        readRules: async () => ({
          rules: await secondRules(context, sessionID, agent),
          project: directory,
          base: directory,
        }),
      })
      return { content: resultText(result), ...(hasOutput && { output: result.structured }) }
    }

  function edit(editor: ToolEditor): void {
    for (const name of controlled)
      editor.update(name, (tool) => {
        tool.output = undefined
        tool.execute = handler(name, false, (input) => String(input[CONTROLLABLE[name]]))
      })
    // The last tool of a name wins, even over a built-in.
    const free = tools.filter(({ name }) => !editor.get(name))
    added = new Set(free.map(({ name }) => name))
    for (const { name, description, inputSchema, outputSchema, codemode } of free) {
      const execute = handler(name, outputSchema !== undefined, () => "*")
      editor.add({ name, description, input: inputSchema, output: outputSchema, options: { codemode }, execute })
    }
  }

  await context.tool.transform((editor) => {
    // A transform that throws would disable the whole plugin, reviews included.
    try {
      edit(editor)
    } catch (error) {
      fault = error
      log("tools", error)
    }
  })

  /** A reload succeeds whatever it skipped, so the list has to be checked. */
  async function apply(findMissing: (listed: Set<string>) => string | undefined): Promise<void> {
    fault = undefined
    await context.tool.reload()
    const missing = findMissing(new Set((await context.tool.list()).map(({ id }) => id)))
    if (fault) throw fault
    if (missing) throw new Error(`Tool "${missing}": OpenCode did not take it`)
  }

  return {
    async taken(names) {
      const listed = (await context.tool.list()).map(({ id }) => id)
      return names.filter((name) => listed.includes(name) && !added.has(name))
    },
    publish(next) {
      tools = next
      return apply((listed) => next.find(({ name }) => !listed.has(name) || !added.has(name))?.name)
    },
    control(name) {
      controlled.add(name)
      return apply((listed) => (listed.has(name) ? undefined : name))
    },
  }
}
