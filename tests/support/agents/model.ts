// A scripted model that speaks the Messages and Responses formats on loopback.
import { once } from "node:events"
import { createServer } from "node:http"
import { json } from "node:stream/consumers"

const messages = {
  read: (body) =>
    body.messages.flatMap(({ role, content }) =>
      [content]
        .flat()
        .map((part) => ({ role, content: part.content ?? part.text ?? part, tool_call_id: part.tool_use_id })),
    ),
  *events(reply, id) {
    const usage = { input_tokens: 1, output_tokens: 1 }
    yield { type: "message_start", message: { id, type: "message", role: "assistant", model: "m", content: [], usage } }
    for (const [index, part] of reply.entries()) {
      const [content_block, delta] = part.tool
        ? [
            { type: "tool_use", id: part.id, name: part.tool, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(part.input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: part },
          ]
      yield { type: "content_block_start", index, content_block }
      yield { type: "content_block_delta", index, delta }
      yield { type: "content_block_stop", index }
    }
    yield { type: "message_delta", delta: { stop_reason: reply[0].tool ? "tool_use" : "end_turn" }, usage }
    yield { type: "message_stop" }
  },
}

function responseItem(part, id) {
  if (!part.tool) {
    return { type: "message", id, role: "assistant", content: [{ type: "output_text", text: part, annotations: [] }] }
  }
  const call = { id, call_id: part.id, name: part.tool, status: "completed" }
  return typeof part.input === "string"
    ? { type: "custom_tool_call", ...call, input: part.input }
    : { type: "function_call", ...call, arguments: JSON.stringify(part.input) }
}

const responses = {
  read: (body) =>
    body.input
      .filter((item) => item.role || "output" in item)
      .map((item) => ({ role: item.role ?? "tool", content: item.output ?? item.content, tool_call_id: item.call_id })),
  *events(reply, id) {
    const output = reply.map((part, index) => responseItem(part, `${id}_${index}`))
    yield { type: "response.created", response: { id, object: "response", status: "in_progress", output: [] } }
    for (const [output_index, item] of output.entries()) {
      yield { type: "response.output_item.added", output_index, item }
      yield { type: "response.output_item.done", output_index, item }
    }
    const usage = { input_tokens: 1, output_tokens: 1, total_tokens: 2 }
    yield { type: "response.completed", response: { id, object: "response", status: "completed", output, usage } }
  },
}

/** Plays one `Script` of src/drive. Requests that are not the conversation's own, such as for a title, get "Done." */
export async function serve(script) {
  let count = 0
  async function answer(request, response) {
    const format = { messages, responses }[new URL(request.url, "http://model").pathname.split("/").at(-1)]
    if (!format || request.method !== "POST") return response.writeHead(404).end()
    const body = await json(request)
    const sent = { messages: format.read(body), tools: body.tools }
    const cued = /"name":"(Bash|bash|exec|exec_command)"/.test(JSON.stringify([body.tools, body.input?.[0]]))
    const step = (cued && script.steps[script.requests.push(sent) - 1]) || "Done."
    const reply = [typeof step === "function" ? await step(sent) : step]
      .flat()
      .map((part) => (part.tool ? { id: `call_${++count}`, ...part } : part))
    script.callIDs.push(...reply.flatMap((part) => part.id ?? []))
    response.writeHead(200, { "content-type": "text/event-stream" })
    for (const event of format.events(reply, `reply_${++count}`))
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    response.end()
  }
  const server = createServer((request, response) =>
    answer(request, response).catch((error) => response.destroy(error)),
  )
  await once(server.listen(0, "127.0.0.1"), "listening")
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}
