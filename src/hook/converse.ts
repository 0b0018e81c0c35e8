// Sends one firing to Neovim, and waits for its outcome.
import { type Announcement, forget } from "../discovery.ts"
import { LIMITS } from "../limits.ts"
import { Link } from "../link.ts"
import { logTo } from "../log.ts"
import type { Identity } from "../protocol.ts"
import type { HookFiring, HookOutcome } from "./link.ts"

const AGENT_CHECK_MS = 200

/** How long a frozen Neovim, or one that waits on a half-typed key, may hold the agent up. */
function patience({ step, review, terminal, call }: HookFiring): number {
  if (review === "announce") return 300
  // Giving up refuses the call, or loses what the model is to be told.
  if ((review && !terminal) || (step === "after" && call?.kind === "edit")) return 5000
  return review || step === "permission" ? 2000 : 1000
}

/** Resolves to undefined if that Neovim had died before. */
export async function converse(
  neovim: Announcement,
  identity: Identity,
  firing: HookFiring,
): Promise<HookOutcome | undefined> {
  if (neovim.log) logTo(neovim.log)
  if (JSON.stringify(firing.call?.args ?? "").length > LIMITS.messageBytes) throw new Error("the call is too large")
  const link = new Link(neovim.socket, identity)
  const agent = process.ppid
  const giveUp = () => setTimeout(() => link.socket.destroy(new Error("Neovim is not responding")), patience(firing))
  let deadline = giveUp()
  const orphaned = setInterval(() => {
    if (process.ppid !== agent) link.socket.destroy(new Error("the agent is gone"))
  }, AGENT_CHECK_MS)
  let outcome: HookOutcome | undefined

  async function take(given: HookOutcome): Promise<void> {
    // Loaded only now, as it would delay the review.
    const { isCurrent, toChange, write } = await import("../review/write.ts")
    if (outcome || process.ppid !== agent) link.socket.destroy()
    else if (given.key && !isCurrent(given.expects ?? [])) link.send({ type: "reopen", key: given.key })
    else if (given.writes) {
      const error = write(given.writes.map(toChange))
      const message = error
        ? `The user accepted a version of this change, but it failed. ${error}`
        : `The editor has written the files in place of your tool. ${given.message}`
      outcome = { verdict: "reject", message }
      link.send({ ...firing, step: "after", error })
      deadline = giveUp()
    } else {
      outcome = given
      link.socket.destroy()
    }
  }

  const failure = await new Promise<NodeJS.ErrnoException | undefined>((resolve) =>
    link
      .on("close", resolve)
      .on("message", (message) => message.type === "outcome" && take(JSON.parse(message.json)))
      .on("ready", () => {
        if (firing.review === "hold") clearTimeout(deadline)
        link.send(firing)
      }),
  )
  clearTimeout(deadline)
  clearInterval(orphaned)
  if (outcome) return outcome
  if (failure?.code !== "ECONNREFUSED") throw failure ?? new Error("Neovim closed the connection")
  forget(neovim)
  return undefined
}
