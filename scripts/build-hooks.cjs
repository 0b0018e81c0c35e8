// Bundles the command hooks into dist/hooks. Plain JavaScript that needs no package, as it also runs in a fresh clone.
const { execSync } = require("node:child_process")
const fs = require("node:fs")
const { basename, dirname, join, relative, resolve } = require("node:path")

const ROOT = join(__dirname, "..")
const HOOKS = join(ROOT, "dist", "hooks")
const NEEDED = ["esbuild", "neovim", "unbash"]

const json = (...path) => JSON.parse(fs.readFileSync(join(ROOT, ...path), "utf8"))
const isInstalled = (name) => fs.existsSync(join(ROOT, "node_modules", name, "package.json"))

function fetchPackages() {
  const wanted = json("package.json").dependencies
  const numbers = (version) => version.match(/\d+/g).map(Number)
  const satisfies = (name) => {
    const [have, least] = [json("node_modules", name, "package.json").version, wanted[name]].map(numbers)
    return have[0] === least[0] && (have[1] - least[1] || have[2] - least[2]) >= 0
  }
  if (NEEDED.every((name) => isInstalled(name) && satisfies(name))) return
  // Leaving the development packages out would remove them from a developer's clone.
  const only = isInstalled("typescript") ? "" : "--omit=dev"
  execSync(`npm install ${only} --ignore-scripts --no-save --no-audit --no-fund`, { cwd: ROOT, stdio: "pipe" })
}

/** Gives each `import()` a file of its own, so that a run parses only what it uses. */
function bundler(parts) {
  return {
    name: "stet",
    setup(build) {
      build.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) => {
        if (kind !== "dynamic-import") return undefined
        const source = resolve(resolveDir, path)
        const name = `${basename(dirname(source))}-${basename(source, ".ts")}.cjs`
        parts.set(name, { entryPoints: [source] })
        return { path: `./${name}`, external: true }
      })
      // The transport refers to the client's buffer and window classes, and they to a large logger. The link uses none.
      build.onLoad({ filter: /neovim.lib.api.extTypes\.js$/ }, () => ({
        contents: "export class Buffer {}; export class Window {}; export class Tabpage {}",
      }))
    },
  }
}

const entry = (agent) => `
  import { shim } from "./backends/${agent}/hook.ts"
  import { run } from "./src/hook/main.ts"
  export const hook = (event, fault) => run("${agent}", shim, event, fault)`

/** Other hooks may be running or building meanwhile. */
function replace(name, contents) {
  fs.writeFileSync(join(HOOKS, `${name}.${process.pid}`), contents)
  fs.renameSync(join(HOOKS, `${name}.${process.pid}`), join(HOOKS, name))
}

module.exports = async function buildHooks() {
  fetchPackages()
  const esbuild = require("esbuild")
  const agents = fs
    .readdirSync(join(ROOT, "backends"))
    .filter((name) => fs.existsSync(join(ROOT, "backends", name, "hook.ts")))
  const parts = new Map(
    agents.map((agent) => [`${agent}.cjs`, { stdin: { contents: entry(agent), resolveDir: ROOT } }]),
  )
  const sources = new Set(["backends", "package.json", relative(ROOT, __filename)])
  const built = []
  for (const [name, input] of parts) {
    const { outputFiles, metafile } = await esbuild.build({
      ...input,
      absWorkingDir: ROOT,
      bundle: true,
      platform: "node",
      target: "node20",
      supported: { "dynamic-import": false },
      define: { "import.meta.url": "moduleURL" },
      banner: { js: 'const moduleURL = require("node:url").pathToFileURL(__filename).href' },
      plugins: [bundler(parts)],
      minifyWhitespace: true,
      minifySyntax: true,
      metafile: true,
      write: false,
      logLevel: "silent",
    })
    built.unshift([name, outputFiles[0].contents])
    for (const path of Object.keys(metafile.inputs)) if (/^(src|backends)\//.test(path)) sources.add(path)
  }
  fs.mkdirSync(HOOKS, { recursive: true })
  for (const [name, contents] of built) replace(name, contents)
  const stamps = [...sources].map((path) => {
    const { size, mtimeMs } = fs.statSync(join(ROOT, path))
    return [path, size, mtimeMs]
  })
  replace("sources.json", JSON.stringify(stamps))
}
