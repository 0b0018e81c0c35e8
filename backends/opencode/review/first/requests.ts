// Permission requests on 1.x, which tells a plugin of them through events alone.
import type { PluginInput } from "@opencode-ai/plugin"
import type { Question } from "../../../../src/review/call.ts"
import type { Reviews } from "../../../../src/review/reviews.ts"
import type { Rule } from "../../../../src/rules.ts"
import { firstRules } from "../../rules.ts"
import type { Raising } from "../raising.ts"
import { kindOf } from "../targets.ts"
import { withoutStet } from "./config.ts"
import { AMENDED } from "./messages.ts"

/** The host's own record of a request, not a copy. The SDK's types predate it. */
export interface Request {
  id: string
  sessionID: string
  permission: string
  patterns: string[]
  always: string[]
  metadata: unknown
  tool?: { callID: string }
}

interface Waiting {
  request: Request
  question: Question
  /** Only stet's rule made it ask. */
  raised: boolean
}

export class Requests {
  /** Sessions of `opencode run --attach`, which rejects every request. */
  readonly unattended = new Set<string>()
  /** By session. */
  readonly #rules = new Map<string, { message: string; list: Promise<Rule[]> }>()
  readonly #waiting = new Map<string, Waiting>()
  readonly #refusing = new Map<string, Request>()
  readonly #client: PluginInput["client"]
  readonly #reviews: Reviews
  readonly #raising: Raising

  constructor(client: PluginInput["client"], reviews: Reviews, raising: Raising) {
    this.#client = client
    this.#reviews = reviews
    this.#raising = raising
  }

  /** Fetches the rules for each new reply of the model's while it is still being written. */
  async learnRules(session: string, message: string, agent: string): Promise<void> {
    if ((this.#rules.get(session)?.message ?? "") >= message) return
    const list = firstRules(this.#client, session, agent)
    this.#rules.set(session, { message, list })
    await list
  }

  forgetRules(session: string): void {
    this.#rules.delete(session)
  }

  async asked(request: Request): Promise<void> {
    const { sessionID: session, permission: action, patterns: resources, metadata } = request
    const stock = action === "edit" ? await this.#withoutStet(request) : "ask"
    const raised = stock === "default"
    if (stock === "deny") return this.#refuse(request, "The user has a rule that denies this edit.")
    if (stock === "allow" || (raised && (this.unattended.has(session) || !this.#raising.wanted))) {
      return this.#reply(request, "once")
    }
    const id = request.tool?.callID ?? request.id
    const call = this.#reviews.find(session, id) ?? this.#reviews.startBare(session, id, action)
    const question = this.#reviews.ask(call, {
      request: { generation: 1, action, resources, metadata },
      kind: kindOf(action),
      approve: (always) => this.#reply(request, always ? "always" : "once"),
      refuse: (message) => this.#refuse(request, call.report?.replaces === "success" ? AMENDED + message : message),
    })
    this.#waiting.set(request.id, { request, question, raised })
  }

  /** Runs inside the host's reply: before the tool goes on, and before the host reads its record again. */
  async replied(id: string, answer: "once" | "always" | "reject"): Promise<void> {
    const refused = this.#refusing.get(id)
    // A rejection takes with it every request whose session is that of this record.
    if (refused && answer === "reject") refused.sessionID += "/answered"
    const entry = this.#waiting.get(id)
    if (!entry) return
    this.#waiting.delete(id)
    const { request, question } = entry
    this.#reviews.replied(question, answer !== "reject")
    if (answer !== "always" || !entry.raised) return
    // The host would allow every edit from now on, over the user's ask and deny rules too.
    request.always = []
    this.#raising.always = true
    const siblings = [...this.#waiting.values()].filter(
      (other) => other.raised && other.question.state === "open" && other.request.sessionID === request.sessionID,
    )
    await Promise.all(siblings.map((other) => this.#reply(other.request, "once")))
  }

  /** Where the rules can't be had, the question stands. */
  async #withoutStet({ sessionID, patterns }: Request) {
    return withoutStet((await this.#rules.get(sessionID)?.list.catch(() => [])) ?? [], patterns)
  }

  async #refuse(request: Request, message?: string): Promise<void> {
    this.#refusing.set(request.id, request)
    await this.#reply(request, "reject", message).finally(() => this.#refusing.delete(request.id))
  }

  async #reply({ id }: Request, reply: string, message?: string): Promise<void> {
    // The typed method can't carry a reason.
    const http = (this.#client as unknown as { _client: { post(options: object): Promise<unknown> } })._client
    await http.post({ url: `/permission/${id}/reply`, body: { reply, message }, throwOnError: true })
  }
}
