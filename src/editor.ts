// The user's Neovim as a long-running agent sees it: it may start late, move to another project, die and come back.
import { EventEmitter } from "node:events"
import { type FSWatcher, mkdirSync, watch } from "node:fs"
import { type Announcement, announcementFolder, discover, forget } from "./discovery.ts"
import { Link } from "./link.ts"
import { log, logged, logTo } from "./log.ts"
import type { FromNeovim, Identity } from "./protocol.ts"

/** Catches what watching the folder can't: `STET_NVIM`, a dropped link, a watcher that the system refused. */
const RECHECK_MS = 1000

interface Events {
  /** `current` is now this link. Fires again when the route comes back to it. */
  link: [Link]
  unlink: [Link]
  message: [FromNeovim, Link]
}

export class Editor extends EventEmitter<Events> {
  readonly identity: Identity
  /** By socket. A Neovim that lost the route keeps its link, and the reviews that it shows. */
  readonly #links = new Map<string, Link>()
  readonly #timer = setInterval(() => this.find(), RECHECK_MS).unref()
  #route?: Link
  #watcher?: FSWatcher

  constructor(identity: Identity) {
    super()
    this.identity = identity
    logged("watching for Neovim", () => {
      mkdirSync(announcementFolder(), { recursive: true, mode: 0o700 })
      this.#watcher = watch(announcementFolder(), { persistent: false }, () => this.find())
      this.#watcher.on("error", (error) => log("watching for Neovim", error))
    })()
    this.find()
  }

  /** The link that new work goes to, once its handshake is done. Costs nothing. */
  get current(): Link | undefined {
    return this.#route?.ready ? this.#route : undefined
  }

  /** Runs discovery now, and tells whether the project has a Neovim. */
  find(): boolean {
    const previous = this.#route
    try {
      const found = discover(this.identity.directory)
      this.#route = found && (this.#links.get(found.socket) ?? this.#connect(found))
    } catch (error) {
      log("discovery", error)
    }
    if (this.#route !== previous && this.current) this.emit("link", this.current)
    return this.#route !== undefined
  }

  close(): void {
    clearInterval(this.#timer)
    this.#watcher?.close()
    this.#route = undefined
    this.removeAllListeners()
    for (const link of this.#links.values()) link.removeAllListeners().close()
  }

  #connect(announcement: Announcement): Link {
    if (announcement.log) logTo(announcement.log)
    const link = new Link(announcement.socket, this.identity)
    link.socket.unref()
    this.#links.set(announcement.socket, link)
    const onClose = (error?: NodeJS.ErrnoException) => {
      this.#links.delete(announcement.socket)
      if (this.#route === link) this.#route = undefined
      if (error) log("link", error)
      if (error?.code === "ECONNREFUSED") forget(announcement)
      this.emit("unlink", link)
    }
    return link
      .on(
        "ready",
        logged("link", () => this.#route === link && this.emit("link", link)),
      )
      .on(
        "message",
        logged("message", (message) => this.emit("message", message, link)),
      )
      .on("close", logged("unlink", onClose))
  }
}
