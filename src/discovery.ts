// Finds the Neovim that has a project open. lua/stet/announce.lua writes what is read here.
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, rmSync, type Stats, statSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, isAbsolute, join, relative, sep } from "node:path"
import { log } from "./log.ts"

export interface Announcement {
  socket: string
  /** The announcement's own file. */
  file?: string
  log?: string
}

interface Candidate extends Announcement {
  pid: number
  /** Real paths. */
  directories: string[]
  /** When it last had the focus; 0 for a Neovim that never had a UI. */
  focused: number
}

/** Depends on the home folder alone, as the agent and Neovim may disagree on every other variable. */
export function announcementFolder(): string {
  return join(homedir(), ".local", "state", "stet", "neovims")
}

/** Windows has no user ids; there the profile folder's access list protects the announcements. */
const uid = process.getuid?.()
const isOurs = (stats: Stats) => uid === undefined || stats.uid === uid
const isPrivate = (stats: Stats) => isOurs(stats) && (uid === undefined || (stats.mode & 0o077) === 0)

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM"
  }
}

/** How many folders `inner` lies below `outer`. A home or root folder is no project, so it encloses only itself. */
function depthBelow(outer: string, inner: string): number {
  const path = relative(outer, inner)
  if (path === "") return 0
  const segments = path.split(sep)
  if (segments[0] === ".." || isAbsolute(path)) return Infinity
  return outer === dirname(outer) || outer === realpathSync(homedir()) ? Infinity : segments.length
}

/** The project itself comes first, then its subfolders, then the folders that enclose it, closest first. */
function distance(project: string, directory: string): number {
  const below = depthBelow(project, directory)
  return below < Infinity ? Math.min(below, 0.5) : depthBelow(directory, project)
}

function read(file: string, project: string): { candidate: Candidate; distance: number }[] {
  try {
    if (!lstatSync(file).isFile()) return []
    const candidate: Candidate = { ...JSON.parse(readFileSync(file, "utf8")), file }
    if (!isRunning(candidate.pid)) {
      forget(candidate)
      return []
    }
    const closest = Math.min(...candidate.directories.map((directory) => distance(project, directory)))
    if (closest === Infinity) return []
    if (uid !== undefined && !isOurs(statSync(candidate.socket))) throw new Error("its socket belongs to another user")
    return [{ candidate, distance: closest }]
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") log(`ignoring ${file}`, error)
    return []
  }
}

/** Removes the announcement of a Neovim that died without doing so. */
export function forget({ file }: Announcement): void {
  if (file) rmSync(file, { force: true })
}

export function discover(directory: string): Announcement | undefined {
  const named = process.env.STET_NVIM
  if (named) return uid === undefined || (existsSync(named) && isOurs(statSync(named))) ? { socket: named } : undefined
  const folder = announcementFolder()
  const stats = statSync(folder, { throwIfNoEntry: false })
  if (!stats || !existsSync(directory)) return undefined
  if (!isPrivate(stats)) {
    log(`ignoring ${folder}`, "it must belong to this user and be closed to others")
    return undefined
  }
  const project = realpathSync(directory)
  const isParent = ({ socket }: Announcement) => Number(socket === process.env.NVIM)
  return readdirSync(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => read(join(folder, name), project))
    .sort(
      (a, b) =>
        a.distance - b.distance ||
        isParent(b.candidate) - isParent(a.candidate) ||
        b.candidate.focused - a.candidate.focused,
    )[0]?.candidate
}
