// npm run bench -- [part…] [--peer CHECKOUT]… [--runs N] [--opencode VERSION]… [--layout NAME]…
import { parseArgs } from "node:util"
import { OPENCODE_VERSIONS } from "../scripts/programs.ts"
import { HUGE, timeReviews, USUAL } from "./review.ts"
import { peer, stet, stock } from "./subjects.ts"

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peer: { type: "string", multiple: true, default: [] },
    opencode: { type: "string", multiple: true, default: [...OPENCODE_VERSIONS] },
    layout: { type: "string", multiple: true, default: ["tab", "vsplit", "inline"] },
    runs: { type: "string", default: "11" },
  },
})

function print(title, table) {
  const rounded = JSON.stringify(table, (_, value) =>
    typeof value === "number" ? Number(value.toPrecision(3)) : value,
  )
  console.log(`\n${title}, in milliseconds`)
  console.table(JSON.parse(rounded))
}

const reviews = (inputs, peers, runs) => async () => {
  for (const version of values.opencode) {
    // The peers serve 1.x alone.
    const subjects = [stock, ...values.layout.map((layout) => stet(layout)), ...(version.startsWith("1.") ? peers : [])]
    print(`Until the review is answerable, OpenCode ${version}`, await timeReviews(version, subjects, inputs, runs))
  }
}

const rows = (name) => async () => {
  const [measure] = Object.values(await import(`./${name}.ts`))
  print(name, Object.fromEntries((await measure()).map(({ name, ...columns }) => [name, columns])))
}

const PARTS = {
  review: reviews(USUAL, values.peer.map(peer), Number(values.runs)),
  huge: reviews(HUGE, [], 3),
  ...Object.fromEntries(["editing", "shell", "hooks", "tools", "trace"].map((name) => [name, rows(name)])),
}

for (const name of positionals.length > 0 ? positionals : ["review"]) {
  if (name === "all") for (const part of Object.values(PARTS)) await part()
  else if (PARTS[name]) await PARTS[name]()
  else throw new Error(`No such part: ${name}. Choose from all, ${Object.keys(PARTS).join(", ")}.`)
}
