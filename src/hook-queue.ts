// Keeps firings in send order while there is no link, and plays them again to a Neovim that takes over.
import type { Editor } from "./editor.ts"
import type { Link } from "./link.ts"
import type { Firing } from "./protocol.ts"

/** Finished calls only feed the history, so few are kept for a Neovim that is slow to answer. */
const FINISHED_KEPT = 20

interface Thread {
  firings: Firing[]
  link?: Link
  /** Its Neovim has answered, so the next must not ask again. */
  decided?: boolean
}

const isFinished = (thread: Thread) => thread.firings.at(-1)?.type === "post_tool"

export class HookQueue {
  readonly #editor: Editor
  /** By key, oldest first. */
  readonly #threads = new Map<string, Thread>()

  constructor(editor: Editor) {
    this.#editor = editor
    editor.on("link", () => this.#flush())
    editor.on("unlink", () => this.#flush())
  }

  /** Returns at once. */
  push(firing: Firing): void {
    if (firing.type === "pre_tool") this.#threads.set(firing.key, { firings: [] })
    const thread = this.#threads.get(firing.key)
    if (!thread) return
    thread.firings.push(firing)
    if (firing.type === "reopen") thread.decided = false
    if (thread.link?.ready) {
      thread.link.send(firing)
      if (isFinished(thread)) this.#threads.delete(firing.key)
    } else if (this.#editor.find() || !isFinished(thread)) this.#flush()
    else this.#threads.delete(firing.key)
  }

  markDecided(key: string): void {
    const thread = this.#threads.get(key)
    if (thread) thread.decided = true
  }

  /** Whether a Neovim has been sent this key's firings, and is still there. */
  isDelivered(key: string): boolean {
    return this.#threads.get(key)?.link?.ready ?? false
  }

  #flush(): void {
    const link = this.#editor.current
    const waiting = [...this.#threads].filter(([, thread]) => !thread.link?.ready)
    const finished = waiting.filter(([, thread]) => isFinished(thread))
    for (const [key] of link ? finished : finished.slice(0, -FINISHED_KEPT)) this.#threads.delete(key)
    if (!link) return
    for (const [, thread] of waiting.filter(([, { decided }]) => !decided)) {
      thread.link = link
      for (const firing of thread.firings) link.send(firing)
    }
  }
}
