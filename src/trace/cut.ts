// Copies a value as JSON data of bounded size, without reading the part that is left out.

export const CUT = { characters: 8192, values: 100, depth: 8, name: 200 }

/** Strings up to this length are never cut. */
const SHORT = 40

/** A slice would keep its whole source alive, and half a surrogate pair is not valid JSON to Neovim. */
const copy = (text: string) => (text.length > SHORT ? Buffer.from(text).toString() : text.toWellFormed())

export const cutName = (name: string) => name.slice(0, CUT.name).toWellFormed()

class Cutter {
  whole = true
  #characters = CUT.characters
  #values = CUT.values

  value(value: unknown, depth: number): unknown {
    this.#values--
    if (typeof value === "string") return this.#text(value)
    if (typeof value === "bigint") return this.#text(String(value))
    if (typeof value === "function" || typeof value === "symbol") return undefined
    if (typeof value !== "object" || value === null) return value
    if (value instanceof Date) return value.toJSON()
    if (ArrayBuffer.isView(value)) return this.#gap(`${value.byteLength} bytes`)
    if (depth === CUT.depth) return this.#gap("nested too deep")
    return Array.isArray(value) ? this.#array(value, depth + 1) : this.#object(value, depth + 1)
  }

  #gap(what: string): string {
    this.whole = false
    return `…[${what}]`
  }

  /** Takes at most half of the room that is left, so that a path still shows after a file's content. */
  #text(text: string): string {
    const kept = text.slice(0, Math.max(this.#characters >> 1, SHORT))
    this.#characters -= kept.length
    return copy(kept) + (kept.length < text.length ? this.#gap(`${text.length - kept.length} more characters`) : "")
  }

  #array(items: unknown[], depth: number): unknown[] {
    const kept: unknown[] = []
    while (kept.length < items.length && this.#values > 0) kept.push(this.value(items[kept.length], depth))
    if (kept.length < items.length) kept.push(this.#gap(`${items.length - kept.length} more items`))
    return kept
  }

  #object(object: object, depth: number): object {
    const keys = Object.keys(object)
    const kept: [string, unknown][] = []
    for (const key of keys) {
      if (this.#values <= 0) {
        kept.push(["…", this.#gap(`${keys.length - kept.length} more keys`)])
        break
      }
      if (key.length > CUT.name) this.whole = false
      kept.push([cutName(key), this.value(object[key as keyof object], depth)])
    }
    return Object.fromEntries(kept)
  }
}

export function cut(value: unknown): { value: unknown; whole: boolean } {
  const cutter = new Cutter()
  try {
    return { value: cutter.value(value, 0), whole: cutter.whole }
  } catch {
    // A tool's value may have a getter that throws.
    return { value: "…[unreadable]", whole: false }
  }
}
