// Which files a tool may reveal: those inside the project that the agent's own read tool would show unasked.
import { lstatSync, realpathSync } from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import { decidingRule } from "../rules.ts"
import type { ReadRules } from "./host.ts"

/** Also for a file that is not saved yet. Throws at a link that dangles or loops. */
function realPath(path: string): string {
  const exists = lstatSync(path, { throwIfNoEntry: false }) || path === dirname(path)
  return exists ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path))
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== ".." && !isAbsolute(way)
}

export function readable({ rules, project, base }: ReadRules, paths: string[]): string[] {
  const realProject = realPath(project)
  const isAllowed = (path: string) => decidingRule(rules, "read", relative(base, path))?.effect === "allow"
  return paths.filter((path) => {
    try {
      // ".." after a link leads elsewhere on disk than it does on paper.
      if (!isAbsolute(path) || path.split(/[/\\]/).includes("..")) return false
      const real = realPath(resolve(path))
      if (!isInside(realProject, real)) return false
      // Both the name that was given and the file behind it must be allowed.
      const folder = [project, realProject].find((folder) => isInside(folder, path))
      const given = folder && join(project, relative(folder, path))
      return isAllowed(join(project, relative(realProject, real))) && (!given || isAllowed(given))
    } catch {
      return false
    }
  })
}
