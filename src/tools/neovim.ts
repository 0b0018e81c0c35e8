// Neovim as a producer, over the link that it already has.
import type { Link } from "../link.ts"
import type { Hub } from "./hub.ts"
import { checkSize } from "./limits.ts"
import type { ToolsFromNeovim } from "./link.ts"
import type { ToProducer } from "./messages.ts"

export function decode({ data }: ToolsFromNeovim): unknown {
  checkSize(Buffer.byteLength(data, "base64"))
  return JSON.parse(Buffer.from(data, "base64").toString())
}

export function acceptNeovim(hub: Hub, link: Link) {
  const send = (message: ToProducer) => {
    if (message.op !== "call") return link.send({ type: "tools", ...message })
    const input = JSON.stringify(message.input)
    checkSize(Buffer.byteLength(input))
    link.send({ type: "tools", ...message, input })
  }
  // Every Neovim of a project loads the same config, so they share a seat. The link is not ours to close.
  const port = hub.accept({ seat: "neovim", send, close() {} })
  return {
    ...port,
    receive(message: ToolsFromNeovim) {
      try {
        port.receive(decode(message))
      } catch (error) {
        port.broken(error as Error)
      }
    },
  }
}
