// What an agent's shim is, and what shims have in common.
import type { HookCall, HookFiring, HookOutcome } from "./link.ts"

type Maybe<Value> = Value | undefined | Promise<Value | undefined>
export type Payload = Record<string, unknown>

/** A firing, as far as it can be told before a Neovim has been found. */
export interface Heard {
  step: HookFiring["step"]
  /** The folder to find a Neovim for. */
  project: string
  call?: HookCall
  /** Nothing, if there is nothing to send after all. By now, a shell's `call` has its effects. */
  firing(): Maybe<Omit<HookFiring, "type" | "step" | "call">>
  /** What to print, if anything. */
  answer(outcome: HookOutcome): Maybe<object>
}

/** Returns undefined for a payload that it doesn't know or care for. `event` is the hook's last argument. */
export type Shim = (event: string, payload: Payload) => Heard | undefined

export const isPayload = (value: unknown): value is Payload => typeof value === "object" && value !== null

/** Whether each of these fields is a string. */
export function hasText<Key extends string>(value: unknown, ...keys: Key[]): value is Payload & Record<Key, string> {
  return isPayload(value) && keys.every((key) => typeof value[key] === "string")
}

export const text = (value: unknown) => (typeof value === "string" ? value : undefined)
