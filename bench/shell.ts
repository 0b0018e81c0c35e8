// Shell analysis, which runs inside the agent before it asks.
import { Sandbox } from "../src/drive/index.ts"
import { analyse } from "../src/shell/index.ts"
import { python } from "./inputs.ts"
import { median } from "./stage.ts"

const heredoc = (lines) => `cat > app.py <<'EOF'\n${python(lines)}EOF`

const COMMANDS = {
  "a pipeline that only reads": "git status && grep -rn total src | head -20",
  "a move and a removal": "cd src && mv 1.py one.py && rm 2.py",
  "a heredoc of 20,000 lines": heredoc(20_000),
  "a heredoc of 200,000 lines": heredoc(200_000),
  "rm -r on 1,000 files": "rm -r src",
}

export function shell() {
  const sandbox = new Sandbox(Object.fromEntries(Array.from({ length: 1000 }, (_, i) => [`src/${i}.py`, "pass\n"])))
  const time = (command) => {
    const start = performance.now()
    analyse(command, sandbox.project)
    return performance.now() - start
  }
  const rows = Object.entries(COMMANDS).map(([name, command]) => ({
    name,
    ms: median(Array.from({ length: 11 }, () => time(command))),
  }))
  sandbox.remove()
  return rows
}
