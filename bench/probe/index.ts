// An OpenCode plugin that notes when a call starts and when it asks, on the wall clock that Neovim reads too.
import { writeFileSync } from "node:fs"

let start = 0
let offset = 0

/** `Date.now` counts whole milliseconds, so the finer clock is set at the moment of a tick. */
function setClock() {
  const tick = Date.now()
  while (Date.now() === tick);
  offset = Date.now() - performance.now()
}
const now = () => performance.now() + offset

function started() {
  start = now()
}

function asked() {
  const times = JSON.stringify({ start, asked: now() })
  setTimeout(() => writeFileSync(process.env.STET_BENCH_TIMES, times), 100)
}

setClock()

export default {
  id: "stet-bench-probe",
  server: async () => ({
    "tool.execute.before": async () => started(),
    event: async ({ event }) => event.type === "permission.asked" && asked(),
  }),
  async setup(context) {
    await context.tool.hook("execute.before", started)
    void (async () => {
      for await (const { type } of context.event.subscribe()) if (type === "permission.asked") asked()
    })()
  },
}
