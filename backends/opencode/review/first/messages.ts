// How stet's words reach the model on 1.x.
import type { Hooks } from "@opencode-ai/plugin"
import { EDITING } from "../targets.ts"

/** 1.x can only end an amended call as rejected. This marks the ones that the model should see as successes. */
export const AMENDED = "[applied by stet] "

export const showAmendedAsCompleted: Hooks["experimental.chat.messages.transform"] = async (_, { messages }) => {
  for (const part of messages.flatMap(({ parts }) => parts)) {
    if (part.type !== "tool" || part.state.status !== "error" || !EDITING.includes(part.tool)) continue
    const { error, input, time } = part.state
    const at = error.indexOf(AMENDED)
    if (at < 0) continue
    part.state = { status: "completed", output: error.slice(at + AMENDED.length), input, time, title: "", metadata: {} }
  }
}

/** Messages that wait for a session's next tool result or prompt. A message of their own would switch the agent. */
export class Notices {
  readonly #bySession = new Map<string, string[]>()

  readonly add = (session: string, text: string): void => {
    this.#bySession.set(session, [...this.take(session), text])
  }

  take(session: string): string[] {
    const texts = this.#bySession.get(session) ?? []
    this.#bySession.delete(session)
    return texts
  }

  readonly addToPrompt: Hooks["chat.message"] = async ({ sessionID }, { message, parts }) => {
    for (const text of this.take(sessionID)) {
      // Parts are ordered by id.
      const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}s`
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    }
  }
}
