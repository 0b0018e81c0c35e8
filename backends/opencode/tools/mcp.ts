// The MCP server that carries tools into 1.x. It listens on loopback, and answers only to a token that OpenCode holds.
import { randomUUID, timingSafeEqual } from "node:crypto"
import { once } from "node:events"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { Server } from "@modelcontextprotocol/sdk/server/index.js"
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js"
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js"
import { log } from "../../../src/log.ts"
import { type OfferedTool, resultText } from "../../../src/tools/host.ts"
import { TOOL_LIMITS } from "../../../src/tools/limits.ts"
import { isObject, type JsonObject, type ToolResult } from "../../../src/tools/messages.ts"

interface Handlers {
  list(): OfferedTool[]
  call(tool: string, input: JsonObject, signal: AbortSignal): Promise<ToolResult>
}

export class McpServer {
  readonly #authorization = `Bearer ${randomUUID()}`
  readonly #handlers: Handlers
  readonly #http = createServer((request, response) =>
    this.#handle(request, response).catch((error) => {
      log("MCP", error)
      response.destroy()
    }),
  )
  /** OpenCode is the only client, so its new session replaces its last. */
  #session?: { server: Server; transport: StreamableHTTPServerTransport }

  constructor(handlers: Handlers) {
    this.#handlers = handlers
  }

  async listen(): Promise<{ url: string; headers: Record<string, string> }> {
    if (!this.#http.listening) await once(this.#http.listen(0, "127.0.0.1").unref(), "listening")
    const { port } = this.#http.address() as AddressInfo
    return { url: `http://127.0.0.1:${port}/mcp`, headers: { authorization: this.#authorization } }
  }

  async announceChange(): Promise<void> {
    await this.#session?.server.sendToolListChanged()
  }

  close(): void {
    this.#session?.server.close()
    this.#http.close()
    this.#http.closeAllConnections()
  }

  async #handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [given, expected] = [Buffer.from(request.headers.authorization ?? ""), Buffer.from(this.#authorization)]
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return void response.writeHead(401).end()
    const session = request.headers["mcp-session-id"] && this.#session ? this.#session : await this.#open()
    await session.transport.handleRequest(request, response)
  }

  async #open() {
    await this.#session?.server.close()
    const server = new Server({ name: "stet", version: "1" }, { capabilities: { tools: { listChanged: true } } })
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      maxRequestBodySize: TOOL_LIMITS.messageBytes,
    })
    server.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: this.#handlers.list().map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    }))
    server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal, requestId }) => {
      try {
        const result = await this.#handlers.call(params.name, params.arguments ?? {}, signal)
        const structuredContent = isObject(result.structured) ? result.structured : undefined
        return { content: [{ type: "text", text: resultText(result) }], structuredContent }
      } catch (error) {
        // A cancelled request gets no response, which would leave its stream open.
        if (signal.aborted) transport.closeSSEStream(requestId)
        return { content: [{ type: "text", text: (error as Error).message }], isError: true }
      }
    })
    await server.connect(transport)
    this.#session = { server, transport }
    return this.#session
  }
}
