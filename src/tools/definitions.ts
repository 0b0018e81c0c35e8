// Checks a set of tools, and compiles their schemas. OpenCode itself skips, renames or runs unchecked what is wrong.
import { Ajv2020 } from "ajv/dist/2020.js"
import type { OfferedTool } from "./host.ts"
import { TOOL_LIMITS } from "./limits.ts"
import { isObject, type JsonObject } from "./messages.ts"

/** Providers allow 64 characters, and 1.x puts "stet_" in front. */
const NAME = /^[A-Za-z][\w-]{0,58}$/
const OPTIONS = { strict: false, validateFormats: false, logger: false } as const
const metaSchema = new Ajv2020(OPTIONS)

/** Says what is wrong with a value, if anything. */
type Check = (value: unknown) => string | undefined

export interface Tool {
  definition: OfferedTool
  checkInput: Check
  checkOutput?: Check
}

function compileSchema(source: unknown, subject: "input" | "output"): Check {
  if (!isObject(source)) throw new Error(`its ${subject} schema is not an object`)
  // One dialect is read, whichever is named. An asynchronous validator would pass everything.
  const { $schema, $async, ...schema } = source
  if (!metaSchema.validateSchema(schema))
    throw new Error(metaSchema.errorsText(metaSchema.errors?.slice(0, 1), { dataVar: `its ${subject} schema ` }))
  // An instance of its own, as one holds on to all that it has compiled.
  const ajv = new Ajv2020({ ...OPTIONS, meta: false, validateSchema: false, ownProperties: true })
  const validate = ajv.compile(schema)
  return (value) => {
    if (validate(value)) return undefined
    const extra = validate.errors?.[0]?.params.additionalProperty
    return ajv.errorsText(validate.errors, { dataVar: subject }) + (extra ? `: ${extra}` : "")
  }
}

export function compileTool(source: unknown): Tool {
  if (!isObject(source)) throw new Error("A tool must be an object")
  const { name, description, inputSchema = { type: "object" }, outputSchema, codemode } = source
  try {
    if (typeof name !== "string" || !NAME.test(name))
      throw new Error("a name is a letter, then up to 58 letters, digits, underscores or hyphens")
    if (typeof description !== "string" || !description.trim()) throw new Error("it needs a description")
    const checkInput = compileSchema(inputSchema, "input")
    if ((inputSchema as JsonObject).type !== "object") throw new Error('its input schema needs `type: "object"`')
    const checkOutput = outputSchema === undefined ? undefined : compileSchema(outputSchema, "output")
    const definition = { name, description, inputSchema, outputSchema, codemode: codemode === true } as OfferedTool
    return { definition, checkInput, checkOutput }
  } catch (error) {
    throw new Error(`Tool ${JSON.stringify(name)}: ${(error as Error).message}`)
  }
}

export function compileSet(sources: unknown[]): Map<string, Tool> {
  if (sources.length > TOOL_LIMITS.tools) throw new Error(`A set holds at most ${TOOL_LIMITS.tools} tools`)
  const tools = new Map<string, Tool>()
  for (const tool of sources.map(compileTool)) {
    const { name } = tool.definition
    if (tools.has(name)) throw new Error(`Tool "${name}": it is in the set twice`)
    tools.set(name, tool)
  }
  return tools
}
