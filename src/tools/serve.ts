// Waits for producers. Until the first one comes, nothing of the lifecycle is loaded.
import { chmodSync, rmSync } from "node:fs"
import { createServer, type Socket } from "node:net"
import type { Editor } from "../editor.ts"
import type { Link } from "../link.ts"
import { log, logged } from "../log.ts"
import type { Invoke, ToolHost } from "./host.ts"
import type { Hub } from "./hub.ts"
import type { acceptNeovim } from "./neovim.ts"

/** In `STET_TOOLS`, as JSON: asks the plugin of one project for a tool-only connection. */
export interface ToolSocket {
  directory: string
  /** In a folder that is closed to other users. */
  path: string
}

export function serveTools(editor: Editor, signal: AbortSignal, loadHost: (invoke: Invoke) => Promise<ToolHost>): void {
  let loading: Promise<Hub> | undefined
  const load = async () => {
    const { Hub } = await import("./hub.ts")
    const hub: Hub = new Hub(await loadHost((invocation) => hub.invoke(invocation)))
    if (signal.aborted) hub.close()
    signal.addEventListener("abort", () => hub.close())
    return hub
  }
  const hub = () => {
    loading ??= load()
    return loading
  }
  listenToNeovim(editor, hub)
  const asked: ToolSocket | undefined = process.env.STET_TOOLS ? JSON.parse(process.env.STET_TOOLS) : undefined
  if (asked?.directory === editor.identity.directory) listenOnSocket(asked.path, signal, hub)
}

function listenToNeovim(editor: Editor, hub: () => Promise<Hub>): void {
  type Port = ReturnType<typeof acceptNeovim>
  const ports = new WeakMap<Link, Promise<Port | undefined>>()
  const open = async (link: Link) => {
    try {
      return (await import("./neovim.ts")).acceptNeovim(await hub(), link)
    } catch (error) {
      log("tools", error)
      link.send({ type: "tools", op: "fatal", message: (error as Error).message })
      return undefined
    }
  }
  const tell = (link: Link, action: (port: Port) => void) => ports.get(link)?.then((port) => port && action(port))
  editor.on("message", (message, link) => {
    if (message.type !== "tools") return
    if (!ports.has(link)) ports.set(link, open(link))
    tell(link, (port) => port.receive(message))
  })
  editor.on("link", (link) => tell(link, (port) => port.promote()))
  editor.on("unlink", (link) => tell(link, (port) => port.closed()))
}

export function listenOnSocket(path: string, signal: AbortSignal, hub: () => Promise<Hub>): void {
  const isFile = process.platform !== "win32"
  const sockets = new Set<Socket>()
  const accept = async (socket: Socket) => {
    sockets.add(socket)
    socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket))
    const { acceptSocket } = await import("./socket.ts")
    await acceptSocket(hub(), socket)
  }
  const server = createServer(logged("tools", accept)).on("error", (error) => log("tools", error))
  // An OpenCode that was killed leaves its socket behind.
  if (isFile) rmSync(path, { force: true })
  server
    .listen(
      path,
      logged("tools", () => isFile && chmodSync(path, 0o600)),
    )
    .unref()
  signal.addEventListener("abort", () => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
}
