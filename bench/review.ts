// From the start of the tool call until the review is drawn and answerable.
import { edit, flat, longLine, patchOf } from "./inputs.ts"
import { median, openStage } from "./stage.ts"

export const USUAL = {
  "Edit, 200 lines": edit(200),
  "Patch, 1 file": patchOf(1),
  "Edit, 20,000 lines": edit(20_000),
  "Edit, 20,000 lines, no functions": edit(20_000, flat),
  "Patch, 20 files": patchOf(20),
}

export const HUGE = {
  "Edit, 200,000 lines": edit(200_000),
  "Edit, one 2 MB line": longLine(2_000_000),
  "Patch, 500 files": patchOf(500),
}

const WARM_UP = 3

/** Rows of medians, with a column for each subject. */
export async function timeReviews(version, subjects, inputs, runs) {
  const table = Object.fromEntries(Object.keys(inputs).map((name) => [name, {}]))
  for (const subject of subjects) {
    const stage = await openStage(version, subject)
    try {
      for (const [name, make] of Object.entries(inputs)) {
        const input = make(stage.agent.calls)
        if (Object.keys(input.files).length > subject.maxFiles) continue
        const samples = []
        for (let run = 0; run < WARM_UP + runs; run++) {
          samples.push(await stage.propose(input))
          await stage.dismiss(samples.at(-1))
        }
        const of = (key) => median(samples.slice(WARM_UP).map((sample) => sample[key]))
        table[name][subject.name] = of("ms")
        if (subject.name === "stet tab")
          Object.assign(table[name], { "first time": samples[0].ms, freeze: of("freeze") })
      }
    } finally {
      await stage.close()
    }
  }
  return table
}
