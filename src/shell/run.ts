// Follows the shell's control flow.
import { runCommand, runStep } from "./command.ts"
import { parse } from "./parse.ts"
import type { Shell, Status } from "./shell.ts"
import { PIPED, pipe } from "./streams.ts"
import { type Condition, cite, type Node } from "./syntax.ts"

type Of<Type> = Extract<Node, { type: Type }>

export function source(shell: Shell, script: string): Status {
  const tree = parse(script)
  if (!(tree instanceof Error)) return run(shell, tree)
  return giveUp(shell, script, `can't be parsed: ${tree.message.slice(0, 100)}`)
}

function giveUp({ disk: { doubts } }: Shell, text: string, clause?: string): Status {
  doubts.during({ text }, () => doubts.lose(clause))
  return undefined
}

function run(shell: Shell, node: Node): Status {
  if (shell.stopped === "surely") return undefined
  shell.disk.spend(1)
  if ("nested" in node) for (const inner of node.nested) run(shell, inner)
  const status = runNode(shell, node)
  return shell.stopped ? undefined : status
}

function runNode(shell: Shell, node: Node): Status {
  switch (node.type) {
    case "command":
      return runCommand(shell, node)
    case "list":
      return runList(shell, node.items)
    case "chain":
      return runChain(shell, node)
    case "pipeline": {
      const status = runPipeline(shell, node.stages)
      return node.negated && status !== undefined ? !status : status
    }
    case "subshell":
      return run({ ...shell }, node.body)
    case "redirected":
      return runStep(shell, node, () => {
        const { condition } = shell.disk.doubts.step
        return condition ? perhaps(shell, condition, (branch) => run(branch, node.body)) : run(shell, node.body)
      })
    case "uncertain":
      for (const body of node.bodies) perhaps(shell, node.condition, (branch) => run(branch, body))
      return undefined
    case "opaque":
      return giveUp(shell, node.text)
  }
}

function runList(shell: Shell, items: Node[]): Status {
  let status: Status = true
  for (const item of items) {
    if (shell.strict && !status) shell.stopped ??= "maybe"
    status = run(shell, item)
  }
  return status
}

/** Follows something that may not run, and keeps only what holds either way. */
function perhaps(shell: Shell, condition: Condition, action: (branch: Shell) => Status): undefined {
  const branch = { ...shell, condition: shell.condition?.unordered ? shell.condition : condition }
  action(branch)
  if (branch.directory !== shell.directory) shell.directory = undefined
  if (branch.stopped) shell.stopped ??= "maybe"
  shell.strict ||= branch.strict
}

function runChain(shell: Shell, { links }: Of<"chain">): Status {
  let status: Status = true
  let previous = ""
  for (let at = 0, link = links[0]; link; link = links[at]) {
    const { operator } = link
    const needed = operator !== "||"
    if (status !== undefined) {
      if (status === needed) status = run(shell, link.node)
      previous = link.text
      at++
      continue
    }
    // Each of a row of equal operators runs only after the one before it, so they share one branch and its `cd`.
    perhaps(shell, { clause: `runs only if ${cite(previous)} ${needed ? "succeeds" : "fails"}` }, (branch) => {
      for (let next = links[at]; next && next.operator === operator; next = links[++at]) {
        // Whether the link before it failed or never ran, the row ends the same way.
        if (status !== !needed) status = run(branch, next.node) === !needed ? !needed : undefined
        previous = next.text
      }
      return status
    })
  }
  return status
}

function runPipeline(shell: Shell, stages: Node[]): Status {
  if (stages.length === 1) return run(shell, stages[0] as Node)
  if (!shell.piped) shell.disk.reading.clear()
  let input = shell.streams
  const statuses = stages.map((node, index) => {
    const stage = { ...shell, streams: input, piped: true }
    if (index < stages.length - 1) {
      const output = pipe(shell.disk)
      input = new Map(shell.streams).set(0, output)
      return run(
        { ...stage, streams: new Map(stage.streams).set(1, output), condition: shell.condition ?? PIPED },
        node,
      )
    }
    const status = run(stage, node)
    // zsh runs the last stage in the shell itself.
    if (stage.directory !== shell.directory) shell.directory = undefined
    if (stage.stopped) shell.stopped ??= "maybe"
    return status
  })
  // With `pipefail` any stage can fail the pipeline.
  return statuses.every(Boolean) || undefined
}
