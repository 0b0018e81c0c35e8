import type { ShellEffects } from "./effects.ts"

export function analyse(_command: string, _directory: string): ShellEffects {
  return { files: [], unknown: ["The files that this command changes are unknown."] }
}
