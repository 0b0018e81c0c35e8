-- A copy of each agent's bounded trace. Records stay JSON text until someone asks for them.
local rpc = require("stet.rpc")

local M = {}

---Mirrors src/trace/record.ts.
---@class stet.TraceRecord
---@field id string
---@field parent? string The `id` of the `execute` call whose script made this one
---@field tool string
---@field session string
---@field message? string
---@field call string The host's id of the call, or of the outer call for an inner one
---@field status "pending"|"running"|"completed"|"error"|"unfinished"
---@field input? any
---@field progress? any
---@field result? any
---@field error? string
---@field observed? "handler"|"hook"|"event" Where `result` or `error` was seen
---@field final "unsupported" What the script or the model received in the end
---@field derived? { status: string }
---@field ended_by? "hook"|"event"|"outer"|"disconnect"
---@field cut? boolean
---@field start_order integer
---@field end_order? integer
---@field started number Milliseconds since the epoch
---@field duration? number Milliseconds

---@class stet.TraceBatch
---@field source string
---@field fresh boolean
---@field records [integer, string][]
---@field dropped integer[]

---Replaced, never changed, when its call moves on.
---@class stet.TraceEntry
---@field key string Stays the same for one call
---@field source string
---@field json string
---@field record stet.TraceRecord

---@class stet.TraceSource
---@field id string
---@field link stet.Link
---@field calls table<integer, string|stet.TraceEntry> By start order

---How many agents that have gone still show their calls.
local GONE_KEPT = 3

---@type stet.TraceSource[] Newest first
local sources = {}

---Goes up with each change.
M.version = 0

---@param id string
---@param link stet.Link
local function add_source(id, link)
  local kept, gone = { { id = id, link = link, calls = {} } }, 0
  for _, source in ipairs(sources) do
    local open = rpc.is_open(source.link)
    if source.id ~= id and (open or gone < GONE_KEPT) then
      gone = gone + (open and 0 or 1)
      table.insert(kept, source)
    end
  end
  sources = kept
end

---@param batch stet.TraceBatch
---@param link stet.Link
function M.apply(batch, link)
  if batch.fresh then
    add_source(batch.source, link)
  end
  local calls = vim.iter(sources):find(function(source)
    return source.id == batch.source
  end).calls
  for _, order in ipairs(batch.dropped) do
    calls[order] = nil
  end
  for _, record in ipairs(batch.records) do
    calls[record[1]] = record[2]
  end
  M.version = M.version + 1
end

---@param record stet.TraceRecord
---@return boolean
function M.is_open(record)
  return record.status == "pending" or record.status == "running"
end

---@param source stet.TraceSource
---@param order integer
---@param connected boolean
---@return stet.TraceEntry
local function decode(source, order, connected)
  local entry = source.calls[order]
  if type(entry) == "string" then
    entry = { key = source.id .. order, source = source.id, json = entry, record = vim.json.decode(entry) }
  end
  if not connected and M.is_open(entry.record) then
    local record = vim.tbl_extend("force", entry.record, { status = "unfinished", ended_by = "disconnect" })
    entry = vim.tbl_extend("force", entry, { record = record, json = vim.json.encode(record) })
  end
  source.calls[order] = entry
  return entry
end

---@return stet.TraceEntry[] # In start order
function M.entries()
  local entries = {}
  for _, source in ipairs(sources) do
    local connected = rpc.is_open(source.link)
    for order in pairs(source.calls) do
      table.insert(entries, decode(source, order, connected))
    end
  end
  table.sort(entries, function(a, b)
    if a.record.started ~= b.record.started then
      return a.record.started < b.record.started
    elseif a.source ~= b.source then
      return a.source < b.source
    end
    return a.record.start_order < b.record.start_order
  end)
  return entries
end

return M
