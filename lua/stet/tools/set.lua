-- Turns the user's tools into a set that can be sent. Names and schemas are checked by the agent's half.
local wire = require("stet.tools.wire")

local M = {}

---@class stet.ToolSet
---@field order integer
---@field definitions table[]
---@field runs table<string, fun(call: stet.ToolCall)>

local count = 0

local ONE = { "items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else" }
local NAMED = { "properties", "patternProperties", "dependentSchemas", "$defs", "definitions" }
local LISTED = { "allOf", "anyOf", "oneOf", "prefixItems" }

---Lua's `{}` is encoded as a list, so it is marked as an object wherever JSON Schema wants one.
---@param schema any
---@return any
local function with_objects(schema)
  if type(schema) ~= "table" then
    return schema
  end
  local copy = {}
  for key, value in pairs(schema) do
    if vim.list_contains(ONE, key) then
      value = with_objects(value)
    elseif type(value) == "table" and vim.list_contains(NAMED, key) then
      value = wire.object(vim.tbl_map(with_objects, value))
    elseif type(value) == "table" and vim.list_contains(LISTED, key) then
      value = vim.tbl_map(with_objects, value)
    end
    copy[key] = value
  end
  return wire.object(copy)
end

---@param tools? stet.Tool[]
---@return stet.ToolSet
function M.new(tools)
  if type(tools) ~= "table" or not vim.islist(tools) then
    error("stet: attach needs { tools = { ... } }, with a list of tools", 0)
  end
  count = count + 1
  local set = { order = count, definitions = {}, runs = {} }
  for index, tool in ipairs(tools) do
    if type(tool) ~= "table" or type(tool.name) ~= "string" or not vim.is_callable(tool.run) then
      error(("stet: tool %d needs a name and a run function"):format(index), 0)
    end
    set.runs[tool.name] = tool.run
    set.definitions[index] = vim.deepcopy({
      name = tool.name,
      description = tool.description,
      inputSchema = with_objects(tool.input_schema),
      outputSchema = with_objects(tool.output_schema),
      codemode = tool.codemode,
    })
  end
  wire.check(set.definitions, "the set")
  return set
end

return M
