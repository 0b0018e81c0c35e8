-- Edits JSON as text, so that the rest of a user's file keeps its order, layout and numbers.
local M = {}

---A value and where it lies. In an object, `first` is the start of its key.
---@class stet.JsonNode
---@field key? string
---@field first integer
---@field open integer The start of the value
---@field last integer
---@field children stet.JsonNode[]

---@param json string
---@param position integer At an opening quote
---@return integer
local function string_end(json, position)
  repeat
    position = assert(json:find('["\\]', position + 1))
    local is_escape = json:sub(position, position) == "\\"
    position = position + (is_escape and 1 or 0)
  until not is_escape
  return position
end

---@param json string Valid
---@param position? integer
---@return stet.JsonNode
function M.parse(json, position)
  local open = assert(json:find(position and "[^%s,:]" or "[{[]", position))
  local sign, node = json:sub(open, open), { first = open, open = open, children = {} }
  if sign ~= "{" and sign ~= "[" then
    node.last = sign == '"' and string_end(json, open) or select(2, json:find("^[^%s,%]}]+", open))
    return node
  end
  node.last = assert(json:find("[^%s,]", open + 1))
  while not json:find("^[%]}]", node.last) do
    local child = M.parse(json, node.last)
    if sign == "{" then
      local key = vim.json.decode(json:sub(child.open, child.last))
      child = vim.tbl_extend("force", M.parse(json, child.last + 1), { key = key, first = child.first })
    end
    table.insert(node.children, child)
    node.last = assert(json:find("[^%s,]", child.last + 1))
  end
  return node
end

---@param node? stet.JsonNode
---@param key string
---@return stet.JsonNode?
function M.member(node, key)
  return node and vim.iter(node.children):rfind(function(child)
    return child.key == key
  end)
end

---@param json string
---@param parent stet.JsonNode
---@param entry string A value, or a key and its value
---@return string
function M.append(json, parent, entry)
  local last, newline = parent.children[#parent.children], json:match("\r?\n") or "\n"
  if last then
    local gap = json:sub(parent.open + 1, parent.children[1].first - 1)
    return json:sub(1, last.last) .. "," .. gap .. entry .. json:sub(last.last + 1)
  end
  local outer = json:sub(1, parent.first - 1):match(".*\n([ \t]*)") or ""
  local inner = outer .. (json:match("\n([ \t]+)") or "  ")
  return json:sub(1, parent.open) .. newline .. inner .. entry .. newline .. outer .. json:sub(parent.last)
end

---@param json string
---@param parent stet.JsonNode
---@param child stet.JsonNode
---@return string
function M.remove(json, parent, child)
  for i, other in ipairs(parent.children) do
    local previous, following = parent.children[i - 1], parent.children[i + 1]
    if other == child and previous then
      return json:sub(1, previous.last) .. json:sub(child.last + 1)
    elseif other == child and following then
      return json:sub(1, child.first - 1) .. json:sub(following.first)
    end
  end
  return json:sub(1, parent.open) .. json:sub(parent.last)
end

---@param value table|string|number|boolean
---@param space? string Default: one
---@return string # On one line, with sorted keys
function M.encode(value, space)
  space = space or " "
  if type(value) ~= "table" then
    return (vim.json.encode(value):gsub("\\(.)", { ["/"] = "/" }))
  end
  local members = {}
  for key, member in vim.spairs(value) do
    table.insert(members, (type(key) == "string" and M.encode(key) .. ":" .. space or "") .. M.encode(member, space))
  end
  local listed = table.concat(members, "," .. space)
  return vim.islist(value) and "[" .. listed .. "]" or "{" .. space .. listed .. space .. "}"
end

return M
