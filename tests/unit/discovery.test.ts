import { chmodSync, chownSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest"
import { announcementFolder, discover } from "../../src/discovery.ts"
import { Sandbox } from "../../src/drive/index.ts"
import { startNeovim } from "../support/neovim.ts"

describe("discovery", () => {
  const state = {}
  const folder = (name) => {
    mkdirSync(state.sandbox.path(name), { recursive: true })
    return state.sandbox.path(name)
  }
  const found = (name) => discover(folder(name))?.socket.split("/").at(-1)

  function announce(name, directory, fields = {}) {
    const socket = join(state.sandbox.root, name)
    writeFileSync(socket, "")
    const announcement = { pid: process.pid, socket, directories: [folder(directory)], focused: 1, ...fields }
    writeFileSync(join(announcementFolder(), `${name}.json`), JSON.stringify(announcement))
    return socket
  }

  beforeEach(() => {
    state.sandbox = new Sandbox()
    vi.stubEnv("HOME", state.sandbox.home)
    vi.stubEnv("NVIM", undefined)
    vi.stubEnv("STET_NVIM", undefined)
    mkdirSync(announcementFolder(), { recursive: true, mode: 0o700 })
  })
  afterEach(() => {
    vi.unstubAllEnvs()
    state.sandbox.remove()
  })

  it("prefers the project, then a subfolder, then the closest enclosing folder", () => {
    announce("far", ".")
    expect(found("repo/app")).toBe("far")
    announce("near", "repo")
    expect(found("repo/app")).toBe("near")
    announce("inside", "repo/app/src/deep")
    expect(found("repo/app")).toBe("inside")
    announce("exact", "repo/app")
    expect(found("repo/app")).toBe("exact")
  })

  it("compares real paths, by whole segments", () => {
    announce("app", "app")
    symlinkSync(folder("app"), state.sandbox.path("link"))
    expect([found("app2"), found("link"), found("app/..hidden")]).toEqual([undefined, "app", "app"])
  })

  it("takes neither the home folder nor the root for a project", () => {
    announce("at-home", state.sandbox.home)
    announce("root", "/")
    expect([found(join(state.sandbox.home, "app")), found(state.sandbox.home)]).toEqual([undefined, "at-home"])
  })

  it("breaks ties by $NVIM and then by focus, and never follows $NVIM elsewhere", () => {
    const older = announce("older", "app", { focused: 1 })
    announce("newer", "app", { focused: 2 })
    vi.stubEnv("NVIM", announce("elsewhere", "other"))
    expect(found("app")).toBe("newer")
    vi.stubEnv("NVIM", older)
    expect(found("app")).toBe("older")
  })

  it("obeys STET_NVIM", () => {
    announce("app", "app")
    vi.stubEnv("STET_NVIM", announce("named", "other"))
    expect(found("app")).toBe("named")
  })

  it("skips garbage, and clears away the dead", () => {
    for (const [i, garbage] of ["", "{", "null", "[]", `{"pid":${process.pid}}`].entries()) {
      writeFileSync(join(announcementFolder(), `${i}.json`), garbage)
    }
    announce("dead", "app", { pid: 2 ** 22 + 1 })
    expect(found("app")).toBeUndefined()
    expect(existsSync(join(announcementFolder(), "dead.json"))).toBe(false)
  })

  it("refuses a folder that others can reach", () => {
    announce("app", "app")
    chmodSync(announcementFolder(), 0o770)
    expect(found("app")).toBeUndefined()
  })

  it.runIf(process.getuid() === 0)("refuses a socket or a folder of another user's", () => {
    const socket = announce("app", "app")
    chownSync(socket, 1234, 1234)
    expect(found("app")).toBeUndefined()
    chownSync(socket, 0, 0)
    expect(found("app")).toBe("app")
    chownSync(announcementFolder(), 1234, 1234)
    expect(found("app")).toBeUndefined()
  })

  it("finds a real Neovim in each of its working directories, until it quits", async () => {
    const nvim = await startNeovim(state.sandbox, { cwd: folder("app") })
    await expect.poll(() => discover(folder("app"))?.socket).toBe(nvim.socket)
    await nvim.command(`tabnew | tcd ${folder("other")}`)
    expect([discover(folder("app"))?.socket, discover(folder("other"))?.socket]).toEqual([nvim.socket, nvim.socket])
    await nvim.command("tabclose")
    expect(found("other")).toBeUndefined()
    await nvim.kill("SIGTERM")
    expect(existsSync(join(announcementFolder(), `${nvim.pid}.json`))).toBe(false)
  })
})
