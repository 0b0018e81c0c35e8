// Reviews on OpenCode 1.x.
import type { Call } from "../../../../src/review/call.ts"
import { Reviews } from "../../../../src/review/reviews.ts"
import type { FirstFeature } from "../../host.ts"
import { Raising } from "../raising.ts"
import { EDITING, SHELLS, targets } from "../targets.ts"
import { type FirstConfig, raiseInConfig } from "./config.ts"
import { Notices, showAmendedAsCompleted } from "./messages.ts"
import { type Request, Requests } from "./requests.ts"

/** The events that matter here, as the host sends them. The SDK's types are behind. */
interface Events {
  "permission.asked": Request
  "permission.replied": { requestID: string; reply: "once" | "always" | "reject" }
  "file.edited": { file: string }
  "message.updated": { info: { id: string; sessionID: string; role: string; agent: string } }
  "message.part.updated": { part: { sessionID: string; callID?: string; state?: { status: string; error?: string } } }
  "session.created": { info: { id: string; parentID?: string; permission?: { permission: string }[] } }
  "session.idle": { sessionID: string }
}

export const first: FirstFeature = ({ client, directory }, editor) => {
  const notices = new Notices()
  const parents = new Map<string, string>()
  const reviews = new Reviews(editor, { tell: notices.add, parentOf: async (id) => parents.get(id) })
  const requests = new Requests(client, reviews, new Raising(editor))

  function end(call: Call | undefined, error?: string): void {
    if (!call) return
    reviews.restore(call)
    reviews.end(call, error)
  }

  const handlers: { [Type in keyof Events]: (properties: Events[Type]) => unknown } = {
    "permission.asked": (request) => requests.asked(request),
    "permission.replied": ({ requestID, reply }) => requests.replied(requestID, reply),
    "file.edited"({ file }) {
      for (const call of reviews.calls) reviews.restore(call, file)
    },
    "message.updated": ({ info }) =>
      info.role === "assistant" && requests.learnRules(info.sessionID, info.id, info.agent),
    "message.part.updated"({ part: { sessionID, callID, state } }) {
      if (state?.status === "error" || state?.status === "completed") end(reviews.find(sessionID, callID), state.error)
    },
    "session.created"({ info }) {
      if (info.parentID) parents.set(info.id, info.parentID)
      // `opencode run` alone starts sessions with a rule on leaving plan mode.
      if (info.permission?.some(({ permission }) => permission === "plan_exit")) requests.unattended.add(info.id)
    },
    "session.idle"({ sessionID }) {
      requests.forgetRules(sessionID)
      for (const call of reviews.calls) if (call.session === sessionID) end(call, "the turn ended")
    },
  }

  return {
    async config(config) {
      const isRun = process.argv.some((word, i) => word === "run" && process.argv[i - 1] !== "--prompt")
      if (!isRun) raiseInConfig(config as FirstConfig)
    },

    async event({ event }) {
      await handlers[event.type as keyof Events]?.(event.properties as never)
    },

    async "tool.execute.before"({ tool, sessionID: session, callID: id }, { args }) {
      if (!EDITING.includes(tool) && !SHELLS.includes(tool)) return
      reviews.start({ id, session, tool, args, targets: () => targets(1, directory, tool, args) })
    },

    async "tool.execute.after"({ sessionID, callID }, result) {
      const call = reviews.find(sessionID, callID)
      if (call) reviews.restore(call)
      const report = call && (await reviews.finish(call))
      end(call)
      // An MCP tool's result has another shape.
      if (typeof result?.output !== "string") return
      const texts = [report?.replaces ? [] : result.output, report?.text ?? [], notices.take(sessionID)]
      result.output = texts.flat().join("\n\n")
    },

    "chat.message": notices.addToPrompt,
    "experimental.chat.messages.transform": showAmendedAsCompleted,
  }
}
