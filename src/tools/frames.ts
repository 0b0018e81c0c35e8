// The tool-only connection's framing: a 4-byte length, then that much MessagePack.
// The length lets an oversized message be refused at once, and a large one be decoded once and not at every chunk.
import type { Socket } from "node:net"
import msgpack from "msgpack-lite"
import { checkSize } from "./limits.ts"

const HEADER = 4
/** No extension types. Maps, because a plain object would take a "__proto__" key for its prototype. */
const codec = msgpack.createCodec({ usemap: true })

function toJson(value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries([...value].map(([key, item]) => [key, toJson(item)]))
  return Array.isArray(value) ? value.map(toJson) : value
}

/** Encodes `message` as JSON would see it: MessagePack by itself turns an undefined field into null. */
export function frame(message: unknown): Buffer {
  const json = JSON.parse(JSON.stringify(message), (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  )
  const body = msgpack.encode(json, { codec })
  checkSize(body.length)
  const header = Buffer.alloc(HEADER)
  header.writeUInt32BE(body.length)
  return Buffer.concat([header, body])
}

export class FrameReader {
  #chunks: Buffer[] = []
  #held = 0
  #needed = HEADER;

  /** Yields the messages that `chunk` completes, and throws at a frame that is none. */
  *read(chunk: Buffer): Generator<unknown> {
    this.#chunks.push(chunk)
    this.#held += chunk.length
    if (this.#held < this.#needed) return
    let rest = Buffer.concat(this.#chunks)
    for (this.#needed = HEADER; rest.length >= HEADER; this.#needed = HEADER) {
      checkSize(rest.readUInt32BE())
      this.#needed = HEADER + rest.readUInt32BE()
      if (rest.length < this.#needed) break
      yield decode(rest.subarray(HEADER, this.#needed))
      rest = rest.subarray(this.#needed)
    }
    this.#chunks = [rest]
    this.#held = rest.length
  }
}

function decode(body: Buffer): unknown {
  try {
    return toJson(msgpack.decode(body, { codec }))
  } catch (cause) {
    throw new Error("Malformed message: it is not MessagePack", { cause })
  }
}

/** Hands each message to `receive`, until the stream or `receive` goes wrong: `broken` is then called, once. */
export function readFrames(socket: Socket, receive: (message: unknown) => void, broken: (error: Error) => void): void {
  const reader = new FrameReader()
  socket.on("data", function onData(chunk: Buffer) {
    try {
      for (const message of reader.read(chunk)) receive(message)
    } catch (error) {
      socket.off("data", onData)
      broken(error as Error)
    }
  })
}
