-- The "*** Begin Patch" format. Agents apply it differently; a dialect holds the differences.
local text = require("stet.text")

local M = {}

---@class stet.Dialect
---@field strips_cr? boolean A carriage return at the end of a patch line is dropped
---@field blank_is_context? boolean An empty line in a chunk is context, and not skipped
---@field honours_end_of_file? boolean
---@field appends_before_blank? boolean A chunk of additions alone goes before a blank last line
---@field sequential? boolean A later operation on a path sees the result of an earlier one

---@class stet.Chunk
---@field anchor? string
---@field old string[]
---@field new string[]
---@field at_end? boolean

---@class stet.Operation
---@field kind "add"|"update"|"delete"
---@field name string
---@field move_to? string
---@field chunks stet.Chunk[] An add has one, of new lines

local KINDS = { Add = "add", Update = "update", Delete = "delete" }

---@param operation stet.Operation
---@param line string
---@param dialect stet.Dialect
local function parse_body_line(operation, line, dialect)
  local sign = line == "" and dialect.blank_is_context and " " or line:sub(1, 1)
  local chunks = operation.chunks
  if vim.startswith(line, "*** Move to:") then
    operation.move_to = vim.trim(line:sub(13))
  elseif vim.startswith(line, "*** End of File") and chunks[1] then
    chunks[#chunks].at_end = dialect.honours_end_of_file
  elseif vim.startswith(line, "@@") then
    local anchor = vim.trim(line:sub(3))
    table.insert(chunks, { anchor = anchor ~= "" and anchor or nil, old = {}, new = {} })
  elseif sign:find("[ +-]") and not (chunks[1] and chunks[#chunks].at_end) then
    chunks[1] = chunks[1] or { old = {}, new = {} }
    local chunk = chunks[#chunks]
    chunk.old[#chunk.old + 1] = sign ~= "+" and line:sub(2) or nil
    chunk.new[#chunk.new + 1] = sign ~= "-" and line:sub(2) or nil
  end
end

---Lenient: the agent is the judge of whether a patch is well formed.
---@param patch string
---@param dialect stet.Dialect
---@return stet.Operation[]
function M.parse(patch, dialect)
  local operations = {}
  for line in vim.gsplit(patch, "\n", { plain = true }) do
    line = dialect.strips_cr and line:gsub("\r$", "") or line
    local word, name = line:match("^%*%*%* (%a+) File:(.*)")
    if KINDS[word] then
      table.insert(operations, { kind = KINDS[word], name = vim.trim(name), chunks = {} })
    elseif vim.startswith(line, "*** End Patch") then
      break
    elseif operations[1] then
      parse_body_line(operations[#operations], line, dialect)
    end
  end
  return operations
end

local ASCII = { ["…"] = "...", ["\u{a0}"] = " " }
for ascii, typographic in pairs({ ["'"] = "‘’‚‛", ['"'] = "“”„‟", ["-"] = "‐‑‒–—―−" }) do
  for character in typographic:gmatch("...") do
    ASCII[character] = ascii
  end
end

---How lines are compared, strictest first.
---@type (fun(line: string): string)[]
local PASSES = {
  function(line)
    return line
  end,
  function(line)
    return line:match("^.*%S") or ""
  end,
  vim.trim,
  function(line)
    return vim.trim((line:gsub("[\194-\244][\128-\191]+", ASCII)))
  end,
}

---@param lines string[]
---@param wanted string[]
---@param from integer Lines to skip
---@param at_end? boolean
---@return integer? # How many lines come before the match
local function seek(lines, wanted, from, at_end)
  local last = #lines - #wanted
  for _, normal in ipairs(PASSES) do
    local pattern = vim.tbl_map(normal, wanted)
    local function matches(offset)
      for i, line in ipairs(pattern) do
        if normal(lines[offset + i]) ~= line then
          return false
        end
      end
      return true
    end
    if at_end and last >= from and matches(last) then
      return last
    end
    for offset = from, last do
      if matches(offset) then
        return offset
      end
    end
  end
end

---@class stet.Replacement
---@field at integer Lines before it
---@field removed integer
---@field new string[]
---@field order? integer

---@param lines string[]
---@param chunk stet.Chunk
---@param from integer
---@param dialect stet.Dialect
---@return stet.Replacement?
local function locate(lines, chunk, from, dialect)
  local old, new = chunk.old, chunk.new
  if #old == 0 then
    return { at = #lines - (dialect.appends_before_blank and lines[#lines] == "" and 1 or 0), removed = 0, new = new }
  end
  local at = seek(lines, old, from, chunk.at_end)
  if not at and #old > 1 and old[#old] == "" then
    old, new = vim.list_slice(old, 1, #old - 1), vim.list_slice(new, 1, #new - (new[#new] == "" and 1 or 0))
    at = seek(lines, old, from, chunk.at_end)
  end
  return at and { at = at, removed = #old, new = new }
end

---@param lines string[]
---@param chunks stet.Chunk[]
---@param dialect stet.Dialect
---@return stet.Replacement[]? # In file order
local function locate_all(lines, chunks, dialect)
  local replacements, from = {}, 0
  for i, chunk in ipairs(chunks) do
    local anchor = chunk.anchor and seek(lines, { chunk.anchor }, from)
    from = anchor and anchor + 1 or from
    local replacement = (anchor or not chunk.anchor) and locate(lines, chunk, from, dialect)
    if not replacement then
      return nil
    end
    replacement.order, replacements[i] = i, replacement
    from = replacement.removed > 0 and replacement.at + replacement.removed or from
  end
  table.sort(replacements, function(a, b)
    return a.at < b.at or (a.at == b.at and a.order < b.order)
  end)
  return replacements
end

---@param operation stet.Operation An add or an update
---@param before string
---@param dialect stet.Dialect
---@return string? # Nil where the patch does not apply
function M.apply(operation, before, dialect)
  local body, bom = text.strip_bom(before)
  local lines = vim.split(body, "\n", { plain = true })
  lines[#lines] = lines[#lines] ~= "" and lines[#lines] or nil
  local replacements = locate_all(lines, operation.chunks, dialect)
  if not replacements then
    return nil
  end
  local result, done = {}, 0
  for _, replacement in ipairs(replacements) do
    vim.list_extend(vim.list_extend(result, lines, done + 1, replacement.at), replacement.new)
    done = replacement.at + replacement.removed
  end
  vim.list_extend(result, lines, done + 1)
  return bom .. table.concat(result, "\n") .. (result[1] and result[#result] ~= "" and "\n" or "")
end

return M
