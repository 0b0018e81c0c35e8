// Edits on 2.x. stet asks in the host's place, from inside its permission check, so the answer comes back here
// before anything is written and can still be overruled.
import { randomUUID } from "node:crypto"
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission"
import type { Call } from "../../../../src/review/call.ts"
import type { Reviews } from "../../../../src/review/reviews.ts"
import { decidingRule } from "../../../../src/rules.ts"
import type { Context } from "../../host.ts"
import { secondRules } from "../../rules.ts"
import type { Raising } from "../raising.ts"

/** What `opencode run` gives as its reason for rejecting every request. */
const NON_INTERACTIVE = "This non-interactive run cannot ask"

interface Open {
  raised: boolean
  /** The host has weighed this request once. It does so again after an "always". */
  weighed?: boolean
  onAsked(requestID: string): void
}

export class Gate {
  /** Sessions of `opencode run`, until their next prompt. */
  readonly unattended = new Set<string>()
  /** By the tag in their metadata. */
  readonly #open = new Map<unknown, Open>()
  /** Request ids. */
  readonly #raised = new Set<string>()
  readonly #context: Context
  readonly #reviews: Reviews
  readonly #raising: Raising

  constructor(context: Context, reviews: Reviews, raising: Raising) {
    this.#context = context
    this.#reviews = reviews
    this.#raising = raising
  }

  async evaluate(check: PermissionEvaluation, call?: Call): Promise<void> {
    if (check.effect === "deny") return
    const own = this.#open.get(check.metadata?.stet)
    if (own) {
      if (!own.weighed) check.effect = "ask"
      own.weighed = true
      return
    }
    const raised = check.effect === "allow"
    if (!call || check.metadata?.stet || (raised && !(await this.#shouldRaise(check)))) return
    check.effect = "deny"
    if (await this.#ask(check, call, raised)) check.effect = "allow"
    else check.message = (await this.#reviews.finish(call))?.text
  }

  asked(requestID: string, tag: unknown): void {
    const own = this.#open.get(tag)
    if (own?.raised) this.#raised.add(requestID)
    own?.onAsked(requestID)
  }

  replied(requestID: string, answer: string): void {
    if (this.#raised.delete(requestID) && answer === "always") this.#raising.always = true
  }

  async #shouldRaise({ sessionID, agent, resources, metadata }: PermissionEvaluation): Promise<boolean> {
    // Without a diff, the edit is about to fail.
    if (!metadata || this.unattended.has(sessionID) || !this.#raising.wanted) return false
    // The first rule is the built-in catch-all; any other "allow" was written on purpose.
    const rules = await secondRules(this.#context, sessionID, agent ?? "build")
    return resources.some((resource) => decidingRule(rules, "edit", resource) === rules[0])
  }

  /** Returns whether the host may write. */
  async #ask(check: PermissionEvaluation, call: Call, raised: boolean): Promise<boolean> {
    const { sessionID, agent, action, resources, metadata, source } = check
    const { permission } = this.#context
    const stet = randomUUID()
    const asked = new Promise<string>((onAsked) => this.#open.set(stet, { raised, onAsked }))
    const reply = async (decision: "once" | "always" | "reject") =>
      permission.reply({ sessionID, requestID: await asked, decision })
    const question = this.#reviews.ask(call, {
      request: { generation: 2, action, resources, metadata },
      kind: "edit",
      approve: (always) => {
        this.#raising.always ||= always && raised
        return reply(always ? "always" : "once")
      },
      // The host's rejection would end the session's other requests too, so the gate does the refusing.
      refuse: (message, alone) => reply(question.decision && (alone || message) ? "once" : "reject"),
    })
    try {
      // Saving "always" for a raised request would override the user's own ask rules for good.
      const save = raised ? [] : ["*"]
      await permission.assert({ sessionID, agent, action, resources, save, source, metadata: { ...metadata, stet } })
    } catch (error) {
      if (!raised || !String(error).includes(NON_INTERACTIVE)) {
        this.#reviews.replied(question, false)
        throw error
      }
      this.unattended.add(sessionID)
    } finally {
      this.#open.delete(stet)
    }
    return this.#reviews.replied(question, true)
  }
}
