// Traces OpenCode 2.x. Hooks run in step with a call; events may arrive before or after them.
import { logged } from "../../../src/log.ts"
import { CUT } from "../../../src/trace/cut.ts"
import type { Call, Trace, Update } from "../../../src/trace/trace.ts"
import { type SecondEvent, subscribe } from "../events.ts"
import type { Context } from "../host.ts"
import { watchHandlers } from "./handlers.ts"
import { type HostCall, type Inner, Script, scriptKey, scripts } from "./script.ts"

interface Before extends HostCall {
  tool: string
  messageID: string
  input: unknown
}

type After = Before &
  (
    | { status: "completed"; result: { output?: unknown; metadata?: Record<string, unknown> } }
    | { status: "error"; error: { message: string } }
  )

function outcomeOf(event: After): Update {
  return event.status === "error" ? { error: event.error.message } : { result: event.result }
}

class Tracer {
  readonly #trace: Trace
  /** By before event, which all hooks share. */
  readonly #starting = new WeakMap<Before, Inner>()

  constructor(trace: Trace) {
    this.#trace = trace
  }

  before(event: Before): void {
    const { tool, input } = event
    const trace = this.#trace
    const script = scripts.get(scriptKey(event))
    if (script?.outer.record.message === event.messageID) {
      this.#starting.set(event, { trace, call: trace.runInner(script.outer, { tool, input }) })
    } else {
      const call = trace.run(event.sessionID, event.id, { tool, input, message: event.messageID })
      if (tool === "execute") scripts.set(scriptKey(event), new Script(call))
    }
  }

  /** Runs behind other plugins' before hooks, which may delay, change or veto a call. */
  lastBefore(event: Before): void {
    const inner = this.#starting.get(event)
    if (inner) scripts.get(scriptKey(event))?.ready(inner, event.input)
    this.#starting.delete(event)
  }

  after(event: After): void {
    const { tool, input, status } = event
    const script = scripts.get(scriptKey(event))
    const inner = script?.finish(tool, input)
    if (inner?.handled) {
      // The host may still refuse what the handler returned.
      const refused = status === "error" && inner.call.record.error === undefined
      this.#trace.end(inner.call, "hook", { status, ...(refused && outcomeOf(event)) })
      return
    }
    const seen = { tool, input, status, observed: "hook", ...outcomeOf(event) } as const
    if (inner) this.#trace.end(inner.call, "hook", seen)
    else if (!script || tool === "execute") {
      // To the host, a script that throws is a call that succeeds.
      const threw = script && event.status === "completed" && event.result.metadata?.error
      const failure = threw
        ? { status: "error" as const, error: (event.result.output as { output?: string })?.output }
        : {}
      this.#end(event, this.#trace.find(event.sessionID, event.id, event.messageID), "hook", { ...seen, ...failure })
    }
  }

  event(event: SecondEvent): void {
    if (!event.type.startsWith("session.tool.")) return
    const { type, data } = event as Extract<SecondEvent, { type: `session.tool.${string}` }>
    const trace = this.#trace
    const call = trace.find(data.sessionID, data.id, data.assistantMessageID)
    if (type === "session.tool.input.started" && !call)
      trace.start(data.sessionID, data.id, { tool: data.name, message: data.assistantMessageID })
    if (!call) return
    if (type === "session.tool.progress") trace.update(call, { progress: data.metadata })
    else if (type === "session.tool.failed")
      this.#end(data, call, "event", { status: "error", error: data.error.message, observed: "event" })
    else if (type === "session.tool.success") {
      const result = { content: data.content, metadata: data.metadata }
      this.#end(data, call, "event", { status: "completed", result, observed: "event" })
    } else if (call.record.status !== "pending") return
    else if (type === "session.tool.input.ended") trace.update(call, { input: data.text })
    else if (type === "session.tool.called") trace.update(call, { input: data.input, status: "running" })
    else if (type === "session.tool.input.delta" && !call.record.cut)
      trace.update(call, { input: `${call.record.input ?? ""}${data.delta.slice(0, CUT.characters)}` })
  }

  #end(host: HostCall, call: Call | undefined, by: "hook" | "event", update: Parameters<Trace["end"]>[2]): void {
    if (!call) return
    if (scripts.get(scriptKey(host))?.outer === call) scripts.delete(scriptKey(host))
    this.#trace.end(call, by, update)
  }
}

export async function traceSecond(trace: Trace, context: Context, signal: AbortSignal): Promise<void> {
  const tracer = new Tracer(trace)
  await context.tool.hook("execute.before", logged("trace", tracer.before.bind(tracer)))
  await context.tool.hook("execute.after", logged("trace", tracer.after.bind(tracer)))

  // Hooks and transforms run in the order of their registration, and plugins that load later register later.
  const register = () =>
    Promise.all([
      context.tool.hook("execute.before", logged("trace", tracer.lastBefore.bind(tracer))),
      context.tool.transform(watchHandlers),
    ])
  let registered = register()
  let isLast = false
  const moveLast = async () => {
    if (!isLast) {
      isLast = true
      registered = registered.then(async (earlier) => {
        const later = await register()
        await Promise.all(earlier.map((registration) => registration.dispose()))
        return later
      })
    }
    await registered
  }
  await registered
  await context.session.hook("prompt", logged("trace", moveLast))
  subscribe(context, signal, (event) => {
    if (event.type === "plugin.updated") isLast = false
    tracer.event(event)
  })
}
