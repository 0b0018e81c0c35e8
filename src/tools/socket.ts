// A TypeScript producer, over the tool-only connection.
import type { Socket } from "node:net"
import { frame, readFrames } from "./frames.ts"
import type { Hub } from "./hub.ts"

export async function acceptSocket(loading: Promise<Hub>, socket: Socket): Promise<void> {
  const hub = await loading.catch(({ message }: Error) => void socket.resume().end(frame({ op: "fatal", message })))
  // The socket may have closed while the hub was loading.
  if (!hub || socket.destroyed) return
  const port = hub.accept({
    send: (message) => socket.writable && socket.write(frame(message)),
    close: () => socket.end(),
  })
  readFrames(socket, port.receive, port.broken)
  socket.on("close", port.closed)
}
