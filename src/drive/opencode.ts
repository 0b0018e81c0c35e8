// An isolated OpenCode server, with a scripted model behind it.
import { randomUUID } from "node:crypto"
import { join } from "node:path"
import { execa, type ResultPromise } from "execa"
import { packageRoot } from "../root.ts"
import { Producer, type Tools } from "../tools/producer.ts"
import type { ToolSocket } from "../tools/serve.ts"
import {
  type Answer,
  type Api,
  DIALECTS,
  type Dialect,
  type Effect,
  type PermissionRequest,
  type SessionOptions,
} from "./dialect.ts"
import { Model, type Script, type Step } from "./model.ts"
import { type Files, Sandbox } from "./sandbox.ts"
import { TraceReader, type TraceRecord } from "./trace.ts"

const START_TIMEOUT = 60_000

export interface LaunchOptions {
  /** The OpenCode executable, 1.x or 2.x. Default: `opencode` on PATH. */
  binary?: string
  /** Files to put in the project. */
  files?: Files
  /** Where to run. Default: a new sandbox, removed on `close`. */
  sandbox?: Sandbox
  /** Rules by action, such as `{ edit: "ask", shell: "deny" }`. */
  permissions?: Record<string, Effect>
  /** Plugin folders to load after stet. */
  plugins?: string[]
  /** False leaves stet out of the config. */
  stet?: boolean
  /** Top-level keys to set in OpenCode's config. */
  config?: Record<string, unknown>
  env?: Record<string, string>
}

/** A prompt under way. `done` resolves, when the turn ends, with what the model was told about each call. */
export interface Turn {
  script: Script
  done: Promise<(string | undefined)[]>
}

export interface Session {
  id: string
  prompt(steps: Step[], text?: string): Turn
  interrupt(): Promise<unknown>
}

export class OpenCode {
  readonly binary: string
  readonly generation: 1 | 2
  readonly model: Model
  readonly sandbox: Sandbox
  /** The environment that makes another `binary` process share this one's config and home. */
  readonly env: Record<string, string>
  readonly calls: Dialect["calls"]
  url = ""
  readonly #dialect: Dialect
  readonly #ownsSandbox: boolean
  readonly #toolSocket: ToolSocket
  readonly #producer: Producer
  readonly #trace: TraceReader
  #server?: ResultPromise

  constructor(options: LaunchOptions, generation: 1 | 2, model: Model, sandbox: Sandbox) {
    this.binary = options.binary ?? "opencode"
    this.generation = generation
    this.model = model
    this.sandbox = sandbox
    this.#ownsSandbox = !options.sandbox
    this.#dialect = DIALECTS[generation]
    this.calls = this.#dialect.calls
    this.#toolSocket = { directory: sandbox.project, path: sandbox.socket("tools") }
    this.#producer = new Producer(this.#toolSocket.path)
    if (options.stet === false) this.#producer.fail(new Error("Tools need stet's plugin, which `stet: false` left out"))
    this.#trace = new TraceReader(sandbox)
    this.env = { ...sandbox.env, ...this.#trace.env, OPENCODE_SERVER_PASSWORD: randomUUID(), ...options.env }
    const plugins = [...(options.stet === false ? [] : [packageRoot()]), ...(options.plugins ?? [])]
    const config = { ...this.#dialect.config(model.url, plugins, options.permissions ?? {}), ...options.config }
    sandbox.write({ ...options.files, [join(sandbox.home, ".config/opencode/opencode.json")]: JSON.stringify(config) })
  }

  get pid(): number | undefined {
    return this.#server?.pid
  }

  /** Serves tools to the server that `start` runs. */
  get tools(): Tools {
    return this.#producer
  }

  /** The recent tool calls, in start order. */
  trace(): Promise<TraceRecord[]> {
    return this.#trace.records()
  }

  /** Calls OpenCode's HTTP API. */
  readonly api: Api = async (method, path, body) => {
    const authorization = `Basic ${btoa(`opencode:${this.env.OPENCODE_SERVER_PASSWORD}`)}`
    const response = await fetch(this.url + path, {
      method,
      headers: { authorization, "content-type": "application/json" },
      body: JSON.stringify(body),
    })
    const text = await response.text()
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`)
    return text ? JSON.parse(text) : undefined
  }

  /** Starts the server afresh, with the tools that it had. If that fails, it is left stopped. */
  async start(): Promise<void> {
    await this.stop()
    try {
      await this.#serve()
      // The first request about the project loads its plugins.
      await this.requests()
      await this.#producer.start()
    } catch (error) {
      await this.stop()
      throw error
    }
  }

  async #serve(): Promise<void> {
    const server = execa(this.binary, ["serve", "--hostname", "127.0.0.1", "--port", "0"], {
      cwd: this.sandbox.project,
      // Without the second, 1.x offers no websearch for `tools.control` to take over.
      env: { STET_TOOLS: JSON.stringify(this.#toolSocket), OPENCODE_ENABLE_EXA: "1", ...this.env },
      extendEnv: false,
      stdin: "ignore",
      reject: false,
    })
    this.#server = server
    server.then(() => {
      this.#server = undefined
      this.#producer.stop(new Error("OpenCode has stopped"))
    })
    const deadline = setTimeout(() => server.kill("SIGKILL"), START_TIMEOUT)
    this.url = await new Promise<string>((resolve, reject) => {
      server.stdout.on("data", (chunk) => {
        const url = /http:\/\/127\.0\.0\.1:\d+/.exec(String(chunk))
        if (url) resolve(url[0])
      })
      server.then(({ message }) => reject(new Error(`OpenCode did not start: ${message}`)))
    }).finally(() => clearTimeout(deadline))
  }

  async stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    this.#server?.kill(signal)
    await this.#server
  }

  async close(): Promise<void> {
    await this.stop()
    this.model.close()
    this.#trace.close()
    if (this.#ownsSandbox) this.sandbox.remove()
  }

  async session(options: SessionOptions = {}): Promise<Session> {
    const id = await this.#dialect.createSession(this.api, options)
    return {
      id,
      interrupt: () => this.#dialect.interrupt(this.api, id),
      prompt: (steps, text = "Go on.") => {
        const script = this.model.script(steps)
        const done = this.#dialect
          .prompt(this.api, id, `${text} ${script.cue}`, options)
          .then(() => script.results)
          .finally(() => this.model.forget(script))
        // Callers that stop OpenCode mid-turn need not await the turn.
        done.catch(() => {})
        return { script, done }
      },
    }
  }

  /** Plays `steps` in a new session. */
  async prompt(steps: Step[], options?: SessionOptions): Promise<Turn & { session: Session }> {
    const session = await this.session(options)
    return { session, ...session.prompt(steps) }
  }

  /** The questions that OpenCode's own UI would show now. */
  requests(): Promise<PermissionRequest[]> {
    return this.#dialect.requests(this.api)
  }

  /** Answers as OpenCode's own UI would. */
  reply(request: PermissionRequest, answer: Answer, message?: string): Promise<unknown> {
    return this.#dialect.reply(this.api, request, answer, message)
  }
}

/** Sets up an OpenCode without starting its server, to run its UI or `opencode run` against the scripted model. */
export async function prepare(options: LaunchOptions = {}): Promise<OpenCode> {
  const sandbox = options.sandbox ?? new Sandbox()
  try {
    const { stdout } = await execa(options.binary ?? "opencode", ["--version"], { env: sandbox.env, extendEnv: false })
    return new OpenCode(options, /(?<![\d.])1\.\d+\.\d+/.test(stdout) ? 1 : 2, await Model.start(), sandbox)
  } catch (error) {
    if (!options.sandbox) sandbox.remove()
    throw error
  }
}

/** Starts an isolated OpenCode. A launch that fails leaves nothing behind. */
export async function launch(options: LaunchOptions = {}): Promise<OpenCode> {
  const opencode = await prepare(options)
  try {
    await opencode.start()
    return opencode
  } catch (error) {
    await opencode.close()
    throw error
  }
}
