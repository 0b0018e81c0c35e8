import { feed } from "../../../src/trace/feed.ts"
import { Trace } from "../../../src/trace/trace.ts"
import type { FirstFeature, SecondFeature } from "../host.ts"
import { traceFirst } from "./first.ts"
import { claim, type HostCall } from "./script.ts"
import { traceSecond } from "./second.ts"

export const first: FirstFeature = (_input, editor) => {
  const trace = new Trace()
  const stop = feed(trace, editor)
  return { ...traceFirst(trace), dispose: async () => stop() }
}

export const second: SecondFeature = async (context, editor, signal) => {
  const trace = new Trace()
  signal.addEventListener("abort", feed(trace, editor))
  await traceSecond(trace, context, signal)
}

/** The id of the call that a 2.x handler is running: its own inside Code Mode, otherwise the host's. */
export function claimCallID(handler: HostCall, tool: string, input: unknown): string {
  return claim(handler, tool, input)?.call.record.id ?? handler.id
}
