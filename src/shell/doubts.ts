import { type Condition, cite } from "./syntax.ts"

const MAX_SENTENCES = 20

/** Thrown by a program's model where it can't tell what the real one does. */
export class Unforeseeable extends Error {}

/** Thrown past a limit, to end the analysis. The message is a sentence. */
export class TooMuch extends Error {}

/** One simple command, while it is followed. */
export interface Step {
  text: string
  condition?: Condition
  /** The program may refuse for reasons of its own. Its effect is shown, but nothing later can rely on it. */
  refusable?: boolean
  /** An earlier step, which may not have happened, whose result this one has looked at. */
  reliesOn?: Step
  writes?: boolean
}

/** Why a step that has a condition may leave its files as they are. */
export const caveat = (step: Step): string | undefined =>
  step.condition && `${cite(step.text)} ${step.condition.clause}.`

/** Keeps track of how far the model of the disk can be trusted. */
export class Doubts {
  readonly sentences = new Set<string>()
  /** Set once any file may have changed. No content is certain from then on, even if it was written earlier. */
  lost?: string
  step: Step = { text: "" }

  /** Whether what the current step has seen of the disk is what the real command will see. */
  get sure(): boolean {
    return !this.lost && !this.step.reliesOn
  }

  tell(sentence: string): void {
    this.sentences.add(this.sentences.size < MAX_SENTENCES ? sentence : "More of the command can't be foreseen.")
  }

  /** Says, of the current step, why it may change any file. */
  lose(clause = "may change files in ways that can't be foreseen"): void {
    const sentence = `${cite(this.step.text)} ${clause}.`
    this.lost ??= sentence
    this.tell(sentence)
  }

  during<T>(step: Step, action: () => T): T {
    const outer = this.step
    this.step = step
    const result = action()
    if (step.writes) this.#account(step)
    this.step = outer
    return result
  }

  #account(step: Step): void {
    if (step.condition?.unordered) this.lose(step.condition.clause)
    else if (step.reliesOn && !this.lost) this.lose(`depends on what ${cite(step.reliesOn.text)} does`)
    else if (step.condition) this.tell(caveat(step) as string)
  }
}
