// One run of a command hook. Most runs find no Neovim, so all else is loaded only when it is needed.
import { readFileSync } from "node:fs"
import { discover } from "../discovery.ts"
import { log } from "../log.ts"
import type { HookFiring, HookOutcome } from "./link.ts"
import { type Heard, isPayload, type Shim } from "./shim.ts"

function hear(shim: Shim, event: string): Heard | undefined {
  try {
    const payload: unknown = JSON.parse(readFileSync(0, "utf8"))
    return isPayload(payload) ? shim(event, payload) : undefined
  } catch (error) {
    log("reading a hook's input", error)
    return undefined
  }
}

/** No failure is a yes: the question goes to the terminal or, where that would not ask, the call is refused. */
function unanswered({ step, review, terminal }: HookFiring, cause: string): HookOutcome {
  if (!review || (step === "permission" && terminal)) return { verdict: "pass" }
  if (terminal) return { verdict: "ask" }
  const message = `Nothing was applied, as the user could not review it in Neovim: ${cause}. Tell the user, and wait.`
  return { verdict: "reject", message }
}

async function decide(agent: string, heard: Heard, fault?: string): Promise<HookOutcome | undefined> {
  const { step, call } = heard
  let firing: HookFiring = {
    type: "hook",
    step,
    session: "",
    review: step === "before" && call?.kind === "edit" ? "hold" : undefined,
  }
  try {
    const neovim = discover(heard.project)
    if (!neovim) return undefined
    if (call?.kind === "shell" && step !== "after") {
      call.shell = (await import("../shell/index.ts")).analyse(call.args.command as string, call.directory)
    }
    const told = await heard.firing()
    if (!told) return undefined
    firing = { type: "hook", step, call, ...told }
    if (fault) throw new Error(fault)
    const { converse } = await import("./converse.ts")
    return await converse(neovim, { agent, directory: heard.project, brief: true }, firing)
  } catch (error) {
    log("hook", error)
    return unanswered(firing, (error as Error).message)
  }
}

/** `fault` says why this build must not talk to Neovim. */
export async function run(agent: string, shim: Shim, event: string, fault?: string): Promise<void> {
  const heard = hear(shim, event)
  const outcome = heard && (await decide(agent, heard, fault))
  const answer = outcome && (await heard.answer(outcome))
  if (answer) process.stdout.write(JSON.stringify(answer))
}
