// Watches the handlers of 2.x Code Mode tools. Only there can their decoded input, progress and own result be seen.
import { logged } from "../../../src/log.ts"
import { isOpen } from "../../../src/trace/record.ts"
import type { Update } from "../../../src/trace/trace.ts"
import type { Context } from "../host.ts"
import { claim, type Inner } from "./script.ts"

type ToolEditor = Parameters<Parameters<Context["tool"]["transform"]>[0]>[0]
type Execute = ReturnType<ToolEditor["list"]>[number]["execute"]

/** A handler that outlives its script reports to nobody. */
function note({ trace, call }: Inner, update: Update): void {
  if (isOpen(call.record)) trace.update(call, update)
}

/** Copies the outcome at once, as after hooks may change it in place. */
const settle = logged("trace", (inner: Inner, outcome: { result: unknown } | { thrown: unknown }) => {
  inner.handled = true
  const seen = "result" in outcome ? outcome : { error: String((outcome.thrown as Error)?.message ?? outcome.thrown) }
  note(inner, { ...seen, observed: "handler" })
})

function watched(tool: string, execute: Execute): Execute {
  return (input, context) => {
    const inner = claim(context, tool, input)
    if (!inner) return execute(input, context)
    note(inner, { input })
    const progress: typeof context.progress = (update) => {
      note(inner, { progress: update })
      return context.progress(update)
    }
    const running = execute(input, { ...context, progress })
    running.then(
      (result) => settle(inner, { result }),
      // The abort at a script's end is not the handler's doing.
      (thrown) => (context.signal.aborted ? undefined : settle(inner, { thrown })),
    )
    return running
  }
}

/** Direct tools are left alone, as the host's events tell all about them. */
export const watchHandlers = logged("trace", (tools: ToolEditor) => {
  for (const { id, options } of tools.list()) {
    if (options?.codemode === false) continue
    tools.update(id, (tool) => {
      tool.execute = watched(id, tool.execute)
    })
  }
})
