// Reviews on OpenCode 2.x, which lets a plugin wrap a tool and take part in its permission check.
import { AsyncLocalStorage } from "node:async_hooks"
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission"
import type { Info, Result } from "@opencode/plugin/promise/tool"
import { logged } from "../../../../src/log.ts"
import type { Call } from "../../../../src/review/call.ts"
import { Reviews } from "../../../../src/review/reviews.ts"
import { subscribe } from "../../events.ts"
import type { SecondFeature } from "../../host.ts"
import { claimCallID } from "../../trace/index.ts"
import { Raising } from "../raising.ts"
import { targets } from "../targets.ts"
import { Gate } from "./gate.ts"
import { Requests } from "./requests.ts"

/** The wrapped tools, with the output that each must declare when stet did the writing. */
const OUTPUTS: Record<string, (path: string) => unknown> = {
  edit: () => ({ files: [], replacements: 0 }),
  patch: () => ({ files: [], applied: [] }),
  write: (path) => ({ operation: "write", target: path, resource: path, existed: true }),
  shell: () => undefined,
}

function withText(result: Result, text: string): Result {
  const { content = [] } = result
  const longer = typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text" as const, text }]
  return { ...result, content: longer }
}

export const second: SecondFeature = async (context, editor, signal) => {
  const tell = logged("notice", (sessionID: string, text: string) =>
    context.session.synthetic({ sessionID, text, resume: false }),
  )
  const reviews = new Reviews(editor, {
    tell,
    parentOf: async (sessionID) => (await context.session.get({ sessionID })).parentID,
  })
  const gate = new Gate(context, reviews, new Raising(editor))
  const requests = new Requests(context, reviews)
  const running = new AsyncLocalStorage<Call>()
  const hostIDs = new WeakMap<Call, string>()

  /** Calls inside Code Mode share the host's id; only the async context, which is not promised, tells them apart. */
  function callOf({ sessionID, source }: PermissionEvaluation): Call | undefined {
    const id = source?.type === "tool" && source.id
    const calls = [...reviews.calls].filter((call) => call.session === sessionID && hostIDs.get(call) === id)
    return calls.find((call) => call === running.getStore()) ?? calls.find((call) => call.question?.kind !== "edit")
  }

  const reviewed =
    (tool: string, execute: Info["execute"]): Info["execute"] =>
    async (args, handler) => {
      const call = reviews.start({
        id: claimCallID(handler, tool, args),
        session: handler.sessionID,
        tool,
        args,
        targets: () => targets(2, context.location.directory, tool, args),
      })
      hostIDs.set(call, handler.id)
      const onAbort = () => reviews.end(call, "interrupted")
      handler.signal.addEventListener("abort", onAbort)
      let result: Result
      try {
        result = await running.run(call, execute, args, handler)
      } catch (error) {
        reviews.end(call, error instanceof Error ? error.message : String(error))
        if (call.report?.replaces !== "success") throw error
        result = { output: OUTPUTS[tool]?.(Object.values(call.targets().paths)[0] ?? "") }
      } finally {
        reviews.end(call)
        handler.signal.removeEventListener("abort", onAbort)
      }
      // A script gets the output alone, so the model is told apart from it.
      if (call.report && call.id !== handler.id) tell(call.session, call.report.text)
      return call.report ? withText(result, call.report.text) : result
    }

  await context.tool.transform((tools) => {
    for (const tool of Object.keys(OUTPUTS)) {
      tools.update(tool, (definition) => {
        definition.execute = reviewed(tool, definition.execute)
      })
    }
  })

  await context.permission.hook("evaluate", async (check) => {
    const call = callOf(check)
    if (check.action === "edit") await gate.evaluate(check, call)
    else requests.evaluate(check, call)
  })

  await context.session.hook("prompt", ({ sessionID }) => void gate.unattended.delete(sessionID))

  logged("events", subscribe)(context, signal, ({ type, data }) => {
    if (type === "permission.asked") {
      if (data.metadata?.stet) gate.asked(data.id, data.metadata.stet)
      else requests.asked(data)
    } else if (type === "permission.replied") {
      gate.replied(data.requestID, data.reply)
      requests.replied(data.requestID, data.reply)
    } else if (type === "session.tool.failed" || type === "session.tool.success") {
      requests.ended(data.sessionID, data.id)
    }
  })
}
