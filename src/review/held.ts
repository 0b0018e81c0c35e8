// Sends decisions to the host. Where one refusal would end a session's other requests, it waits for them.
import { log } from "../log.ts"
import { isRefused, type Question } from "./call.ts"

/** One refusal reaches every held request, so it carries all their reasons. */
function sharedReason(held: Question[]): string | undefined {
  if (held.length === 1) return held[0]?.call.report?.text
  const reasons = held.flatMap(({ call }) => (call.report ? [`For call ${call.id}: ${call.report.text}`] : []))
  return reasons.join("\n\n") || undefined
}

/** Sends whatever may go now, out of one session's questions. Call it after every decision and reply. */
export function release(questions: Question[], undelivered: (question: Question) => void): void {
  const waiting = questions.filter(({ state }) => state !== "replied")
  const send = (question: Question, reply: Promise<unknown>) => {
    question.state = "sent"
    reply.catch((error) => {
      log("replying", error)
      undelivered(question)
    })
  }
  const held = waiting.filter(({ state }) => state === "held")
  for (const question of held) {
    if (!isRefused(question)) send(question, question.approve(question.decision?.verdict === "always"))
    else if (!question.cascades) send(question, question.refuse(question.call.report?.text, waiting.length > 1))
  }
  const [first] = waiting
  if (first && waiting.every(({ state }) => state === "held")) {
    const reply = first.refuse(sharedReason(waiting), false)
    for (const question of waiting) send(question, reply)
  }
}
