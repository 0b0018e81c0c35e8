// Which of OpenCode's tools can change files, and which files a call names.
import { existsSync, realpathSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, isAbsolute, resolve } from "node:path"
import type { Asking, Targets } from "../../../src/review/call.ts"
import { analyse } from "../../../src/shell/index.ts"

export const EDITING = ["edit", "multiedit", "write", "apply_patch", "patch"]
export const SHELLS = ["bash", "shell"]

export const kindOf = (action: string): Asking["kind"] =>
  action === "edit" ? "edit" : SHELLS.includes(action) ? "shell" : "other"

const PATCH_HEADER = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.*)/gm

/** 1.x leaves an absolute path to the system, which takes `..` from where a symlink leads. */
function physical(path: string): string {
  const up = (folder: string) => dirname(existsSync(folder) ? realpathSync(folder) : folder)
  return path
    .split(/(?<=[/\\])/)
    .reduce((folder, part) => (/^\.\.[/\\]?$/.test(part) ? up(folder) : resolve(folder, part)))
}

export function targets(generation: 1 | 2, directory: string, tool: string, input: unknown): Targets {
  const text = (key: string) => {
    const value = (input as Record<string, unknown> | undefined)?.[key]
    return typeof value === "string" ? value : ""
  }
  const absolute = (name: string) => {
    if (generation === 2) return resolve(directory, name.replace(/^~(?=$|[/\\])/, homedir))
    return isAbsolute(name) && !text("patchText") ? physical(name) : resolve(directory, name)
  }
  if (SHELLS.includes(tool)) return { paths: {}, shell: analyse(text("command"), absolute(text("workdir"))) }
  if (!EDITING.includes(tool)) return { paths: {} }
  const inPatch = [...text("patchText").matchAll(PATCH_HEADER)].map(([, name = ""]) => name.trim())
  const names = [text(generation === 1 ? "filePath" : "path"), ...inPatch].filter(Boolean)
  return { paths: Object.fromEntries(names.map((name) => [name, absolute(name)])) }
}
