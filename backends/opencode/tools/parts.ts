// 1.x's records of the calls under way. They name a call's agent, and rewriting one is the only way to show progress.
import type { PluginInput } from "@opencode-ai/plugin"
import type { ToolPart } from "@opencode-ai/sdk"
import type { JsonObject } from "../../../src/tools/messages.ts"

type Client = PluginInput["client"]
/** The SDK has no typed method for this route. */
type RawClient = { _client: { patch(request: { url: string; body: unknown; throwOnError: true }): Promise<unknown> } }

export class Parts {
  readonly #client: Client
  readonly #open = new Map<string, ToolPart>()

  constructor(client: Client) {
    this.#client = client
  }

  /** Tells whether the part's call has ended. */
  observe(part: ToolPart): boolean {
    const ended = part.state.status === "completed" || part.state.status === "error"
    const key = `${part.sessionID} ${part.callID}`
    if (ended) this.#open.delete(key)
    else this.#open.set(key, part)
    return ended
  }

  /** A call inside Code Mode has no part, so its progress is dropped, as on 2.x. */
  async showProgress(session: string, id: string, metadata: JsonObject): Promise<void> {
    const part = this.#open.get(`${session} ${id}`)
    if (part?.state.status !== "running") return
    await (this.#client as unknown as RawClient)._client.patch({
      url: `/session/${session}/message/${part.messageID}/part/${part.id}`,
      body: { ...part, state: { ...part.state, metadata } },
      throwOnError: true,
    })
  }

  async agent(session: string, id: string): Promise<string> {
    const part = this.#open.get(`${session} ${id}`) ?? this.#open.get(`${session} ${outerID(id)}`)
    if (!part) throw new Error(`OpenCode has no record of call ${id}`)
    const path = { id: session, messageID: part.messageID }
    const { info } = (await this.#client.session.message({ path, throwOnError: true })).data
    return (info as { agent: string }).agent
  }
}

/** Inside Code Mode, "call_1/2" is the second call that "call_1" made. */
export const outerID = (id: string): string => id.replace(/\/\d+$/, "")
