// The package's `prepare` step. A production install has no TypeScript, and gets the hooks alone.
const { execFileSync } = require("node:child_process")
const { existsSync } = require("node:fs")
const { join } = require("node:path")

const ROOT = join(__dirname, "..")
const TSC = join(ROOT, "node_modules", "typescript", "bin", "tsc")

if (existsSync(TSC)) execFileSync(process.execPath, [TSC, "-p", "tsconfig.build.json"], { cwd: ROOT, stdio: "inherit" })
require("./build-hooks.cjs")()
