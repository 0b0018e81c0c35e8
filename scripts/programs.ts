// The real programs that tests, benchmarks and the demo run. Each is fetched once into .cache/.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { execa, execaSync } from "execa"

export const ROOT = fileURLToPath(new URL("..", import.meta.url))

const runs = (program: string) => !execaSync(program, ["--version"], { reject: false }).failed

/** Used in place of conda-forge's builds: the Neovim in `NVIM_BIN` or, without micromamba, the one on PATH. */
const OWN_NEOVIM = process.env.NVIM_BIN ?? (!runs("micromamba") && runs("nvim") ? "nvim" : undefined)

export const NEOVIM_VERSIONS = OWN_NEOVIM ? [OWN_NEOVIM] : ["0.10.4", "0.11.7", "0.12.2"]
export const OPENCODE_VERSIONS = ["1.19.5", "2.2.5"] as const

const CACHE = join(ROOT, ".cache")

/** Fills a cache folder unless it exists. Parallel test files may race: the first to finish wins. */
async function cached(name: string, cure: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = join(CACHE, name)
  if (existsSync(folder)) return folder
  mkdirSync(CACHE, { recursive: true })
  const draft = mkdtempSync(`${folder}-`)
  try {
    await fill(draft)
    if (!existsSync(folder)) renameSync(draft, folder)
    return folder
  } catch (cause) {
    throw new Error(`Could not fetch ${name}. ${cure}`, { cause })
  } finally {
    rmSync(draft, { recursive: true, force: true })
  }
}

/** Installs an npm package and returns its folder. */
export async function npmPackage(name: string, version: string): Promise<string> {
  const prefix = await cached(`${name.replace("/", "+")}@${version}`, "Check that npm works.", (folder) =>
    execa("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", `${name}@${version}`]),
  )
  return join(prefix, "node_modules", name)
}

/** Installs a program from conda-forge and returns its environment's folder. */
export async function condaPackage(name: string, version: string, cure: string): Promise<string> {
  const folder = await cached(`${name}@${version}`, `Install micromamba, or ${cure}.`, (draft) =>
    execa("micromamba", ["create", "-qy", "-p", join(draft, "env"), "-c", "conda-forge", `${name}=${version}`]),
  )
  return join(folder, "env")
}

export async function opencode(version: string): Promise<string> {
  const prefix = version.startsWith("1.") ? "opencode" : "@opencode/cli"
  return join(await npmPackage(`${prefix}-${process.platform}-${process.arch}`, version), "bin", "opencode")
}

export async function neovim(version = NEOVIM_VERSIONS.at(-1) as string): Promise<string> {
  return OWN_NEOVIM ?? join(await condaPackage("nvim", version, "Neovim 0.10 or newer"), "bin", "nvim")
}

const BUSTED = [
  "busted",
  "cliargs",
  "dkjson",
  "filesystem",
  "luassert",
  "mediator",
  "penlight",
  "say",
  "system",
  "term",
]

/** The search paths that make busted loadable inside Neovim. */
export async function busted(): Promise<Record<string, string>> {
  if (process.env.LUA_PATH) return {}
  const cure =
    "On Debian, run `apt-get update`. Elsewhere: `luarocks --lua-version 5.1 install busted`, then set LUA_PATH and LUA_CPATH."
  const root = await cached("busted", cure, async (cwd) => {
    await execa("apt-get", ["download", ...BUSTED.map((name) => `lua-${name}`)], { cwd })
    for (const deb of readdirSync(cwd)) await execa("dpkg", ["-x", deb, "."], { cwd })
  })
  const share = join(root, "usr/share/lua/5.1")
  const libraries = readdirSync(join(root, "usr/lib")).map((arch) => join(root, "usr/lib", arch, "lua/5.1/?.so"))
  return { LUA_PATH: `${share}/?.lua;${share}/?/init.lua;;`, LUA_CPATH: `${libraries.join(";")};;` }
}
