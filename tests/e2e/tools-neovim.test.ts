import { readFileSync, symlinkSync } from "node:fs"
import { afterAll, beforeAll, describe, expect, test } from "vitest"
import { opencode as binary, NEOVIM_VERSIONS, OPENCODE_VERSIONS, ROOT } from "../../scripts/programs.ts"
import { launch, type OpenCode } from "../../src/drive/index.ts"
import { startNeovim } from "../support/neovim.ts"

const TOOLS = `
  _G.calls, _G.cancelled = {}, {}
  return {
    {
      name = "wait", description = "Waits for the test.",
      input_schema = { type = "object", properties = {}, required = {} },
      run = function(call)
        table.insert(calls, call)
        call:on_cancel(function(reason) table.insert(cancelled, reason) end)
        call:progress({ message = "thinking" })
      end,
    },
    { name = "boom", description = "Throws.", run = function() error("it broke", 0) end },
    {
      name = "echo", description = "Repeats its input.",
      run = function(call) call:finish(call.input.raw and { text = "\\255\\"" } or { structured = call.input }) end,
    },
  }`

/** Attaches the tools that `source` returns, and gives OpenCode's answer. */
async function attach(neovim, source = TOOLS) {
  await neovim.lua(
    `_G.answer = nil
    vim.api.nvim_create_autocmd("User", {
      group = vim.api.nvim_create_augroup("test", {}),
      pattern = "StetTools",
      callback = function(event) _G.answer = event.data end,
    })
    require("stet.tools").attach({ tools = loadstring(...)() })`,
    source,
  )
  await expect.poll(() => neovim.lua("return answer")).toBeTruthy()
  return neovim.lua("return answer")
}

const FILES = {
  "main.txt": "é greet\n",
  "lib.txt": "define greet\n",
  ".env": "greet SECRET\n",
  "global/a.txt": "greet SECRET\n",
  "agent/a.txt": "greet AGENT\n",
  "session/a.txt": "greet SESSION\n",
  "../outside.txt": "greet SECRET\n",
}

describe.each(OPENCODE_VERSIONS)("tools from Neovim on OpenCode %s", (version) => {
  const isFirst = version.startsWith("1.")
  const neovimVersion = NEOVIM_VERSIONS[isFirst ? 0 : 2]
  const rule = (folder, effect) => ({ action: "read", resource: `*${folder}/*`, effect })
  let opencode: OpenCode
  let neovim: Awaited<ReturnType<typeof startNeovim>>
  const start = () => startNeovim(opencode.sandbox, { version: neovimVersion })
  const call = (name, input) => opencode.calls.attached(name, input)
  const run = async (...steps) => (await opencode.prompt(steps)).done
  const status = () => neovim.lua(`return require("stet.tools").status()`)

  const newestLink = () => neovim.lua(`return vim.iter(require("stet.rpc").links()):last()`)

  async function offered() {
    const turn = await opencode.prompt([])
    await turn.done
    return turn.script.requests[0].tools.map((tool) => tool.function.name.replace("stet_", ""))
  }

  beforeAll(async () => {
    const config = isFirst
      ? {
          permission: { read: { "*global/*": "deny" } },
          agent: { plan: { permission: { read: { "*agent/*": "ask" } } } },
        }
      : { permissions: [rule("global", "deny")], agents: { plan: { permissions: [rule("agent", "ask")] } } }
    opencode = await launch({ binary: await binary(version), files: FILES, config })
    symlinkSync("../outside.txt", opencode.sandbox.path("out-link.txt"))
    symlinkSync(".env", opencode.sandbox.path("env-link.txt"))
    neovim = await start()
  })
  afterAll(async () => {
    await neovim?.kill()
    await opencode?.close()
  })

  test("a Neovim that attached nothing offers nothing, and loads nothing", async () => {
    await expect.poll(() => neovim.lua(`return #require("stet.rpc").links()`)).toBe(1)
    expect((await offered()).join()).not.toContain("editor_")
    expect(await neovim.lua(`return package.loaded["stet.tools.link"] ~= nil`)).toBe(false)
  })

  test("a tool's error fails that call and nothing else, and odd data crosses whole", async () => {
    expect((await attach(neovim)).tools).toEqual(["boom", "echo", "wait"])
    const deep = JSON.parse(`${'{"a":'.repeat(120)}"\\u0000é😀"${"}".repeat(120)}`)
    const input = { deep, list: [], object: {}, number: 1234567.125 }
    const [failed, echoed, raw] = await run([call("boom"), call("echo", input), call("echo", { raw: true })])
    expect(failed).toContain("it broke")
    expect(JSON.parse(echoed)).toEqual(input)
    expect(raw).toBe('\ufffd"')
  })

  test("a refused set is reported, and leaves the last in force", async () => {
    await attach(neovim)
    await opencode.tools.attach({ tools: [{ name: "theirs", description: "From a script." }] })
    const both = `return vim.tbl_map(function(name) return { name = name, description = "x", run = error } end, { "echo", "theirs" })`
    expect(await attach(neovim, both)).toMatchObject({
      tools: ["boom", "echo", "wait"],
      error: expect.stringContaining("another producer"),
    })
    expect(await neovim.notifications()).toContain("OpenCode refused the tools")
    expect(await run(call("echo", { a: 1 }))).toEqual(['{"a":1}'])
    await opencode.tools.settle()
  })

  test("a running call shows in the status until it is interrupted", async () => {
    await attach(neovim)
    const turn = await opencode.prompt([call("wait")])
    await expect.poll(status).toBe("wait: thinking")
    expect(await neovim.lua("return { calls[1].id, calls[1].session }")).toEqual([
      turn.script.callIDs[0],
      turn.session.id,
    ])
    await turn.session.interrupt()
    await expect.poll(() => neovim.lua("return cancelled")).toEqual(["The call was interrupted."])
    expect(await status()).toBe("")
  })

  test("a call that is finished while the link is cut ends once, and is not run again", async () => {
    await attach(neovim)
    const turn = await opencode.prompt([[call("wait"), call("wait")]])
    await expect.poll(() => neovim.lua("return #calls")).toBe(2)
    const { channel } = await newestLink()
    await neovim.lua(`vim.fn.chanclose(...); calls[1]:finish({ text = "during" })`, channel)
    await expect.poll(async () => (await newestLink())?.channel).toBeGreaterThan(channel)
    await neovim.lua(`calls[2]:finish({ text = "after" })`)
    expect((await turn.done).toSorted()).toEqual(["after", "during"])
    expect(await neovim.lua("return { #calls, #cancelled }")).toEqual([2, 0])
  })

  test("the editor's tools keep to the project, and to the default, global, agent and session rules", async () => {
    const paths = [...Object.keys(FILES), "out-link.txt", "env-link.txt"].map((name) => opencode.sandbox.path(name))
    await neovim.lua(readFileSync(`${ROOT}/tests/fixtures/tools/language-server.lua`, "utf8"), paths)
    await neovim.lua(
      `for _, path in ipairs(...) do
        local buffer = vim.fn.bufadd(path)
        vim.fn.bufload(buffer)
        local message = vim.api.nvim_buf_get_lines(buffer, 0, 1, true)[1]
        vim.diagnostic.set(vim.api.nvim_create_namespace("test"), buffer, { { lnum = 0, col = 0, message = message } })
      end`,
      paths.slice(2),
    )
    await attach(neovim, `return require("stet.tools").editor()`)
    const at = (path) => ({ path, line: 1, symbol: "greet" })
    const [definition, references, diagnostics] = await run(
      call("editor_definition", at("main.txt")),
      call("editor_references", at("main.txt")),
      call("editor_diagnostics"),
    )
    expect(definition).toBe("lib.txt:1:8: define greet")
    const files = (text) => text.split("\n").map((line) => line.split(":")[0])
    expect(files(references)).toEqual(["agent/a.txt", "lib.txt", "main.txt", "session/a.txt"])
    expect(diagnostics).toBe("agent/a.txt:1:1: error: greet AGENT\nsession/a.txt:1:1: error: greet SESSION")

    const refused = [".env", "global/a.txt", "../outside.txt", "../none.txt", "out-link.txt", "env-link.txt"]
    const results = await run(
      refused.flatMap((path) => [call("editor_references", at(path)), call("editor_diagnostics", { path })]),
    )
    expect(results).toEqual(Array(12).fill(expect.stringContaining("do not let you read it")))

    const session = await opencode.session({ agent: "plan" })
    if (isFirst)
      await opencode.api("PATCH", `/session/${session.id}`, {
        permission: [{ permission: "read", pattern: "*session/*", action: "deny" }],
      })
    else await opencode.api("PATCH", `/api/session/${session.id}`, { permissions: [rule("session", "deny")] })
    const [narrowed] = await session.prompt([call("editor_references", at("main.txt"))]).done
    expect(files(narrowed)).toEqual(["lib.txt", "main.txt"])

    for (const [file, expected] of [
      ["lib.txt", "lib.txt:1-1 (selected)\ndefine"],
      [".env", "Nothing is selected in a file that you may read."],
    ]) {
      await neovim.client.input(`<Esc>:edit ${file}<CR>0ve`)
      await expect.poll(() => neovim.lua(`return vim.fn.mode() .. vim.fn.expand("%:t")`)).toBe(`v${file}`)
      expect(await run(call("editor_selection"))).toEqual([expected])
    }
    await neovim.client.input("<Esc>")
  })

  test("reviews work beside tools, and after the tools have failed for good", async () => {
    await attach(neovim)
    const review = async (name) => {
      const turn = await opencode.prompt([opencode.calls.write(name, "proposed\n")])
      await neovim.proposals()
      await neovim.accept({ contents: { [opencode.sandbox.path(name)]: "mine\n" } })
      await turn.done
      return readFileSync(opencode.sandbox.path(name), "utf8")
    }
    expect(await review("beside.md")).toBe("mine\n")
    await neovim.lua(`require("stet.rpc").send(...)`, await newestLink(), { type: "tools", data: btoa("{}") })
    await expect.poll(neovim.notifications).toContain("tools are off for this OpenCode: Malformed message")
    await expect.poll(offered).not.toContain("echo")
    expect(await review("after.md")).toBe("mine\n")
  })

  test("a relaunched OpenCode gets the set again", async () => {
    await opencode.stop()
    await neovim.lua("answer = nil")
    await opencode.start()
    await expect.poll(() => neovim.lua("return answer")).toBeTruthy()
    expect(await run(call("echo", { a: 1 }))).toEqual(['{"a":1}'])
  })

  test("a new Neovim takes over from a killed one at once, and one that quits fails its calls", async () => {
    await attach(neovim)
    await neovim.kill()
    neovim = await start()
    expect((await attach(neovim)).error).toBeUndefined()
    const turn = await opencode.prompt([call("wait")])
    await expect.poll(status).toBe("wait: thinking")
    await neovim.client.input(":qall!<CR>")
    expect(await turn.done).toEqual([expect.stringContaining("The program that serves wait has quit")])
    await expect.poll(offered).not.toContain("wait")
  })
})
