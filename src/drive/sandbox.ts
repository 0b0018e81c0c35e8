// A scratch home and project, and an environment that leaks nothing of the caller's.
import { randomUUID } from "node:crypto"
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join, resolve } from "node:path"

export type Files = Record<string, string | Uint8Array>

export class Sandbox {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "stet-")))
  readonly home = join(this.root, "home")
  readonly project = join(this.root, "project")
  readonly env: Record<string, string> = {
    HOME: this.home,
    USERPROFILE: this.home,
    PATH: process.env.PATH ?? "",
    LANG: "C.UTF-8",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  }

  constructor(files: Files = {}) {
    const config = join(this.home, ".config", "opencode")
    mkdirSync(join(config, "node_modules"), { recursive: true })
    mkdirSync(this.project)
    // 1.x downloads this package at start-up unless its config folder claims to have it.
    const manifest = { dependencies: { "@opencode-ai/plugin": "*" } }
    this.write({
      [join(config, "package.json")]: JSON.stringify(manifest),
      [join(config, "package-lock.json")]: JSON.stringify({ packages: { "": manifest } }),
      ...files,
    })
  }

  /** Resolves a path against the project. */
  path(name: string): string {
    return resolve(this.project, name)
  }

  /** A new address for a local socket. The sandbox's root is closed to other users. */
  socket(name: string): string {
    const path = join(this.root, `${name}-${randomUUID().slice(0, 8)}`)
    return process.platform === "win32" ? join("\\\\?\\pipe", path) : path
  }

  write(files: Files): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true })
      writeFileSync(this.path(name), content)
    }
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 })
  }
}
