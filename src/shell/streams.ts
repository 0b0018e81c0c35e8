import { type Content, concat, EMPTY, literal } from "./content.ts"
import type { Disk, Place } from "./disk.ts"
import { Unforeseeable } from "./doubts.ts"
import type { Entry } from "./entries.ts"
import { expand } from "./expand.ts"
import { attempt, locate, type Shell, type Stream, target } from "./shell.ts"
import { cite, type Redirect, UNKNOWN } from "./syntax.ts"

const UNKNOWN_INPUT: Content = { unknown: "It comes from input that is known only when the command runs." }

/** The agent's own input and output. */
export const TERMINAL: Stream = { read: () => UNKNOWN_INPUT, write() {} }
const NULL: Stream = { read: () => EMPTY, write() {} }

export const stream = (shell: Shell, fd: number): Stream => shell.streams.get(fd) ?? TERMINAL

/** What the current step prints, where only running it would tell. */
export const unknownOutput = (disk: Disk): Content => ({
  unknown: `What ${cite(disk.doubts.step.text)} writes is known only when it runs.`,
})

export function pipe(disk: Disk, content: Content = EMPTY): Stream {
  return {
    read() {
      const all = content
      content = UNKNOWN_INPUT
      return all
    },
    write(more) {
      const { sure, step } = disk.doubts
      content = concat(
        content,
        "unknown" in more || (sure && step.condition === PIPED && !step.refusable) ? more : unknownOutput(disk),
      )
    },
  }
}

/** A later stage that stops reading kills the stages before it. */
export const PIPED = { clause: "feeds a pipe, and may be stopped early" }

/** Gives nothing where the file surely can't be opened. */
export function openInput(shell: Shell, name: string): Stream | undefined {
  if (name === "/dev/null") return NULL
  const { disk } = shell
  const place = locate(shell, name, true)
  if (place?.entry.type === "none" && disk.doubts.sure) return undefined
  let content = place?.entry.type === "file" && disk.doubts.sure ? place.entry.content : UNKNOWN_INPUT
  return {
    read() {
      if (place) disk.reading.add(place.path)
      const all = place && disk.peek(place.path) === place.entry ? content : UNKNOWN_INPUT
      content = UNKNOWN_INPUT
      return all
    },
    write: () => disk.doubts.lose(),
  }
}

/** Changes a file in place, or makes it. Gives nothing where that surely fails. */
export function rewrite(
  disk: Disk,
  { path, entry, unreachable }: Place,
  change: (old: Content) => Content,
): Entry | undefined {
  if (unreachable && disk.doubts.sure) return undefined
  if (entry.type === "none") return disk.place(path, { type: "file", content: change(EMPTY) })
  if (entry.type !== "file") return undefined
  if (entry.readOnly) disk.doubts.lose("writes to a file that is read-only to you")
  if (entry.hardLinked) disk.doubts.lose("writes to a file that has other names as well")
  return disk.put(path, { ...entry, content: change(entry.content) })
}

/** Gives nothing where the file surely can't be opened. */
export function openOutput(shell: Shell, name: string, append: boolean): Stream | undefined {
  if (name === "/dev/null") return NULL
  const standard = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].indexOf(name)
  if (standard > 0 && stream(shell, standard) === TERMINAL) return TERMINAL
  const { disk } = shell
  const place = target(shell, name, true)
  let entry = name.endsWith("/") ? undefined : rewrite(disk, place, (old) => (append ? old : EMPTY))
  if (!entry) return undefined
  return {
    read: () => UNKNOWN_INPUT,
    write(content) {
      if (disk.peek(place.path) !== entry || entry.type !== "file")
        return disk.doubts.lose("changes a file that is open for writing")
      // The file stays in doubt if an earlier write to it was.
      disk.entry(place.path)
      entry = disk.put(place.path, { ...entry, content: concat(entry.content, content) })
    },
  }
}

function open(shell: Shell, redirect: Redirect): Stream | undefined {
  if (redirect.type === "text")
    return pipe(shell.disk, redirect.text === undefined ? unknownOutput(shell.disk) : literal(redirect.text))
  if (redirect.type === "copy") {
    if (!shell.streams.has(redirect.source)) throw new Unforeseeable()
    return stream(shell, redirect.source)
  }
  const { args, unordered } = expand(shell, [redirect.target])
  const name = args.length === 1 && unordered.size === 0 ? (args[0] as string) : UNKNOWN
  if (redirect.type !== "read") return openOutput(shell, name, redirect.type === "append")
  const type = locate(shell, name, true)?.entry.type
  if (name !== "/dev/null" && (!shell.disk.doubts.sure || (type !== "file" && type !== "none"))) {
    shell.disk.doubts.step.condition ??= { clause: "runs only if its input can be opened" }
    stream(shell, 2).write(unknownOutput(shell.disk))
  }
  return openInput(shell, name)
}

/** Opens a command's redirections into `shell.streams`. Gives false if one surely fails, so that it does not run. */
export function redirect(shell: Shell, redirects: Redirect[]): boolean {
  const streams = new Map(shell.streams)
  const opened = new Set<number>()
  shell.streams = streams
  return redirects.every((each) => {
    // zsh writes to both, and Bash to the last.
    if (opened.has(each.fd)) shell.disk.doubts.lose("redirects a stream twice, which shells treat differently")
    opened.add(each.fd)
    const status = attempt(shell, () => {
      const opening = open(shell, each)
      if (opening) streams.set(each.fd, opening)
      return opening !== undefined
    })
    return status !== false
  })
}
