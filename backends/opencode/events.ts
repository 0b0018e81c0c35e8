import { log, logged } from "../../src/log.ts"
import type { Context } from "./host.ts"

export type SecondEvent = ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Event> ? Event : never

/** Hands a 2.x project's events to `listener`. Another plugin's bad event ends a subscription, so it is renewed. */
export async function subscribe(context: Context, signal: AbortSignal, listener: (event: SecondEvent) => unknown) {
  const handle = logged("event", listener)
  while (!signal.aborted) {
    try {
      for await (const event of context.event.subscribe({ signal })) {
        const directory = "location" in event ? event.location?.directory : undefined
        if (directory === undefined || directory === context.location.directory) handle(event)
      }
      return
    } catch (error) {
      if (!signal.aborted) log("events", error)
      await new Promise((resolve) => setTimeout(resolve))
    }
  }
}
