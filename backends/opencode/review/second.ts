// Reviews on OpenCode 2.x, which lets a plugin wrap a tool and take part in its permission check.
import { AsyncLocalStorage } from "node:async_hooks"
import { randomUUID } from "node:crypto"
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission"
import type { Result } from "@opencode/plugin/promise/tool"
import { log, logged } from "../../../src/log.ts"
import type { Call, Question } from "../../../src/review/call.ts"
import { Reviews } from "../../../src/review/reviews.ts"
import { type SecondEvent, subscribe } from "../events.ts"
import type { SecondFeature } from "../host.ts"
import { secondRules } from "../rules.ts"
import { claimCallID } from "../trace/index.ts"
import { isDefault, Raising } from "./raise.ts"
import { kindOf, targets } from "./targets.ts"

/** The wrapped tools, with the output that each must declare when stet did the writing. */
const OUTPUTS: Record<string, (path: string) => unknown> = {
  edit: () => ({ files: [], replacements: 0 }),
  patch: () => ({ files: [], applied: [] }),
  write: (path) => ({ operation: "write", target: path, resource: path, existed: true }),
  shell: () => undefined,
}

/** What `opencode run` gives as its reason for rejecting every request. */
const NON_INTERACTIVE = "This non-interactive run cannot ask"

interface Gate {
  raised: boolean
  /** Whether the host has weighed this request once; it does so again after an "always". */
  weighed?: boolean
  onAsked(requestID: string): void
}

function withText(result: Result, text: string): Result {
  const { content = [] } = result
  return {
    ...result,
    content: typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }],
  }
}

export const second: SecondFeature = async (context, editor, signal) => {
  const { directory } = context.location
  const tell = logged("notice", (sessionID: string, text: string) =>
    context.session.synthetic({ sessionID, text, resume: false }),
  )
  const reviews = new Reviews(editor, tell)
  const raising = new Raising(editor)
  const running = new AsyncLocalStorage<Call>()
  /** By the tag in their request's metadata, and once known by the request's id too. */
  const gates = new Map<unknown, Gate>()
  /** Other requests: by what they ask until the host announces them, then by id. */
  const expected = new Map<Call, string>()
  const waiting = new Map<string, { question: Question; hostCall?: string; bare: boolean }>()
  const unattended = new Set<string>()

  const reply = (sessionID: string, requestID: string, decision: "once" | "always" | "reject", message?: string) =>
    context.permission.reply({ sessionID, requestID, decision, message })

  /** Asks in the host's place. The answer then comes back here, before the host writes, and can still be overruled. */
  async function gate(check: PermissionEvaluation, call: Call, raised: boolean): Promise<boolean> {
    const { sessionID, agent, action, resources, metadata, source } = check
    const tag = randomUUID()
    const requestID = new Promise<string>((onAsked) => gates.set(tag, { raised, onAsked }))
    const question = reviews.ask(call, {
      request: { generation: 2, action, resources, metadata },
      kind: "edit",
      async approve(always) {
        raising.always ||= always && raised
        await reply(sessionID, await requestID, always ? "always" : "once")
      },
      // A rejection would end the session's other requests, so the gate does the refusing.
      refuse: async (message, alone) =>
        reply(sessionID, await requestID, question.decision && (alone || message) ? "once" : "reject"),
    })
    try {
      // Saving "always" for a raised request would override the user's own ask rules for good.
      const save = raised ? [] : ["*"]
      await context.permission.assert({
        sessionID,
        agent,
        action,
        resources,
        save,
        source,
        metadata: { ...metadata, stet: tag },
      })
      return reviews.replied(question, true)
    } catch (error) {
      if (raised && String(error).includes(NON_INTERACTIVE)) {
        unattended.add(sessionID)
        return reviews.replied(question, true)
      }
      reviews.replied(question, false)
      throw error
    } finally {
      gates.delete(tag)
    }
  }

  await context.permission.hook("evaluate", async (check) => {
    const own = gates.get(check.metadata?.stet)
    const call = running.getStore()
    if (own) {
      if (check.effect === "allow" && !own.weighed) check.effect = "ask"
      own.weighed = true
    } else if (call && check.action !== "edit") {
      expected.set(call, JSON.stringify([check.sessionID, check.action, check.resources]))
    } else if (call && check.effect !== "deny" && !check.metadata?.stet) {
      const raised = check.effect === "allow"
      // Without a diff, the edit is about to fail.
      if (raised && (!check.metadata || unattended.has(check.sessionID) || !raising.wanted)) return
      if (raised && !isDefault(await secondRules(context, check.sessionID, check.agent ?? "build"), check.resources))
        return
      check.effect = "deny"
      if (await gate(check, call, raised)) check.effect = "allow"
      else check.message = (await reviews.finish(call))?.text
    }
  })

  await context.session.hook("prompt", ({ sessionID }) => void unattended.delete(sessionID))

  await context.tool.transform((tools) => {
    for (const [tool, output] of Object.entries(OUTPUTS)) {
      tools.update(tool, (definition) => {
        const { execute } = definition
        definition.execute = async (args, handler) => {
          const id = claimCallID(handler, tool, args)
          const call = reviews.start({
            id,
            session: handler.sessionID,
            tool,
            args,
            targets: () => targets(2, directory, tool, args),
          })
          const interrupted = () => reviews.end(call, "interrupted")
          handler.signal.addEventListener("abort", interrupted)
          try {
            const result = await running.run(call, execute, args, handler).catch((error): Result => {
              if (call.report?.replaces !== "success") throw error
              return { output: output(Object.values(call.targets().paths)[0] ?? "") }
            })
            reviews.end(call)
            if (!call.report) return result
            // A script gets the output alone, so the model is told apart from it.
            if (id !== handler.id) tell(call.session, call.report.text)
            return withText(result, call.report.text)
          } catch (error) {
            reviews.end(call, error instanceof Error ? error.message : String(error))
            throw error
          } finally {
            handler.signal.removeEventListener("abort", interrupted)
            expected.delete(call)
          }
        }
      })
    }
  })

  function asked({
    id,
    sessionID,
    action,
    resources,
    metadata,
    source,
  }: Extract<SecondEvent, { type: "permission.asked" }>["data"]) {
    const own = gates.get(metadata?.stet)
    if (own?.raised) raisedRequests.add(id)
    if (metadata?.stet) return own?.onAsked(id)
    const subject = JSON.stringify([sessionID, action, resources])
    const known = [...expected].find(([, asks]) => asks === subject)?.[0]
    const hostCall = source?.type === "tool" ? source.id : undefined
    const call =
      known ??
      reviews.start({ id: hostCall ?? id, session: sessionID, tool: action, args: {}, targets: () => ({ paths: {} }) })
    expected.delete(call)
    const question = reviews.ask(call, {
      request: { generation: 2, action, resources, metadata },
      kind: known ? kindOf(action) : "other",
      cascades: true,
      approve: (always) => reply(sessionID, id, always ? "always" : "once"),
      refuse: (message) => reply(sessionID, id, "reject", message),
    })
    waiting.set(id, { question, hostCall, bare: !known })
  }
  const raisedRequests = new Set<string>()

  function settle(id: string, approved: boolean, error?: string): void {
    const { question, bare } = waiting.get(id) ?? {}
    if (!question) return
    waiting.delete(id)
    if (!error) reviews.replied(question, approved)
    if (bare) reviews.end(question.call, error)
    if (bare && approved && question.call.report) tell(question.call.session, question.call.report.text)
  }

  subscribe(context, signal, (event) => {
    if (event.type === "permission.asked") asked(event.data)
    else if (event.type === "permission.replied") {
      const { requestID, reply } = event.data
      raising.always = (raisedRequests.delete(requestID) && reply === "always") || raising.always
      settle(requestID, reply !== "reject")
    } else if (event.type === "session.tool.failed" || event.type === "session.tool.success") {
      for (const [id, { question, hostCall }] of waiting) {
        if (hostCall === event.data.id && question.call.session === event.data.sessionID)
          settle(id, false, "interrupted")
      }
    }
  }).catch((error) => log("events", error))
}
