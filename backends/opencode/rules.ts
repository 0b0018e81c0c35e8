// The rules in force for an agent in a session: defaults first, the session's last.
import type { PluginInput } from "@opencode-ai/plugin"
import type { Rule } from "../../src/rules.ts"
import type { Context } from "./host.ts"

/** The 1.x SDK's types predate rule lists. */
interface FirstHolder {
  name?: string
  permission?: { permission: string; pattern: string; action: Rule["effect"] }[]
}

export async function firstRules(client: PluginInput["client"], sessionID: string, agent: string): Promise<Rule[]> {
  const [agents, session] = await Promise.all([
    client.app.agents({ throwOnError: true }),
    client.session.get({ path: { id: sessionID }, throwOnError: true }),
  ])
  const holders = [
    (agents.data as unknown as FirstHolder[]).find(({ name }) => name === agent),
    session.data as FirstHolder,
  ]
  return holders
    .flatMap((holder) => holder?.permission ?? [])
    .map(({ permission, pattern, action }) => ({ action: permission, resource: pattern, effect: action }))
}

export async function secondRules(context: Context, sessionID: string, agentID: string): Promise<Rule[]> {
  const [agent, session] = await Promise.all([context.agent.get({ agentID }), context.session.get({ sessionID })])
  return [...agent.data.permissions, ...(session.permissions ?? [])]
}
