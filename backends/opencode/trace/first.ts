// Traces OpenCode 1.x, whose Code Mode numbers inner calls: call_1/1, call_1/2.
import type { Hooks } from "@opencode-ai/plugin"
import { isOpen } from "../../../src/trace/record.ts"
import type { Call, Trace } from "../../../src/trace/trace.ts"

type Event = Parameters<NonNullable<Hooks["event"]>>[0]["event"]
type ToolPart = Extract<Extract<Event, { type: "message.part.updated" }>["properties"]["part"], { type: "tool" }>

interface Hooked {
  tool: string
  sessionID: string
  callID: string
}

/** A subtask that a command starts is hooked under its part's id; the part's own events tell of it. */
const isSubtask = ({ tool, callID }: Hooked) => tool === "task" && callID.startsWith("prt_")

export function traceFirst(trace: Trace): Hooks {
  /** Each running script's inner calls that have had no after hook, by number. */
  const scripts = new WeakMap<Call, Map<number, Call>>()

  function scriptOf({ sessionID, callID }: Hooked) {
    const [, id = "", number] = /^(.*)\/(\d+)$/s.exec(callID) ?? []
    const outer = number ? trace.find(sessionID, id) : undefined
    const open = outer && scripts.get(outer)
    return outer && open && { outer, open, number: Number(number) }
  }

  /** A failed inner call has no after hook. The script's rows have no ids, but they are in start order. */
  function derive(outer: Call, metadata?: Record<string, unknown>): void {
    const rows = metadata?.toolCalls
    if (!Array.isArray(rows) || rows.length !== outer.innerCount) return
    for (const [number, inner] of scripts.get(outer) ?? []) {
      if (rows[number - 1]?.status === "error" && !inner.record.derived)
        trace.update(inner, { derived: { status: "error" } })
    }
  }

  function onPart({ sessionID, callID, messageID: message, tool, state }: ToolPart): void {
    const live = state.status === "pending" || state.status === "running"
    // Finished parts are published again when a session is forked or pruned.
    const call = trace.find(sessionID, callID, message) ?? (live ? trace.start(sessionID, callID, { tool }) : undefined)
    if (!call) return
    if (!call.record.message) {
      for (const each of [call, ...trace.innerCalls(call)]) trace.update(each, { message })
    }
    if (!isOpen(call.record)) return
    if (state.status === "pending") {
      if (state.raw && !call.hooked) trace.update(call, { input: state.raw })
      return
    }
    if (!call.hooked) trace.update(call, { tool, input: state.input, status: "running" })
    derive(call, state.metadata)
    if (state.status === "running") {
      if (state.metadata) trace.update(call, { progress: state.metadata })
    } else if (state.status === "error")
      trace.end(call, "event", { status: "error", error: state.error, observed: "event" })
    else {
      const result = { output: state.output, metadata: state.metadata }
      trace.end(call, "event", { status: "completed", result, observed: "event" })
    }
  }

  return {
    async "tool.execute.before"(hooked, { args: input }) {
      if (isSubtask(hooked)) return
      const { tool, sessionID, callID } = hooked
      const script = scriptOf(hooked)
      if (script) script.open.set(script.number, trace.runInner(script.outer, { tool, input }, script.number))
      else {
        const call = trace.run(sessionID, callID, { tool, input })
        if (tool === "execute") scripts.set(call, new Map())
      }
    },

    async "tool.execute.after"(hooked, result) {
      const script = scriptOf(hooked)
      const call = script ? script.open.get(script.number) : trace.find(hooked.sessionID, hooked.callID)
      if (!call) return
      script?.open.delete(script.number)
      derive(call, result?.metadata)
      // An interrupted script returns, with this flag.
      const failure = scripts.has(call) && result.metadata?.error && { status: "error", error: result.output }
      // The output goes first, ahead of metadata that may hold whole files.
      const seen = { input: hooked.args, result: { ...{ output: result?.output }, ...result } }
      trace.end(call, "hook", { ...seen, status: "completed", observed: "hook", ...failure })
    },

    async event({ event }) {
      if (event.type === "message.part.updated" && event.properties.part.type === "tool") onPart(event.properties.part)
    },
  }
}
