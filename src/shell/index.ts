import { join, relative, resolve, sep } from "node:path"
import { Disk } from "./disk.ts"
import { TooMuch } from "./doubts.ts"
import type { ShellEffects } from "./effects.ts"
import { netEffects } from "./net.ts"
import { source } from "./run.ts"
import { TERMINAL } from "./streams.ts"

const MAX_COMMAND_LENGTH = 8 * 1024 * 1024

/** What a shell command would do to files, if it ran in `directory`. Runs nothing, and never throws. */
export function analyse(command: string, directory: string): ShellEffects {
  if (process.platform === "win32") return { files: [], unknown: ["Commands are not analysed on Windows."] }
  if (command.length > MAX_COMMAND_LENGTH) return { files: [], unknown: ["The command is too long to analyse."] }
  try {
    return follow(command, resolve(directory))
  } catch (error) {
    return { files: [], unknown: [`The command could not be analysed: ${(error as Error).message}.`] }
  }
}

function follow(command: string, shown: string): ShellEffects {
  const disk = new Disk()
  const { path: real, entry } = disk.find(shown, shown, true)
  const directory = entry.type === "folder" ? { shown, path: real, entry } : undefined
  try {
    source({ disk, directory, streams: new Map([0, 1, 2].map((fd) => [fd, TERMINAL])), source }, command)
  } catch (error) {
    if (!(error instanceof TooMuch)) throw error
    disk.doubts.sentences.add(error.message)
    disk.doubts.lost ??= error.message
  }

  // The caller knows the project by the name it gave, even if that leads through a symbolic link.
  const rename = (path: string) => (path.startsWith(real + sep) ? join(shown, relative(real, path)) : path)
  const files = netEffects(disk).map((file) => ({
    ...file,
    path: rename(file.path),
    ...(file.from && { from: rename(file.from) }),
  }))
  return { files, unknown: [...disk.doubts.sentences] }
}
