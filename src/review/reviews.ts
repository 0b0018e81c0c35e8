// The reviews of one long-running agent: what goes to Neovim, and what its decisions do.
import { randomUUID } from "node:crypto"
import type { Editor } from "../editor.ts"
import { HookQueue } from "../hook-queue.ts"
import { excess } from "../limits.ts"
import type { Decision, PreTool, Snapshot } from "../protocol.ts"
import type { Asking, Call, CallInfo, Question, Targets } from "./call.ts"
import { release } from "./held.ts"
import { sameBytes, sameFiles, snapshot } from "./snapshot.ts"
import { isCurrent, toChange, write } from "./write.ts"

/** How long a finished call waits for Neovim to merge it with a save. */
const MERGE_MS = 2000
const READ_AGAIN =
  "Nothing was applied: a file changed on disk while this call waited for approval. Read it again, then redo the change."

type Amendment = Extract<Decision, { verdict: "amend" }>

function look(call: CallInfo): Targets & { files: Snapshot[] } {
  const targets = call.targets()
  const effects = targets.shell?.files.flatMap(({ path, from }) => (from ? [path, from] : [path])) ?? []
  return { ...targets, files: snapshot([...Object.values(targets.paths), ...effects]) }
}

const again = (files: Snapshot[]) => snapshot(files.map(({ path }) => path))

export class Reviews {
  readonly calls = new Set<Call>()
  readonly #editor: Editor
  readonly #queue: HookQueue
  readonly #tell: (session: string, text: string) => unknown
  readonly #merges = new Map<string, (amendment?: Amendment) => void>()

  /** `tell` gives the model a message outside any tool result. */
  constructor(editor: Editor, tell: (session: string, text: string) => unknown) {
    this.#editor = editor
    this.#queue = new HookQueue(editor)
    this.#tell = tell
    editor.on("message", (message) => {
      if (message.type === "notice") tell(message.session, message.text)
      else if (message.type === "decision") this.#decide(message)
    })
  }

  get #questions(): Question[] {
    return [...this.calls].flatMap(({ question }) => question ?? [])
  }

  start(info: CallInfo): Call {
    const call: Call = { ...info, contended: false, atStart: this.#editor.find() ? look(info) : undefined }
    const paths = new Set(call.atStart?.files.map(({ path }) => path))
    for (const other of this.calls) {
      if (other.atStart?.files.some(({ path }) => paths.has(path))) call.contended = other.contended = true
    }
    this.calls.add(call)
    return call
  }

  ask(call: Call, asking: Asking): Question {
    const isFirst = !call.question || call.question.kind === "other"
    this.#close(call)
    const seen = asking.kind === "other" ? { paths: {}, files: [] } : look(call)
    const certain = !isFirst || call.contended || !call.atStart || sameFiles(call.atStart.files, seen.files)
    const question: Question = { ...asking, key: randomUUID(), call, base: seen.files, certain, state: "open" }
    const firing = this.#preTool(call, question.key, { ...seen, request: asking.request })
    const limit = excess(firing, this.#questions.length)
    call.question = question
    if (limit) this.#editor.current?.send({ type: "warning", text: `${limit}; answer in the agent's terminal` })
    else this.#queue.push(firing)
    return question
  }

  /** The host has an answer and is about to act on it. Returns whether it should go ahead. */
  replied(question: Question, approved: boolean): boolean {
    if (question.state === "replied") return approved && !question.rescue
    question.state = "replied"
    const { decision, call } = question
    const refused = decision?.verdict === "reject" || decision?.verdict === "amend"
    if (approved && question.kind === "edit") {
      const now = again(question.base)
      if (refused || !question.certain || !sameFiles(question.base, now)) question.rescue = now
      if (decision?.verdict === "reject")
        call.report = { text: decision.message ?? "The user rejected this change.", replaces: "failure" }
    }
    if (!decision || (approved ? refused && !question.rescue : !refused)) {
      question.decision = call.report = undefined
      this.#queue.push({ type: "answered", key: question.key, approved })
    }
    if (question.kind === "other") this.#close(call)
    this.#release(call.session)
    return approved && !question.rescue
  }

  /** Puts back what a host that can't be stopped has overwritten: one path, or all that are left. */
  restore(question: Question, path?: string): void {
    const due = question.rescue?.filter((file) => (path ?? file.path) === file.path && !file.unreadable) ?? []
    question.rescue = question.rescue?.filter((file) => !due.includes(file))
    question.failure ??= write(due.filter((file) => !sameBytes(file.bytes, snapshot([file.path])[0]?.bytes)))
    for (const call of due.length > 0 ? this.calls : []) call.contended = false
  }

  /** The host is done with the files. Lands an approved change that a save overtook, and returns the model's report. */
  async finish(call: Call): Promise<Call["report"]> {
    const { question } = call
    if (question?.rescue && !call.report?.replaces) {
      const amendment = await this.#merge(question)
      if (amendment && isCurrent(amendment.writes)) this.#amend(question, amendment)
      else {
        question.failure = READ_AGAIN
        call.report = { text: READ_AGAIN, replaces: "failure" }
      }
    }
    return call.report
  }

  /** Every ending comes here. */
  end(call: Call, error?: string): void {
    if (!this.calls.has(call)) return
    const { question, atStart } = call
    if (question && question.state !== "replied") {
      if (!error) this.replied({ ...question, kind: "shell" }, true)
      // An interrupted request would stay, keep its file locked, and still write if approved.
      else if (question.state !== "sent") question.refuse(undefined, true).catch(() => {})
      question.state = "replied"
    }
    if (atStart?.files.length && !error && (!question || question.kind === "other")) {
      const firing = this.#preTool(call, randomUUID(), atStart)
      if (!excess(firing, 0)) this.#queue.push(firing)
      this.#queue.push({ type: "post_tool", key: firing.key, files: again(atStart.files) })
    }
    this.#close(call, call.report?.replaces === "success" ? undefined : error)
    this.calls.delete(call)
    this.#release(call.session)
  }

  #preTool(call: Call, key: string, rest: Pick<PreTool, "paths" | "files" | "shell" | "request">): PreTool {
    const { id, session, tool, args } = call
    return { type: "pre_tool", key, call: id, session, tool, args, directory: this.#editor.identity.directory, ...rest }
  }

  #close({ question }: Call, error?: string): void {
    if (!question) return
    this.#queue.push({
      type: "post_tool",
      key: question.key,
      error: question.failure ?? error,
      files: again(question.base),
    })
  }

  #decide(decision: Decision): void {
    if (decision.verdict === "amend") this.#merges.get(decision.key)?.(decision)
    const question = this.#questions.find(({ key }) => key === decision.key)
    if (question?.state !== "open") return
    if (decision.verdict !== "amend") question.call.report = decision.message ? { text: decision.message } : undefined
    else if (isCurrent(decision.writes)) this.#amend(question, decision)
    else {
      this.#queue.push({ type: "reopen", key: question.key })
      return
    }
    Object.assign(question, { decision, state: "held" })
    this.#release(question.call.session)
  }

  #amend(question: Question, { writes, message }: Amendment): void {
    question.failure = write(writes.map(toChange))
    question.call.report = question.failure
      ? { text: `The user accepted a version of this change, but it failed. ${question.failure}`, replaces: "failure" }
      : { text: message, replaces: "success" }
  }

  #release(session: string): void {
    const questions = this.#questions.filter(({ call }) => call.session === session)
    release(questions, ({ call, state }) => {
      // The terminal's rejection came first, but the user's version is on disk.
      if (call.report?.replaces && !call.question?.rescue) this.#tell(session, call.report.text)
      else if (state === "sent" && call.question) {
        Object.assign(call.question, { state: "open", decision: undefined })
        this.#queue.push({ type: "reopen", key: call.question.key })
      }
    })
  }

  #merge({ key, base }: Question): Promise<Amendment | undefined> {
    if (!this.#queue.isDelivered(key)) return Promise.resolve(undefined)
    return new Promise<Amendment | undefined>((resolve) => {
      this.#merges.set(key, resolve)
      setTimeout(() => resolve(undefined), MERGE_MS).unref()
      this.#queue.push({ type: "stale", key, files: again(base) })
    }).finally(() => this.#merges.delete(key))
  }
}
