import type { FirstFeature, SecondFeature } from "../host.ts"

export const first: FirstFeature = () => ({})
export const second: SecondFeature = async () => {}

/** The id of the call that a 2.x handler is running: its own inside Code Mode, otherwise the host's. */
export function claimCallID(handler: { sessionID: string; id: string }, _tool: string, _input: unknown): string {
  return handler.id
}
