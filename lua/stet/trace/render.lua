-- Turns records into lines of text. Knows nothing of windows.
local M = {}

---@alias stet.TraceLine [string, string?][] Pieces of text, each with its highlight group

local MARKS = {
  pending = { "…", "StetTraceRunning" },
  running = { "●", "StetTraceRunning" },
  completed = { "✓", "StetTraceCompleted" },
  error = { "✗", "StetTraceError" },
  unfinished = { "?", "StetTraceUnfinished" },
}

local ENDINGS = {
  outer = "no after hook; closed with its outer call",
  disconnect = "the agent disconnected",
  event = "no after hook; ended by the host's event",
}

local PLACES = { handler = "at the handler", hook = "in stet's after hook", event = "in the host's event" }

---What a call is about comes before its other arguments.
local FIRST = { path = true, filePath = true, command = true, pattern = true, url = true, output = true }

---Control characters, and those that reorder the text around them.
local UNSAFE = { "%c", "\194[\128-\159]", "\216\156", "\226\128[\142\143\168-\174]", "\226\129[\166-\169]" }

---@param text string
---@return string
local function printable(text)
  for _, pattern in ipairs(UNSAFE) do
    text = text:gsub(pattern, function(character)
      return ("<%02x>"):format(#character == 1 and character:byte() or vim.fn.char2nr(character))
    end)
  end
  return text
end

---@param text string
---@param width integer
---@return string # One line of at most `width` cells
local function fit(text, width)
  width = math.max(width, 1)
  local start = text:sub(1, 8 * width):gsub("%z", "<00>")
  local head = vim.fn.strcharpart(start, 0, 2 * width)
  text = printable(vim.trim((head:gsub("%s+", " ")))) .. (#head < #text and "…" or "")
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  local count = width - 1
  while vim.api.nvim_strwidth(vim.fn.strcharpart(text, 0, count)) >= width do
    count = count - 1
  end
  return vim.fn.strcharpart(text, 0, count) .. "…"
end

---@param object table
---@return (string|integer)[]
local function keys_of(object)
  local keys = vim.tbl_keys(object)
  table.sort(keys, function(a, b)
    if FIRST[a] ~= FIRST[b] then
      return FIRST[a] == true
    end
    return a < b
  end)
  return keys
end

---@param value any
---@return string
local function brief(value)
  if type(value) ~= "table" then
    return value == vim.NIL and "null" or tostring(value)
  end
  local keys, is_list = keys_of(value), vim.islist(value)
  local parts = vim.tbl_map(function(key)
    local text = type(value[key]) == "table" and ("{%s}"):format(brief(value[key])) or brief(value[key])
    return (is_list or FIRST[key] or key == "code") and text or ("%s=%s"):format(key, text)
  end, keys)
  return table.concat(parts, " ")
end

---@param result any
---@return any # The part that a person wants to read first
local function gist(result)
  if type(result) ~= "table" then
    return result
  end
  local content = result.content
  local text = type(content) == "table" and vim.tbl_get(content, 1, "text") or content
  return type(text) == "string" and text or result.output or result
end

---@param record stet.TraceRecord
---@return string?, string?
local function outcome(record)
  if record.error then
    return record.error, "StetTraceError"
  elseif record.status == "unfinished" then
    return record.derived and record.derived.status .. " (derived)" or ENDINGS[record.ended_by], "StetTraceUnfinished"
  elseif record.result ~= nil then
    return brief(gist(record.result))
  end
  -- A script's progress only lists its inner calls, which have lines of their own.
  return record.progress and record.tool ~= "execute" and brief(record.progress) or nil, "StetTraceRunning"
end

---@param ms number
---@return string
local function duration(ms)
  return ms < 9.95 and ("%.1fms"):format(ms) or ms < 999.5 and ("%.0fms"):format(ms) or ("%.1fs"):format(ms / 1000)
end

---@param record stet.TraceRecord
---@param branch string What joins it to its outer call
---@param width integer
---@param elapsed? number Milliseconds so far, for a call that has not ended
---@return stet.TraceLine
function M.summary(record, branch, width, elapsed)
  local mark, time = MARKS[record.status], elapsed or record.duration
  local line = {
    { ("%7s "):format(time and duration(time) or "") .. branch, "StetTraceDim" },
    { mark[1] .. " ", mark[2] },
    { fit(record.tool, 30) .. " ", "StetTraceTool" },
  }
  local room = width - vim.api.nvim_strwidth(line[1][1] .. line[2][1] .. line[3][1])
  local ending, group = outcome(record)
  ending = ending and fit(ending, room)
  local reserved = ending and math.min(vim.api.nvim_strwidth(ending) + 3, math.floor(room / 2)) or 0
  local input = record.input ~= nil and fit(brief(record.input), room - reserved) or ""
  table.insert(line, { input })
  if ending and ending ~= "" then
    table.insert(line, { input == "" and "→ " or " → ", "StetTraceDim" })
    table.insert(line, { fit(ending, room - vim.api.nvim_strwidth(input) - 3), group })
  end
  return line
end

---@param lines stet.TraceLine[]
---@param indent string
---@param label string
---@param value any
local function describe(lines, indent, label, value)
  local head = { ("%s%s: "):format(indent, printable(label)), "StetTraceDim" }
  if type(value) == "table" and next(value) then
    table.insert(lines, { head })
    for _, key in ipairs(keys_of(value)) do
      describe(lines, indent .. "  ", tostring(key), value[key])
    end
  elseif type(value) == "string" and value:find("\n") then
    table.insert(lines, { head })
    for text in vim.gsplit(value, "\n") do
      table.insert(lines, { { indent .. "  │ ", "StetTraceDim" }, { printable((text:gsub("\t", "  "))) } })
    end
  elseif value ~= nil then
    table.insert(lines, { head, { type(value) == "table" and vim.json.encode(value) or printable(brief(value)) } })
  end
end

---@param record stet.TraceRecord
---@param indent string
---@return stet.TraceLine[]
function M.details(record, indent)
  local lines, seen = {}, PLACES[record.observed]
  local ending = ENDINGS[record.ended_by]
  for _, field in ipairs({
    { "input", record.input },
    { "progress", record.progress },
    { ("result, observed %s"):format(seen), record.result },
    { record.result and "error" or ("error, observed %s"):format(seen), record.error },
    { ("what the %s received"):format(record.parent and "script" or "model"), record.final },
    { "cut", record.cut and "large values are not whole" },
    { "status", ending and ("%s (%s)"):format(record.status, ending) or record.status },
    { "derived", record.derived },
    { "order", ("start %d, end %s"):format(record.start_order, record.end_order or "none") },
    { "id", record.id },
    { "host's call", record.call ~= record.id and record.call or nil },
    { "message", record.message },
    { "session", record.session },
  }) do
    describe(lines, indent, field[1], field[2])
  end
  return lines
end

---Puts inner calls under their outer one. One whose outer call is no longer kept stands alone.
---@param entries stet.TraceEntry[] In start order
---@return { entry: stet.TraceEntry, branch: string }[]
function M.tree(entries)
  local families, by_id = {}, {}
  for _, entry in ipairs(entries) do
    local family = entry.record.parent and by_id[entry.source .. entry.record.parent]
    if not family then
      family = {}
      by_id[entry.source .. entry.record.id] = family
      table.insert(families, family)
    end
    table.insert(family, entry)
  end
  local rows = {}
  for _, family in ipairs(families) do
    for index, entry in ipairs(family) do
      table.insert(rows, { entry = entry, branch = index == 1 and "" or index == #family and "└ " or "├ " })
    end
  end
  return rows
end

return M
