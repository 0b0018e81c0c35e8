// The OpenCode plugin. 1.x calls `server` and 2.x calls `setup`, once for each project.
import type { Hooks, PluginInput } from "@opencode-ai/plugin"
import { Editor } from "../../src/editor.ts"
import { logged } from "../../src/log.ts"
import type { Context } from "./host.ts"
import * as review from "./review/index.ts"
import * as tools from "./tools/index.ts"
import * as trace from "./trace/index.ts"

const FEATURES = Object.entries({ trace, tools, review })

/** A user may list the plugin in the config and install it too; the first copy serves. */
const shared = globalThis as { [key: symbol]: Set<string> | undefined }
const served = shared[Symbol.for("stet.served")] ?? new Set<string>()
shared[Symbol.for("stet.served")] = served

function open(directory: string, host?: string): { editor: Editor; close(): void } | undefined {
  if (served.has(directory)) return undefined
  served.add(directory)
  const editor = new Editor({ agent: "opencode", directory, host })
  const close = () => {
    served.delete(directory)
    editor.close()
  }
  return { editor, close }
}

type Hook = (...args: unknown[]) => Promise<void>

/** Starts every hook before awaiting any: 1.x does not wait for `event`, and some events must be handled at once. */
function combine(all: Hooks[]): Hooks {
  const byName = new Map<string, Hook[]>()
  for (const [name, hook] of all.flatMap((hooks) => Object.entries(hooks))) {
    if (typeof hook === "function") byName.set(name, [...(byName.get(name) ?? []), logged(name, hook as Hook)])
  }
  const hooks = [...byName].map(([name, hooks]): [string, Hook] => [
    name,
    async (...args) => void (await Promise.all(hooks.map((hook) => hook(...args)))),
  ])
  return { ...Object.fromEntries(hooks), tool: Object.assign({}, ...all.map(({ tool }) => tool)) }
}

export default {
  id: "stet",

  async server(input: PluginInput): Promise<Hooks> {
    const project = open(input.directory)
    if (!project) return {}
    const all: Hooks[] = []
    for (const [name, { first }] of FEATURES)
      await logged(name, async () => all.push(await first(input, project.editor)))()
    return combine([...all, { dispose: async () => project.close() }])
  },

  async setup(context: Context): Promise<(() => void) | undefined> {
    const project = open(context.location.directory, context.app.version)
    if (!project) return undefined
    const unloaded = new AbortController()
    for (const [name, { second }] of FEATURES) await logged(name, second)(context, project.editor, unloaded.signal)
    return () => {
      unloaded.abort()
      project.close()
    }
  },
}
