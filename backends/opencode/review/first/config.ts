// 1.x can't raise a single call to a question, so stet adds an "ask" rule to each agent, beneath the user's own.
import { decidingRule, matches, type Rule } from "../../../../src/rules.ts"

/** Matches every path, and tells stet's rule from any that a user would write. */
const EVERY_PATH = "*?*"

type Permission = Record<string, string | Record<string, string>>
export interface FirstConfig {
  permission?: Permission
  agent?: Record<string, { permission?: Permission } | undefined>
}

/** Built in with rules of their own for edits, which any rule from the config would override. */
const RESTRICTED = ["plan", "explore", "title", "summary", "compaction"]

/** An agent's rules override the global ones, so those that bear on edits are repeated after stet's. */
export function raiseInConfig(config: FirstConfig): void {
  config.agent ??= {}
  for (const name of new Set(["build", "general", ...Object.keys(config.agent)])) {
    const agent = config.agent[name] ?? {}
    const theirs = [config.permission, agent.permission]
      .flatMap((permission) => Object.entries(permission ?? {}))
      .filter(([action]) => matches(action, "edit"))
      .flatMap(([, rules]) => Object.entries(typeof rules === "string" ? { "*": rules } : rules))
    // A catch-all leaves no default to raise. An object would sort a numeric pattern first, and so loosen it.
    if (RESTRICTED.includes(name) || theirs.some(([pattern]) => /^(\*+|\d+)$/.test(pattern))) continue
    const lastOfEach = theirs.filter(([pattern], i) => theirs.findLastIndex(([other]) => other === pattern) === i)
    const { edit: _, ...others } = agent.permission ?? {}
    config.agent[name] = {
      ...agent,
      permission: { ...others, edit: { [EVERY_PATH]: "ask", ...Object.fromEntries(lastOfEach) } },
    }
  }
}

/** Whether only stet's rule made this request ask. */
export function isRaised(rules: Rule[], resources: string[]): boolean {
  return resources.every((resource) => {
    const rule = decidingRule(rules, "edit", resource)
    return rule?.effect === "allow" || (rule?.effect === "ask" && rule.resource === EVERY_PATH)
  })
}
