import { homedir } from "node:os"
import { join } from "node:path"

export const configFolder = () => process.env.COPILOT_HOME ?? join(homedir(), ".copilot")
