// Permission requests on 1.x, which tells a plugin of them through events alone.
import type { PluginInput } from "@opencode-ai/plugin"
import type { Question } from "../../../../src/review/call.ts"
import type { Reviews } from "../../../../src/review/reviews.ts"
import type { Rule } from "../../../../src/rules.ts"
import { firstRules } from "../../rules.ts"
import type { Raising } from "../raising.ts"
import { kindOf } from "../targets.ts"
import { isRaised } from "./config.ts"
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
  raised?: boolean
  refusedHere?: boolean
}

export class Requests {
  /** Sessions of `opencode run --attach`, which rejects every request. */
  readonly unattended = new Set<string>()
  /** By session. */
  readonly #rules = new Map<string, { message: string; list: Promise<Rule[]> }>()
  readonly #waiting = new Map<string, Waiting>()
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
    const unwanted = this.unattended.has(session) || !this.#raising.wanted
    if (unwanted && (await this.#isRaised(request))) return this.#reply(request, "once")
    const id = request.tool?.callID ?? request.id
    const call = this.#reviews.find(session, id) ?? this.#reviews.startBare(session, id, action)
    const question = this.#reviews.ask(call, {
      request: { generation: 1, action, resources, metadata },
      kind: kindOf(action),
      approve: (always) => this.#reply(request, always ? "always" : "once"),
      refuse: (message) => {
        entry.refusedHere = true
        return this.#reply(request, "reject", call.report?.replaces === "success" ? AMENDED + message : message)
      },
    })
    const entry: Waiting = { request, question }
    this.#waiting.set(request.id, entry)
    entry.raised = await this.#isRaised(request)
  }

  /** Runs inside the host's reply: before the tool goes on, and before the host reads its record again. */
  async replied(id: string, answer: "once" | "always" | "reject"): Promise<void> {
    const entry = this.#waiting.get(id)
    if (!entry) return
    this.#waiting.delete(id)
    const { request, question } = entry
    // A rejection takes with it every request whose session is that of this record.
    if (answer === "reject" && entry.refusedHere) request.sessionID += "/answered"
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

  async #isRaised({ permission, sessionID, patterns }: Request): Promise<boolean> {
    return permission === "edit" && isRaised((await this.#rules.get(sessionID)?.list) ?? [], patterns)
  }

  async #reply({ id }: Request, reply: string, message?: string): Promise<void> {
    // The typed method can't carry a reason.
    const http = (this.#client as unknown as { _client: { post(options: object): Promise<unknown> } })._client
    await http.post({ url: `/permission/${id}/reply`, body: { reply, message }, throwOnError: true })
  }
}
