// Lets producers serve tools. Each generation's half is loaded when the first producer comes.
import type { Hooks } from "@opencode-ai/plugin"
import { serveTools } from "../../../src/tools/serve.ts"
import type { FirstFeature, SecondFeature } from "../host.ts"
import { standIns } from "./controlled.ts"
import type { FirstHost } from "./first.ts"

export const first: FirstFeature = (input, editor) => {
  const unloaded = new AbortController()
  let host: FirstHost | undefined
  const tool = standIns(input.directory, () => host)
  serveTools(editor, unloaded.signal, async (invoke) => {
    const { FirstHost } = await import("./first.ts")
    host = new FirstHost(input, invoke, Object.keys(tool), unloaded.signal)
    return host
  })
  return {
    tool,
    event: async ({ event }) => host?.observe(event),
    "tool.execute.before": async (call, { args }) => host?.announce(call, args),
    dispose: async () => unloaded.abort(),
  } satisfies Hooks
}

export const second: SecondFeature = async (context, editor, signal) =>
  serveTools(editor, signal, async (invoke) => (await import("./second.ts")).secondHost(context, invoke))
