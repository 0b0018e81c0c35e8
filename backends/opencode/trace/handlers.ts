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
function settle(inner: Inner, outcome: Update): void {
  inner.handled = true
  note(inner, { ...outcome, observed: "handler" })
}

/** The host gives a script the name of a fault with no message, such as a declined permission, unless it is wrapped. */
function named(thrown: unknown): unknown {
  return thrown instanceof Error && !thrown.message && thrown.name !== "Tool.Error" ? new Error(thrown.name) : thrown
}

function watched(tool: string, execute: Execute): Execute {
  return (input, context) => {
    const inner = claim(context, tool, input)
    if (!inner) return execute(input, context)
    note(inner, { input })
    const progress: typeof context.progress = (update) => {
      note(inner, { progress: update })
      return context.progress(update)
    }
    return execute(input, { ...context, progress }).then(
      (result) => {
        settle(inner, { result })
        return result
      },
      (thrown) => {
        const error = named(thrown)
        // The abort at a script's end is not the handler's doing.
        if (!context.signal.aborted) settle(inner, { error: error instanceof Error ? error.message : String(error) })
        throw error
      },
    )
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
