import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

/** This package's folder, from the source or from a build of it. */
export function packageRoot(folder = dirname(fileURLToPath(import.meta.url))): string {
  return existsSync(join(folder, "package.json")) || folder === dirname(folder) ? folder : packageRoot(dirname(folder))
}
