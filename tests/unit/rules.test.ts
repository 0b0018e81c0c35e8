import fc from "fast-check"
import { expect, it } from "vitest"
import { raiseInConfig, withoutStet } from "../../backends/opencode/review/first/config.ts"
import { decidingRule } from "../../src/rules.ts"

const effect = fc.constantFrom("allow", "ask", "deny")
const patterns = fc.dictionary(fc.constantFrom("*", "*.md", "src/*", "src/a.md", "404", "a?"), effect)
const permission = fc.dictionary(fc.constantFrom("edit", "*", "ed*", "bash"), fc.oneof(effect, patterns))

/** The rule list that OpenCode 1.x builds for the build agent. */
function rulesOf(config) {
  const written = [config.permission, config.agent.build.permission].flatMap(Object.entries)
  return [["*", "allow"], ...written].flatMap(([action, rules]) =>
    Object.entries(typeof rules === "string" ? { "*": rules } : rules).map(([resource, effect]) => ({
      action,
      resource,
      effect,
    })),
  )
}

it("raising on 1.x only adds questions, and can tell what the user's rules would have done", () => {
  const path = fc.constantFrom("a.md", "src/a.md", "src/b", "404", "ab", "other")
  const property = fc.property(
    permission,
    permission,
    fc.constantFrom("edit", "bash"),
    path,
    (global, own, action, path) => {
      const config = { permission: global, agent: { build: { permission: own } } }
      const stock = rulesOf(config)
      raiseInConfig(config)
      const before = decidingRule(stock, action, path)
      const after = decidingRule(rulesOf(config), action, path).effect
      if (action === "edit")
        expect(withoutStet(rulesOf(config), [path])).toBe(before === stock[0] ? "default" : before.effect)
      if (action === "edit" && before === stock[0]) expect(after).toBe("ask")
      else expect(action === "edit" ? [before.effect, "ask"] : [before.effect]).toContain(after)
      if (before.effect === "deny" && path !== "404") expect(after).toBe("deny")
    },
  )
  fc.assert(property, { seed: 1, numRuns: 3000 })
})
