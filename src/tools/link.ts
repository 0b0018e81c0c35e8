// The tool lifecycle's messages on the Neovim link. What a tool or a model wrote travels as JSON text:
// as MessagePack, deep nesting or an odd key would break the link that reviews depend on.
import type { CallMessage, ToProducer } from "./messages.ts"

export type ToolsToNeovim = { type: "tools" } & (
  | Exclude<ToProducer, CallMessage>
  | (Omit<CallMessage, "input"> & { input: string })
)

/** `data` is a producer's message as JSON, in base64 since a Lua string need not be UTF-8. */
export type ToolsFromNeovim = { type: "tools"; data: string }
