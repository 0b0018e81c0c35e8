// OpenCode's permission rules, as both generations evaluate them.

export interface Rule {
  action: string
  resource: string
  effect: "allow" | "ask" | "deny"
}

/** `*` is any text, slashes included, and `?` is one character. */
export function matches(pattern: string, text: string): boolean {
  const source = pattern
    .replaceAll("\\", "/")
    .replace(/[.+^${}()|[\]]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".")
  return new RegExp(`^${source}$`, process.platform === "win32" ? "si" : "s").test(text.replaceAll("\\", "/"))
}

/** The last rule that matches wins. With none, OpenCode asks. */
export function decidingRule(rules: Rule[], action: string, resource: string): Rule | undefined {
  return rules.findLast((rule) => matches(rule.action, action) && matches(rule.resource, resource))
}
