import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { afterAll, expect, test } from "vitest"
import { Sandbox } from "../../src/drive/sandbox.ts"
import { readable } from "../../src/tools/readable.ts"

const sandbox = new Sandbox({
  "a.txt": "",
  ".env": "",
  "secret/key": "",
  "..dots": "",
  "../project2/b": "",
  "../out/x": "",
})
const links = {
  toEnv: ".env",
  "link.env": "a.txt",
  toOut: "../out",
  toSecret: "secret",
  toA: "a.txt",
  loop: "loop",
  dangling: "../out/new",
}
for (const [name, target] of Object.entries(links)) symlinkSync(target, sandbox.path(name))
const alias = join(sandbox.root, "alias")
symlinkSync(sandbox.project, alias)
afterAll(() => sandbox.remove())

const rules = [
  { action: "*", resource: "*", effect: "allow" },
  { action: "read", resource: "*.env", effect: "ask" },
  { action: "read", resource: "secret/*", effect: "deny" },
]
const ALLOWED = ["a.txt", "toA", "..dots", "unsaved/new.txt"]
const REFUSED = [
  ".env",
  "secret/key",
  "secret/new",
  "toEnv",
  "link.env",
  "toOut/x",
  "toOut/new",
  "toOut/../a.txt",
].concat("toSecret/key", "loop", "dangling", "../project2/b", "a.txt\0")

test.each([
  ["their real paths", sandbox.project, sandbox.project],
  ["a link to the project, in the agent", alias, sandbox.project],
  ["a link to the project, in both", alias, alias],
])("only allowed files inside the project are readable, by %s", (_, project, folder) => {
  const paths = (names) => names.map((name) => `${folder}/${name}`)
  const asked = [...paths(ALLOWED), ...paths(REFUSED), `${folder}2/b`, "a.txt", "oil:///a.txt"]
  expect(readable({ rules, project, base: project }, asked)).toEqual(paths(ALLOWED))
})

test("patterns start from the base, and a file that no rule covers would be asked about", () => {
  const only = [{ action: "read", resource: "project/secret/*", effect: "allow" }]
  const paths = [sandbox.path("a.txt"), sandbox.path("secret/key")]
  expect(readable({ rules: only, project: sandbox.project, base: sandbox.root }, paths)).toEqual([paths[1]])
})
