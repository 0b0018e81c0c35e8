// What Neovim is told about a call's files.
import { randomUUID } from "node:crypto"
import type { PreTool, Snapshot } from "../protocol.ts"
import type { Call, CallInfo, Sight } from "./call.ts"
import { snapshot } from "./snapshot.ts"

export const NOTHING: Sight = { paths: {}, files: [] }

/** The files that a call names, as they are now. */
export function look(call: CallInfo): Sight {
  const targets = call.targets()
  const effects = targets.shell?.files.flatMap(({ path, from }) => (from ? [path, from] : [path])) ?? []
  return { ...targets, files: snapshot([...Object.values(targets.paths), ...effects]) }
}

export function lookAgain(files: Snapshot[]): Snapshot[] {
  return snapshot(files.map(({ path }) => path))
}

export function preTool(
  { id, session, tool, args, started }: Call,
  directory: string,
  sight: Sight,
  request?: unknown,
): PreTool {
  return { type: "pre_tool", key: randomUUID(), call: id, session, tool, args, started, directory, request, ...sight }
}
