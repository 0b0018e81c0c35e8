#!/usr/bin/env node
// CommonJS, as Node starts that sooner. Runs the build in dist/, which it first brings up to date.
const { existsSync, readFileSync, statSync } = require("node:fs")
const { join } = require("node:path")

const ROOT = join(__dirname, "..")
const HOOKS = join(ROOT, "dist", "hooks")
const BUILDER = join(ROOT, "scripts", "build-hooks.cjs")
const USAGE = "Usage: stet hook <agent> <event>, with the agent's payload on stdin\n       stet build"

function isFresh() {
  try {
    return JSON.parse(readFileSync(join(HOOKS, "sources.json"), "utf8")).every(([path, size, time]) => {
      const stats = statSync(`${ROOT}/${path}`)
      return stats.size === size && stats.mtimeMs === time
    })
  } catch {
    return false
  }
}

function fail(message) {
  console.error(`stet: ${message}`)
  process.exitCode = 1
}

async function main([command, agent = "", event]) {
  const isHook = command === "hook" && event && /^\w+$/.test(agent)
  if (!isHook && command !== "build") return fail(USAGE)
  let fault
  // A published package comes built, and without the means to build.
  if (!(isHook && isFresh()) && existsSync(BUILDER)) {
    await require(BUILDER)().catch((error) => {
      fault = `stet could not be built (${error.message}); run :Stet install ${agent}`.trim()
    })
  }
  // An outdated build can still tell whether there is a Neovim, and so whether the fault matters.
  const entry = join(HOOKS, `${agent}.cjs`)
  if (isHook && existsSync(entry)) await require(entry).hook(event, fault)
  else if (isHook || fault) fail(fault ?? `no such agent: ${agent}`)
}

main(process.argv.slice(2))
