import { EventEmitter } from "node:events"
import { mkdirSync, readFileSync, rmSync } from "node:fs"
import { expect, it, onTestFinished } from "vitest"
import { Sandbox } from "../../src/drive/index.ts"
import { Reviews } from "../../src/review/reviews.ts"

it.each([
  ["one by one", ["a", "b"]],
  ["together", [undefined]],
])("puts a save back although another can't be, %s", (_, steps) => {
  const sandbox = new Sandbox({ a: "old", b: "old" })
  onTestFinished(() => sandbox.remove())
  const editor = Object.assign(new EventEmitter(), { find: () => false, identity: { directory: sandbox.project } })
  const reviews = new Reviews(editor, {})
  const paths = { a: sandbox.path("a"), b: sandbox.path("b") }
  const call = reviews.start({ id: "call", session: "session", tool: "patch", args: {}, targets: () => ({ paths }) })
  const question = reviews.ask(call, { kind: "edit", request: {} })
  sandbox.write({ a: "saved", b: "saved" })
  reviews.replied(question, true)

  sandbox.write({ b: "stale" })
  rmSync(paths.a)
  mkdirSync(paths.a)
  for (const name of steps) reviews.restore(call, paths[name])
  expect(readFileSync(paths.b, "utf8")).toBe("saved")
  expect(question.failure).toContain(`Could not write ${paths.a}`)
})
