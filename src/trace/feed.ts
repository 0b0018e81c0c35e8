// Carries the trace to its readers, off the calls' own path.
import { createConnection } from "node:net"
import type { Editor } from "../editor.ts"
import type { Link } from "../link.ts"
import { log, logged } from "../log.ts"
import { Backlog } from "./backlog.ts"
import type { Trace } from "./trace.ts"

/** Names the socket of the drive API's reader. */
export const DRIVE_SOCKET = "STET_DRIVE_TRACE"

const GATHER_MS = 30
const BATCH_CHARACTERS = 32 * 1024

/**
 * Only one small batch is ever unanswered, so a review never queues behind more than that. The socket's own
 * back pressure would not do: a Neovim that waits for a key keeps reading, and queues what it reads.
 */
function feedNeovim(trace: Trace, link: Link): void {
  let busy = false
  /** While calls keep coming, batches are spaced out so as not to compete with them. */
  let quiet = true
  const send = logged("trace", () => {
    busy = backlog.size > 0
    quiet = true
    if (busy) link.send({ type: "trace", ...backlog.take(BATCH_CHARACTERS) })
  })
  const sendSoon = () => {
    busy = true
    setTimeout(send, GATHER_MS).unref()
  }
  const backlog = new Backlog(trace, () => {
    quiet = false
    if (!busy) sendSoon()
  })
  link.on("message", ({ type }) => type === "trace" && (quiet ? send() : sendSoon()))
  link.once("close", () => backlog.close())
  sendSoon()
}

/** Answers each byte from the reader with one line that holds all that is new. */
function feedDrive(trace: Trace, path: string): () => void {
  const backlog = new Backlog(trace)
  const socket = createConnection(path)
    .on("data", (requests) => {
      for (const _ of requests) socket.write(`${JSON.stringify(backlog.take())}\n`)
    })
    .on("error", (error) => log("trace for drive", error))
    .on("close", () => backlog.close())
    .unref()
  return () => socket.destroy()
}

/** Feeds each Neovim that the project is routed to, until its link closes. Returns what to call on unloading. */
export function feed(trace: Trace, editor: Editor): () => void {
  const fed = new WeakSet<Link>()
  const add = (link: Link) => {
    if (!fed.has(link)) feedNeovim(trace, link)
    fed.add(link)
  }
  editor.on("link", add)
  if (editor.current) add(editor.current)
  const path = process.env[DRIVE_SOCKET]
  return path ? feedDrive(trace, path) : () => {}
}
