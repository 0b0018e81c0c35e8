// Reviews on OpenCode 1.x, which tells a plugin of requests through events alone.
import { randomBytes } from "node:crypto"
import type { Call, Question } from "../../../src/review/call.ts"
import { Reviews } from "../../../src/review/reviews.ts"
import type { Rule } from "../../../src/rules.ts"
import type { FirstFeature } from "../host.ts"
import { firstRules } from "../rules.ts"
import { type FirstConfig, isRaised, Raising, raiseInConfig } from "./raise.ts"
import { EDITING, kindOf, SHELLS, targets } from "./targets.ts"

/** The host's own record of a request, not a copy. The SDK's types predate it. */
interface Request {
  id: string
  sessionID: string
  permission: string
  patterns: string[]
  always: string[]
  metadata: unknown
  tool?: { callID: string }
}

type Event =
  | { type: "permission.asked"; properties: Request }
  | { type: "permission.replied"; properties: { requestID: string; reply: "once" | "always" | "reject" } }
  | { type: "session.created"; properties: { info: { id: string; permission?: { permission: string }[] } } }
  | { type: "session.idle"; properties: { sessionID: string } }
  | { type: "file.edited"; properties: { file: string } }
  | {
      type: "message.updated"
      properties: { info: { id: string; sessionID: string; role: string; agent: string; finish?: string } }
    }
  | {
      type: "message.part.updated"
      properties: { part: { sessionID: string; callID?: string; state?: { status: string; error?: string } } }
    }

interface Waiting {
  request: Request
  question: Question
  raised?: boolean
  alone?: boolean
}

/** 1.x can only end an amended call as rejected. This marks the ones to show to the model as the successes they are. */
const AMENDED = "[applied by stet] "

export const first: FirstFeature = ({ client, directory }, editor) => {
  const notices = new Map<string, string[]>()
  const reviews = new Reviews(editor, (session, text) => notices.set(session, [...(notices.get(session) ?? []), text]))
  const raising = new Raising(editor)
  const waiting = new Map<string, Waiting>()
  /** By session, fetched while the model thinks. */
  const rules = new Map<string, { message: string; list: Promise<Rule[]> }>()
  /** Sessions of `opencode run --attach`, which rejects every request. */
  const unattended = new Set<string>()

  const find = (session: string, id?: string) =>
    [...reviews.calls].find((call) => call.session === session && call.id === id)
  const start = (session: string, id: string, tool: string, args: () => unknown): Call =>
    reviews.start({ id, session, tool, args: args(), targets: () => targets(1, directory, tool, args()) })

  function takeNotices(session: string): string[] {
    const texts = notices.get(session) ?? []
    notices.delete(session)
    return texts
  }

  function reply({ id }: Request, reply: string, message?: string): Promise<unknown> {
    // The typed method can't carry a reason.
    const http = (client as unknown as { _client: { post(options: object): Promise<unknown> } })._client
    return http.post({ url: `/permission/${id}/reply`, body: { reply, message }, throwOnError: true })
  }

  async function asked(request: Request): Promise<void> {
    const { sessionID, permission: action, patterns: resources, metadata } = request
    const id = request.tool?.callID ?? request.id
    const call = find(sessionID, id) ?? start(sessionID, id, action, () => ({}))
    const raised = async () => action === "edit" && isRaised((await rules.get(sessionID)?.list) ?? [], resources)
    if ((unattended.has(sessionID) || !raising.wanted) && (await raised())) return void (await reply(request, "once"))
    const question = reviews.ask(call, {
      request: { generation: 1, action, resources, metadata },
      kind: kindOf(action),
      approve: (always) => reply(request, always ? "always" : "once"),
      refuse(message, alone) {
        entry.alone = alone || message !== undefined
        return reply(request, "reject", call.report?.replaces === "success" ? AMENDED + message : message)
      },
    })
    const entry: Waiting = { request, question }
    waiting.set(request.id, entry)
    entry.raised = await raised()
  }

  /** Runs inside the host's reply, before it reads its record again and before the tool goes on. */
  async function replied(id: string, answer: string): Promise<void> {
    const entry = waiting.get(id)
    if (!entry) return
    waiting.delete(id)
    const { request, question } = entry
    // A rejection takes with it every request whose session is that of this record.
    if (answer === "reject" && entry.alone) request.sessionID = `${request.sessionID}/answered`
    reviews.replied(question, answer !== "reject")
    if (question.call.tool === request.permission && question.kind === "other") {
      if (question.call.report && answer !== "reject")
        notices.set(question.call.session, [...takeNotices(question.call.session), question.call.report.text])
      reviews.end(question.call)
    }
    if (answer !== "always" || !entry.raised) return
    // The host would allow every edit from now on, over the user's ask and deny rules too.
    request.always = []
    raising.always = true
    const others = [...waiting.values()].filter((other) => other.raised && other.question.state === "open")
    await Promise.all(
      others
        .filter((other) => other.request.sessionID === request.sessionID)
        .map((other) => reply(other.request, "once")),
    )
  }

  function end(call: Call | undefined, error?: string): void {
    if (call?.question) reviews.restore(call.question)
    if (call) reviews.end(call, error)
  }

  function handle({ type, properties }: Event): unknown {
    switch (type) {
      case "permission.asked":
        return asked(properties)
      case "permission.replied":
        return replied(properties.requestID, properties.reply)
      case "file.edited":
        for (const { question } of reviews.calls) if (question?.rescue) reviews.restore(question, properties.file)
        return
      case "message.part.updated": {
        const { sessionID, callID, state } = properties.part
        if (state?.status === "error" || state?.status === "completed") end(find(sessionID, callID), state.error)
        return
      }
      case "message.updated": {
        const { id, sessionID, role, agent } = properties.info
        if (role !== "assistant" || (rules.get(sessionID)?.message ?? "") >= id) return
        const list = firstRules(client, sessionID, agent)
        rules.set(sessionID, { message: id, list })
        return list
      }
      case "session.created":
        if (properties.info.permission?.some(({ permission }) => permission === "plan_exit"))
          unattended.add(properties.info.id)
        return
      case "session.idle":
        rules.delete(properties.sessionID)
        for (const call of reviews.calls) if (call.session === properties.sessionID) end(call, "the turn ended")
        return
    }
  }

  return {
    async config(config) {
      if (!process.argv.includes("run")) raiseInConfig(config as FirstConfig)
    },

    event: async ({ event }) => void (await handle(event as Event)),

    async "tool.execute.before"({ tool, sessionID, callID }, output) {
      if (EDITING.includes(tool) || SHELLS.includes(tool)) start(sessionID, callID, tool, () => output.args)
    },

    async "tool.execute.after"({ tool, sessionID, callID }, result) {
      const call = find(sessionID, callID)
      if (call?.question) reviews.restore(call.question)
      const report = call && (await reviews.finish(call))
      if (call) reviews.end(call)
      // An MCP tool's result has another shape.
      if (typeof result?.output !== "string" || tool === "task") return
      const texts = [...(report ? [report.text] : []), ...takeNotices(sessionID)]
      if (texts.length > 0) result.output = [...(report?.replaces ? [] : [result.output]), ...texts].join("\n\n")
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      for (const text of takeNotices(sessionID)) {
        const id = `${parts.at(-1)?.id ?? "prt_"}${randomBytes(2).toString("hex")}`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    async "experimental.chat.messages.transform"(_, { messages }) {
      for (const part of messages.flatMap(({ parts }) => parts)) {
        if (part.type !== "tool" || part.state.status !== "error" || !EDITING.includes(part.tool)) continue
        const { error, input, time } = part.state
        const at = error.indexOf(AMENDED)
        if (at >= 0)
          part.state = {
            status: "completed",
            output: error.slice(at + AMENDED.length),
            input,
            time,
            title: "",
            metadata: {},
          }
      }
    },
  }
}
