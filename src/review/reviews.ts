// The reviews of one long-running agent: what goes to Neovim, and what its decisions do.
import type { Editor } from "../editor.ts"
import { HookQueue } from "../hook-queue.ts"
import { excess } from "../limits.ts"
import { logged } from "../log.ts"
import type { Decision } from "../protocol.ts"
import { type Asking, type Call, type CallInfo, isRefused, type Question } from "./call.ts"
import { look, lookAgain, NOTHING, preTool } from "./firings.ts"
import { release } from "./held.ts"
import { sameBytes, sameFiles, snapshot } from "./snapshot.ts"
import { isCurrent, toChange, write } from "./write.ts"

/** How long a finished call waits for Neovim to merge it with a save. */
const MERGE_MS = 2000
const READ_AGAIN =
  "Nothing was applied: a file changed on disk while this call waited for approval. Read it again, then redo the change."

type Amendment = Extract<Decision, { verdict: "amend" }>

interface Sessions {
  /** Gives the model a message outside any tool result. */
  tell(session: string, text: string): unknown
  parentOf(session: string): Promise<string | undefined>
}

function amend(question: Question, { writes, message }: Amendment): void {
  question.failure = write(writes.map(toChange))
  question.call.report = question.failure
    ? { text: `The user accepted a version of this change, but it failed. ${question.failure}`, replaces: "failure" }
    : { text: message, replaces: "success" }
}

export class Reviews {
  readonly calls = new Set<Call>()
  readonly #editor: Editor
  readonly #queue: HookQueue
  readonly #tell: Sessions["tell"]
  readonly #merges = new Map<string, (amendment?: Amendment) => void>()

  constructor(editor: Editor, { tell, parentOf }: Sessions) {
    this.#editor = editor
    this.#queue = new HookQueue(editor)
    this.#tell = tell
    // A subagent has no next turn, so a notice goes to the session that the user talks to.
    const tellRoot = async (session: string, text: string): Promise<unknown> => {
      const parent = await parentOf(session)
      return parent ? tellRoot(parent, text) : tell(session, text)
    }
    editor.on("message", (message) => {
      if (message.type === "notice") logged("notice", tellRoot)(message.session, message.text)
      else if (message.type === "decision") this.#decide(message)
    })
  }

  find(session: string, id?: string): Call | undefined {
    return [...this.calls].find((call) => call.session === session && call.id === id)
  }

  start(info: CallInfo): Call {
    const call: Call = { ...info, started: Date.now(), atStart: this.#editor.find() ? look(info) : undefined }
    // Neovim loads the file's syntax while the host works out its diff.
    const [path] = Object.values(call.atStart?.paths ?? {})
    if (path) this.#editor.current?.send({ type: "warm", path })
    const paths = new Set(call.atStart?.files.map(({ path }) => path))
    for (const other of this.calls) {
      if (other.atStart?.files.some(({ path }) => paths.has(path))) call.contended = other.contended = true
    }
    this.calls.add(call)
    return call
  }

  /** For a request of a tool that is not followed. The call ends with the answer. */
  startBare(session: string, id: string, tool: string): Call {
    const call: Call = { id, session, tool, started: Date.now(), args: {}, targets: () => NOTHING, bare: true }
    this.calls.add(call)
    return call
  }

  ask(call: Call, asking: Asking): Question {
    const { atStart, question: earlier } = call
    if (earlier) this.#close(earlier)
    const kind = call.bare ? "other" : asking.kind
    const sight = kind === "other" ? NOTHING : look(call)
    const certain = earlier?.kind === "edit" || call.contended || !atStart || sameFiles(atStart.files, sight.files)
    const firing = preTool(call, this.#editor.identity.directory, sight, asking.request)
    const limit = excess(firing, this.#questions().filter(({ state }) => state === "open").length)
    call.question = { ...asking, kind, key: firing.key, call, base: sight.files, certain, state: "open" }
    if (limit) this.#warn(`${limit}; answer in the agent's terminal`)
    else this.#queue.push(firing)
    return call.question
  }

  /** The host has an answer and is about to act on it. Returns whether it should go ahead. */
  replied(question: Question, approved: boolean): boolean {
    if (question.state === "replied") return false
    question.state = "replied"
    const { decision, call } = question
    if (approved && question.kind === "edit") {
      const now = lookAgain(question.base)
      if (isRefused(question) || !question.certain || !sameFiles(question.base, now)) question.rescue = now
      if (decision?.verdict === "reject") {
        call.report = { text: decision.message ?? "The user rejected this change.", replaces: "failure" }
      }
    }
    const goesAhead = approved && !question.rescue
    // Neovim's answer stands unless the host is doing the opposite.
    if (!decision || (isRefused(question) ? goesAhead : !approved)) {
      call.report = undefined
      this.#queue.push({ type: "answered", key: question.key, approved })
    }
    if (question.kind === "other") {
      if (approved && call.report) this.#tell(call.session, call.report.text)
      call.report = undefined
      this.#close(question)
      if (call.bare) this.calls.delete(call)
    }
    this.#release(call.session)
    return goesAhead
  }

  /** Puts back what a host that can't be stopped has overwritten: one path, or all that are left. */
  restore({ question }: Call, path?: string): void {
    if (!question?.rescue) return
    const due = question.rescue.filter((file) => (path ?? file.path) === file.path && !file.unreadable)
    question.rescue = question.rescue.filter((file) => !due.includes(file))
    // Each on its own, so that one failure costs no other save.
    for (const file of due.filter(({ path, bytes }) => !sameBytes(bytes, snapshot([path])[0]?.bytes))) {
      const failure = write([file])
      question.failure ??= failure
    }
    // A call that waited for the file may have read what was just taken back.
    for (const other of this.calls) other.contended = false
  }

  /** The host is done with the files. Lands an approved change that a save overtook, and returns the model's report. */
  async finish(call: Call): Promise<Call["report"]> {
    const { question } = call
    if (!question?.rescue || call.report?.replaces) return call.report
    const amendment = await this.#merge(question)
    if (amendment && isCurrent(amendment.writes)) amend(question, amendment)
    else {
      question.failure = READ_AGAIN
      call.report = { text: READ_AGAIN, replaces: "failure" }
    }
    return call.report
  }

  /** Every ending comes here. */
  end(call: Call, error?: string): void {
    if (!this.calls.delete(call)) return
    const { question, atStart } = call
    if (question && question.state !== "replied") {
      // News of the terminal's answer can be slower than the tool.
      if (!error && !question.decision) this.#queue.push({ type: "answered", key: question.key, approved: true })
      // An interrupted request may stay, keep its file locked, and still write if approved. Or it may be gone.
      if (error && question.state !== "sent") question.refuse(undefined, true).catch(() => {})
      question.state = "replied"
    }
    if (question) this.#close(question, call.report?.replaces === "success" ? undefined : error)
    if (atStart?.files.length && !error && (question?.kind ?? "other") === "other") {
      const unasked = preTool(call, this.#editor.identity.directory, atStart)
      if (!excess(unasked, 0)) this.#queue.push(unasked)
      this.#close({ key: unasked.key, base: atStart.files })
    }
    this.#release(call.session)
  }

  #warn(text: string): void {
    this.#editor.current?.send({ type: "warning", text })
  }

  #questions(): Question[] {
    return [...this.calls].flatMap(({ question }) => question ?? [])
  }

  #close({ key, base, failure }: Pick<Question, "key" | "base" | "failure">, error?: string): void {
    this.#queue.push({ type: "post_tool", key, error: failure ?? error, files: lookAgain(base) })
  }

  #decide(decision: Decision): void {
    if (decision.verdict === "amend") this.#merges.get(decision.key)?.(decision)
    const question = this.#questions().find(({ key }) => key === decision.key)
    if (question?.state !== "open") return
    if (decision.verdict === "amend" && !isCurrent(decision.writes)) {
      this.#queue.push({ type: "reopen", key: question.key })
      return
    }
    if (decision.verdict === "amend") amend(question, decision)
    else question.call.report = decision.message ? { text: decision.message } : undefined
    question.decision = decision
    question.state = "held"
    this.#queue.markDecided(question.key)
    this.#release(question.call.session)
    if (question.state === "held") this.#warn("the rejection goes out once its parallel requests are answered")
  }

  #release(session: string): void {
    const questions = this.#questions().filter(({ call }) => call.session === session)
    release(questions, (question) => {
      const { report } = question.call
      // The terminal's rejection came first, but the user's version is on disk.
      if (report?.replaces && !question.rescue) this.#tell(session, report.text)
      else if (question.state === "sent") {
        question.state = "open"
        question.decision = undefined
        this.#queue.push({ type: "reopen", key: question.key })
      }
    })
  }

  #merge({ key, base }: Question): Promise<Amendment | undefined> {
    if (!this.#queue.isDelivered(key)) return Promise.resolve(undefined)
    return new Promise<Amendment | undefined>((resolve) => {
      this.#merges.set(key, resolve)
      setTimeout(() => resolve(undefined), MERGE_MS).unref()
      this.#queue.push({ type: "stale", key, files: lookAgain(base) })
    }).finally(() => this.#merges.delete(key))
  }
}
