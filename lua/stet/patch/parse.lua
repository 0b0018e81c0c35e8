-- Reads a patch's operations.

---@class stet.Chunk
---@field anchor? string
---@field old string[]
---@field new string[]
---@field context table<integer, integer> For a new line that is context, which of the old ones it is
---@field at_end? boolean

---@class stet.Operation
---@field kind "add"|"update"|"delete"
---@field name string
---@field move_to? string
---@field chunks stet.Chunk[] An add has one, of new lines

local KINDS = { Add = "add", Update = "update", Delete = "delete" }

---@param chunk? stet.Chunk
---@return boolean
local function is_empty(chunk)
  return not chunk or #chunk.old + #chunk.new == 0
end

---@param operation stet.Operation
---@param line string
---@param dialect stet.Dialect
---@return boolean well_formed
local function parse_body_line(operation, line, dialect)
  local chunks, is_update = operation.chunks, operation.kind == "update"
  local chunk = chunks[#chunks]
  local sign = line == "" and dialect.blank_is_context and " " or line:sub(1, 1)
  if vim.startswith(line, "*** Move to:") then
    operation.move_to = vim.trim(line:sub(13))
    return is_update and not chunk
  elseif vim.startswith(line, "*** End of File") and chunk then
    chunk.at_end = dialect.honours_end_of_file
    return is_update and not is_empty(chunk)
  elseif vim.startswith(line, "@@") then
    local anchor = dialect.indented_anchors and line:match("^@@ (.*%S)") or vim.trim(line:sub(3))
    table.insert(chunks, { anchor = anchor ~= "" and anchor or nil, old = {}, new = {}, context = {} })
    return is_update and not line:find("^@@%S") and not (chunk and is_empty(chunk))
  elseif not sign:find("[ +-]") or (chunk and chunk.at_end) or (line == "" and is_update and not chunk) then
    return line == ""
  end
  chunk = chunk or { old = {}, new = {}, context = {} }
  chunks[1] = chunks[1] or chunk
  chunk.old[#chunk.old + 1] = sign ~= "+" and line:sub(2) or nil
  chunk.new[#chunk.new + 1] = sign ~= "-" and line:sub(2) or nil
  if sign == " " then
    chunk.context[#chunk.new] = #chunk.old
  end
  return is_update or (operation.kind == "add" and sign == "+")
end

---Lenient: it reads past what is malformed, and names the first such fault.
---@param patch string
---@param dialect stet.Dialect
---@return stet.Operation[]
---@return string? fault
return function(patch, dialect)
  local operations, fault, ended = {}, nil, false
  for line in vim.gsplit(patch, "\n", { plain = true }) do
    line = dialect.strips_cr and line:gsub("\r\r?$", "") or line
    local operation = operations[#operations]
    -- Inside an update, a line that starts with a blank is context.
    local marker = operation and operation.kind == "update" and line or line:match("^%s*(.*)")
    local word, name = marker:match("^%*%*%* (%a+) File:(.*)")
    if ended then
      fault = fault or line:find("^%*%*%*") and "it goes on after *** End Patch"
    elseif KINDS[word] then
      table.insert(operations, { kind = KINDS[word], name = vim.trim(name), chunks = {} })
    elseif vim.startswith(marker, "*** End Patch") then
      ended = true
    elseif operation and not parse_body_line(operation, line, dialect) then
      fault = fault or ("this line is out of place: %q"):format(line:sub(1, 200))
    end
  end
  for _, operation in ipairs(operations) do
    if operation.kind == "update" and is_empty(operation.chunks[#operation.chunks]) then
      fault = fault or ("a hunk for %s is empty"):format(operation.name)
    end
  end
  local framed = ended and patch:find("*** Begin Patch", 1, true)
  return operations, fault or not framed and "it must lie between *** Begin Patch and *** End Patch" or nil
end
