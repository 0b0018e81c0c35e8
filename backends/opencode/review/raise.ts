// OpenCode allows edits by default. stet raises that default, and only that, to a question.
import type { Editor } from "../../../src/editor.ts"
import { decidingRule, matches, type Rule } from "../../../src/rules.ts"

/** Whether edits that the rules allow by default wait for a review. "Always" turns that off until Neovim quits. */
export class Raising {
  always = false
  readonly #editor: Editor

  constructor(editor: Editor) {
    this.#editor = editor
    editor.on("unlink", () => {
      this.always = false
    })
  }

  get wanted(): boolean {
    return !this.always && this.#editor.find()
  }
}

/** Matches every path, and tells stet's rule from any that a user would write. */
const EVERY_PATH = "*?*"

type Permission = Record<string, string | Record<string, string>>
export interface FirstConfig {
  permission?: Permission
  agent?: Record<string, { permission?: Permission } | undefined>
}

/** Built in with rules of their own for edits, which any rule from the config would override. */
const RESTRICTED = ["plan", "explore", "title", "summary", "compaction"]

/** 1.x can't raise one call, so each agent gets an "ask" rule, with all the user's rules for edits after it. */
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

/** 1.x: whether only stet's rule made this request ask. */
export function isRaised(rules: Rule[], resources: string[]): boolean {
  return resources.every((resource) => {
    const rule = decidingRule(rules, "edit", resource)
    return rule?.effect === "allow" || (rule?.effect === "ask" && rule.resource === EVERY_PATH)
  })
}

/** 2.x: whether an edit is allowed by the built-in catch-all, and not by a rule that someone wrote. */
export function isDefault(rules: Rule[], resources: readonly string[]): boolean {
  return resources.some((resource) => decidingRule(rules, "edit", resource) === rules[0])
}
