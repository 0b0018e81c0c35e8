-- The calls under way. One is kept until the agent has its ending, so that a replay never runs it twice.
local Call = require("stet.tools.call")
local log = require("stet.log")
local rpc = require("stet.rpc")
local wire = require("stet.tools.wire")

local M = {}

-- As in src/tools/limits.ts.
M.away_ms = 30000
local TICKS = 30

---@return string
local function new_name()
  return ("%d-%.0f"):format(vim.uv.os_getpid(), vim.uv.hrtime())
end

---Names this Neovim to the agents, which replay its calls to no other.
M.producer = new_name()

---@class stet.ToolEntry
---@field call stet.ToolCall
---@field link stet.Link
---@field epoch string
---@field order integer
---@field away integer Ticks since its link closed
---@field unanswered { seq: integer, request: table, on_answer?: fun(answer: stet.ToolAnswer) }[]

---@type table<string, stet.ToolEntry>
local entries = {}
local count = 0
local watching, redrawing = false, false

local function redraw()
  if not redrawing then
    redrawing = true
    vim.schedule(function()
      redrawing = false
      vim.cmd.redrawstatus({ bang = true })
    end)
  end
end

---@param key string
---@param reason string
function M.cancel(key, reason)
  local entry = entries[key]
  if entry then
    entries[key] = nil
    Call.cancel(entry.call, reason)
    redraw()
  end
end

---@param is_over fun(entry: stet.ToolEntry, key: string): boolean
---@param reason string
function M.cancel_where(is_over, reason)
  for _, key in ipairs(vim.tbl_keys(entries)) do
    if entries[key] and is_over(entries[key], key) then
      M.cancel(key, reason)
    end
  end
end

---Neovim has no event for a closed link.
local function watch()
  M.cancel_where(function(entry)
    entry.away = rpc.is_open(entry.link) and 0 or entry.away + 1
    if entry.away == 1 then
      redraw()
    elseif entry.away > TICKS then
      -- Under a new name, the calls that are forgotten here can't be replayed.
      M.producer = new_name()
    end
    return entry.away > TICKS
  end, "OpenCode has gone.")
  watching = next(entries) ~= nil
  if watching then
    vim.defer_fn(watch, math.ceil(M.away_ms / TICKS))
  end
end

---@param entry stet.ToolEntry
---@param request table
---@param on_answer? fun(answer: stet.ToolAnswer)
local function send(entry, request, on_answer)
  -- Only the last progress is worth a replay.
  entry.unanswered = vim.tbl_filter(function(sent)
    return sent.request.op ~= "progress" or request.op ~= "progress"
  end, entry.unanswered)
  table.insert(entry.unanswered, { seq = wire.request(entry.link, request), request = request, on_answer = on_answer })
  redraw()
end

---@param message { key: string, id: string, session: string, tool: string, input: string }
---@param link stet.Link
---@param epoch string
---@param run? fun(call: stet.ToolCall)
function M.start(message, link, epoch, run)
  local entry = entries[message.key]
  if entry then
    entry.link, entry.away = link, 0
    for _, sent in ipairs(entry.unanswered) do
      sent.seq = wire.request(link, sent.request)
    end
    return redraw()
  end
  local fields = { id = message.id, session = message.session, tool = message.tool, directory = link.directory }
  local call = Call.new(fields, function(request, on_answer)
    request.key = message.key
    send(entry, request, on_answer)
  end)
  count = count + 1
  entry = { call = call, link = link, epoch = epoch, order = count, away = 0, unanswered = {} }
  entries[message.key] = entry
  if not watching then
    watch()
  end
  -- Scheduled, so that a Neovim that was frozen first reads the cancellation that is waiting behind the call.
  vim.schedule(call:wrap(function()
    call.input = vim.json.decode(message.input, { luanil = { object = true } })
    assert(run, "Neovim no longer has this tool")(call)
  end))
  redraw()
end

---@param ack stet.ToolAnswer
function M.acknowledge(ack)
  for key, entry in pairs(entries) do
    for index, sent in ipairs(entry.unanswered) do
      if sent.seq == ack.seq then
        table.remove(entry.unanswered, index)
        if sent.on_answer then
          sent.on_answer(ack)
        elseif sent.request.op ~= "progress" then
          entries[key] = nil
          return ack.error and log.write(("tool %s: %s"):format(entry.call.tool, ack.error))
        end
        return
      end
    end
  end
end

---@return stet.ToolCall[] # Those that an agent is waiting for, oldest first
function M.running()
  local running = vim.tbl_filter(function(entry)
    return not entry.call.ended and entry.away == 0
  end, vim.tbl_values(entries))
  table.sort(running, function(a, b)
    return a.order < b.order
  end)
  return vim.tbl_map(function(entry)
    return entry.call
  end, running)
end

return M
