// Matches calls with those who take them, whichever comes first.
import type { Call } from "./call.ts"
import { TOOL_LIMITS, trim } from "./limits.ts"

interface Wanted {
  id?: string
  accepts(call: Call): boolean
}

interface Waiter extends Wanted {
  resolve(call: Call): void
  reject(error: Error): void
}

/** A call that was cancelled unclaimed goes only to someone who names it. */
const matches = ({ id, accepts }: Wanted, call: Call) =>
  accepts(call) && (id === undefined ? !call.signal.aborted : id === call.id)

export class Inbox {
  readonly #unclaimed = new Set<Call>()
  readonly #cancelled = new Set<Call>()
  readonly #claimed = new Set<string>()
  readonly #waiters = new Set<Waiter>()

  add(call: Call): void {
    const waiters = [...this.#waiters].filter((waiter) => matches(waiter, call))
    const waiter = waiters.find(({ id }) => id !== undefined) ?? waiters[0]
    if (waiter) {
      this.#waiters.delete(waiter)
      waiter.resolve(this.#claim(call))
      return
    }
    this.#unclaimed.add(call)
    call.signal.addEventListener("abort", () => {
      if (this.#unclaimed.delete(call)) trim(this.#cancelled.add(call), TOOL_LIMITS.endedCalls)
    })
  }

  async take(wanted: Wanted): Promise<Call> {
    const { id } = wanted
    const arrived = id === undefined ? [...this.#unclaimed] : [...this.#unclaimed, ...this.#cancelled]
    const call = arrived.find((call) => matches(wanted, call))
    if (call) return this.#claim(call)
    if (id !== undefined && (this.#claimed.has(id) || [...this.#waiters].some((waiter) => waiter.id === id)))
      throw new Error(`Call ${id} is already claimed`)
    return new Promise((resolve, reject) => this.#waiters.add({ ...wanted, resolve, reject }))
  }

  release(reason: Error): void {
    for (const { reject } of this.#waiters) reject(reason)
    this.#waiters.clear()
  }

  #claim(call: Call): Call {
    this.#unclaimed.delete(call)
    this.#cancelled.delete(call)
    trim(this.#claimed.add(call.id), TOOL_LIMITS.endedCalls)
    return call
  }
}
