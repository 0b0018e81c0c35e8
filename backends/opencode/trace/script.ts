// Tells apart the inner calls of one 2.x script, which all carry the outer call's id.
// None of these links is a documented contract: tests/e2e/trace.test.ts checks them on the binary.
import { isDeepStrictEqual } from "node:util"
import type { Call, Trace } from "../../../src/trace/trace.ts"

export interface HostCall {
  sessionID: string
  id: string
}

export interface Inner {
  call: Call
  trace: Trace
  /** As the before hooks left it. The after hook gets the same object, and the handler a decoded copy. */
  input?: unknown
  /** Its handler was seen to return or throw. */
  handled?: boolean
}

/** Handlers start almost in hook order, so a call's own entry is near the front. */
const CANDIDATES = 64

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null

/** Decoding may strip keys and add defaults, so inputs are compared by how many keys differ. */
function difference(raw: unknown, decoded: unknown): number {
  if (!isObject(raw) || !isObject(decoded)) return raw === decoded ? 0 : Number.MAX_VALUE
  const stripped = Object.keys(raw).filter((key) => !(key in decoded))
  const changed = Object.keys(decoded).filter((key) => !isDeepStrictEqual(raw[key], decoded[key]))
  return stripped.length / 2 + changed.length
}

export class Script {
  readonly outer: Call
  /** Past every before hook, and not yet at a handler. A call that a hook vetoed never gets here. */
  readonly #ready = new Set<Inner>()
  /** Several calls share a key only if their input is a primitive. */
  readonly #byInput = new Map<unknown, Inner[]>()

  constructor(outer: Call) {
    this.outer = outer
  }

  ready(inner: Inner, input: unknown): void {
    inner.input = input
    this.#ready.add(inner)
    this.#byInput.get(input)?.push(inner) ?? this.#byInput.set(input, [inner])
  }

  /** The call whose handler is starting: the oldest of those that fit best. */
  claim(tool: string, decoded: unknown): Inner | undefined {
    let best: Inner | undefined
    let least = Infinity
    let left = CANDIDATES
    for (const inner of this.#ready) {
      if (inner.call.record.tool !== tool) continue
      const distance = this.#ready.size === 1 ? 0 : difference(inner.input, decoded)
      if (distance < least) [best, least] = [inner, distance]
      if (least === 0 || --left === 0) break
    }
    if (best) this.#ready.delete(best)
    return best
  }

  /** The call that an after hook is about. */
  finish(tool: string, input: unknown): Inner | undefined {
    const twins = this.#byInput.get(input) ?? []
    const handled = twins.findIndex((inner) => inner.handled && inner.call.record.tool === tool)
    const [inner] = twins.splice(Math.max(handled, 0), 1)
    if (twins.length === 0) this.#byInput.delete(input)
    if (inner) this.#ready.delete(inner)
    return inner
  }
}

/** The scripts that are running now, in every project: a handler knows its session but not its project. */
export const scripts = new Map<string, Script>()

export const scriptKey = ({ sessionID, id }: HostCall) => `${sessionID} ${id}`

const claimed = new WeakMap<object, Inner>()

/** The inner call that a handler is running, if it is one. Each wrapper around the handler gets the same answer. */
export function claim(handler: HostCall, tool: string, input: unknown): Inner | undefined {
  const script = scripts.get(scriptKey(handler))
  if (!script || !isObject(input)) return script?.claim(tool, input)
  const known = claimed.get(input)
  if (known?.call.outer === script.outer && !known.handled) return known
  const inner = script.claim(tool, input)
  if (inner) claimed.set(input, inner)
  return inner
}
