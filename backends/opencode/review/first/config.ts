// 1.x can't raise a single call to a question, so stet adds "ask" rules to each agent, and answers those that it
// turns out not to want as the user's own rules would have.
import { decidingRule, matches, type Rule } from "../../../../src/rules.ts"

/** Matches the action "edit", and tells stet's rules from any that a user would write. */
const OURS = "edi?"

type Permission = Record<string, string | Record<string, string>>
export interface FirstConfig {
  permission?: Permission
  agent?: Record<string, { permission?: Permission } | undefined>
}

/** Built in with rules of their own for edits, which any rule from the config would override. */
const RESTRICTED = ["plan", "explore", "title", "summary", "compaction"]

/** Stet's rules go beneath an agent's own, but they override the global ones, so those are repeated. */
export function raiseInConfig(config: FirstConfig): void {
  const global = Object.entries(config.permission ?? {})
    .filter(([action]) => matches(action, "edit"))
    .flatMap(([, rules]) => Object.entries(typeof rules === "string" ? { "*": rules } : rules))
  // A catch-all leaves no default to raise.
  if (global.some(([pattern]) => /^\*+$/.test(pattern))) return
  const repeated = global
    .filter(([pattern], i) => global.findLastIndex(([other]) => other === pattern) === i)
    // Never "allow": a plugin that runs later may still add a global "deny".
    .map(([pattern, effect]) => [pattern, effect === "deny" ? effect : "ask"])
  const ours = { "*": "ask", ...Object.fromEntries(repeated) }
  config.agent ??= {}
  for (const name of new Set(["build", "general", ...Object.keys(config.agent)])) {
    const agent = config.agent[name]
    if (!RESTRICTED.includes(name))
      config.agent[name] = { ...agent, permission: { [OURS]: ours, ...agent?.permission } }
  }
}

/** What OpenCode would do with an edit if stet's rules were not there. "default" is its built-in "allow". */
export function withoutStet(rules: Rule[], resources: string[]): Rule["effect"] | "default" {
  const theirs = rules.filter(({ action }) => action !== OURS)
  const effects = resources.map((resource) => {
    const rule = decidingRule(theirs, "edit", resource)
    return rule?.effect === "allow" && rule === theirs[0] ? "default" : (rule?.effect ?? "ask")
  })
  return (["deny", "ask", "default"] as const).find((effect) => effects.includes(effect)) ?? "allow"
}
