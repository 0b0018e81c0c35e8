// Requests other than edits on 2.x, which the host makes by itself and announces in events.
import type { PermissionEvaluation } from "@opencode/plugin/promise/permission"
import { type Call, isRefused, type Question } from "../../../../src/review/call.ts"
import type { Reviews } from "../../../../src/review/reviews.ts"
import type { SecondEvent } from "../../events.ts"
import type { Context } from "../../host.ts"
import { kindOf } from "../targets.ts"

type Request = Extract<SecondEvent, { type: "permission.asked" }>["data"]

/** Calls inside Code Mode share one id, so a request is matched to its call by what it asks. */
const subject = ({
  sessionID,
  action,
  resources,
}: Pick<PermissionEvaluation, "action" | "resources"> & { sessionID: string }) =>
  JSON.stringify([sessionID, action, resources])

export class Requests {
  readonly #expected = new WeakMap<Call, string>()
  /** By request id. */
  readonly #waiting = new Map<string, { question: Question; hostCall: string; asks: string }>()
  readonly #context: Context
  readonly #reviews: Reviews

  constructor(context: Context, reviews: Reviews) {
    this.#context = context
    this.#reviews = reviews
  }

  evaluate(check: PermissionEvaluation, call?: Call): void {
    // An "always" has the host weigh the waiting requests again, and would approve one whose refusal is held.
    const isHeld = [...this.#waiting.values()].some(
      ({ question, asks }) => asks === subject(check) && isRefused(question),
    )
    if (isHeld && check.effect === "allow") check.effect = "ask"
    if (call) this.#expected.set(call, subject(check))
  }

  asked(request: Request): void {
    const { id: requestID, sessionID, action, resources, metadata, source } = request
    const hostCall = source?.type === "tool" ? source.id : requestID
    const known = [...this.#reviews.calls].find((call) => this.#expected.get(call) === subject(request))
    const call = known ?? this.#reviews.startBare(sessionID, hostCall, action)
    this.#expected.delete(call)
    const { permission } = this.#context
    const question = this.#reviews.ask(call, {
      request: { generation: 2, action, resources, metadata },
      kind: kindOf(action),
      cascades: true,
      approve: (always) => permission.reply({ sessionID, requestID, decision: always ? "always" : "once" }),
      refuse: (message) => permission.reply({ sessionID, requestID, decision: "reject", message }),
    })
    this.#waiting.set(requestID, { question, hostCall, asks: subject(request) })
  }

  replied(requestID: string, answer: string): void {
    const entry = this.#waiting.get(requestID)
    this.#waiting.delete(requestID)
    if (entry) this.#reviews.replied(entry.question, answer !== "reject")
  }

  /** An interrupt sends no reply. */
  ended(session: string, id: string): void {
    for (const [requestID, { question, hostCall }] of this.#waiting) {
      if (hostCall !== id || question.call.session !== session) continue
      this.#waiting.delete(requestID)
      this.#reviews.end(question.call, "interrupted")
    }
  }
}
