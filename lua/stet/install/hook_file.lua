-- stet's entries in a file of the shape { "hooks": { event: [entry] } }. An entry is a handler, or has them in `hooks`.
local disk = require("stet.disk")
local json = require("stet.install.json")
local text = require("stet.text")

local M = {}

---@alias stet.HookEntries table<string, table[]> By event

---Raises an error if stet could damage the file.
---@param path string
---@return string?
function M.read(path)
  local file = disk.read(path)
  local problem = file.unreadable
  if file.bytes and file.bytes:find("%S") then
    local body = text.strip_bom(file.bytes)
    local ok, decoded = pcall(vim.json.decode, body)
    local hooks = ok and body:find("^%s*{") and json.member(json.parse(body), "hooks")
    local function is_list(event)
      return body:sub(event.open, event.open) == "["
    end
    if not ok or not body:find("^%s*{") then
      problem = ok and "it is not a JSON object" or "it is not valid JSON: " .. decoded
    elseif hooks and not (body:sub(hooks.open, hooks.open) == "{" and vim.iter(hooks.children):all(is_list)) then
      problem = 'its "hooks" are not an object of lists'
    end
  end
  if problem then
    error(("%s was left alone, as %s"):format(path, problem), 0)
  end
  return file.bytes and file.bytes:find("%S") and file.bytes or nil
end

---@param content string
---@param agent string
---@return stet.JsonNode[][] # For each of stet's handlers, the nodes from the root down to it
function M.handlers(content, agent)
  local root, found = json.parse(content), {}
  local hooks = json.member(root, "hooks")
  for _, event in ipairs(hooks and hooks.children or {}) do
    for _, entry in ipairs(event.children) do
      local group = json.member(entry, "hooks")
      for _, handler in ipairs(group and group.children or { entry }) do
        if content:sub(handler.open, handler.last):find("stet%.cjs[\\'\"]* hook " .. agent .. " ") then
          table.insert(found, { root, hooks, event, entry, group, group and handler })
        end
      end
    end
  end
  return found
end

---@param content string
---@param agent string
---@return stet.HookEntries # Those that hold a handler of stet's
function M.entries(content, agent)
  local entries = {}
  for _, nodes in ipairs(M.handlers(content, agent)) do
    local event, entry = assert(nodes[3].key), nodes[4]
    entries[event] = entries[event] or {}
    table.insert(entries[event], vim.json.decode(content:sub(entry.open, entry.last)))
  end
  return entries
end

---@param content string
---@param agent string
---@return string
function M.without(content, agent)
  local nodes = M.handlers(content, agent)[1]
  if not nodes then
    return content
  end
  -- What holds nothing else goes too. A group is nothing without its handlers.
  local depth = #nodes
  while depth > 2 and (#nodes[depth - 1].children == 1 or depth == 5) do
    depth = depth - 1
  end
  return M.without(json.remove(content, nodes[depth - 1], nodes[depth]), agent)
end

---@param content string
---@param entries stet.HookEntries
---@return string
function M.with(content, entries)
  ---@param keys string[]
  ---@param entry string
  local function append(keys, entry)
    content = json.append(content, vim.iter(keys):fold(json.parse(content), json.member), entry)
  end
  if not json.member(json.parse(content), "hooks") then
    append({}, '"hooks": {}')
  end
  for event, list in vim.spairs(entries) do
    if not json.member(json.member(json.parse(content), "hooks"), event) then
      append({ "hooks" }, json.encode(event) .. ": []")
    end
    for _, entry in ipairs(list) do
      append({ "hooks", event }, json.encode(entry))
    end
  end
  return content
end

return M
