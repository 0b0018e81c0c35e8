-- Files as an agent's tool finds them.
local M = {}

---For each range of lead bytes: the last of them, how many bytes follow, and the range of the first that does.
-- stylua: ignore
local SEQUENCES = {
  { 0xC1, 1, 1, 0 }, { 0xDF, 1, 0x80, 0xBF }, { 0xE0, 2, 0xA0, 0xBF }, { 0xEC, 2, 0x80, 0xBF }, { 0xED, 2, 0x80, 0x9F },
  { 0xEF, 2, 0x80, 0xBF }, { 0xF0, 3, 0x90, 0xBF }, { 0xF3, 3, 0x80, 0xBF }, { 0xF4, 3, 0x80, 0x8F }, { 0xFF, 1, 1, 0 },
}
local REPLACEMENT = "\u{fffd}"

---@param bytes string One byte that is not ASCII, and the continuation bytes after it
---@return string?
local function mend(bytes)
  local lead, second = bytes:byte(1, 2)
  for _, sequence in ipairs(SEQUENCES) do
    local last, more, low, high = unpack(sequence)
    if lead <= last then
      local length = second and second >= low and second <= high and math.min(#bytes, more + 1) or 1
      return (length > more and bytes:sub(1, length) or REPLACEMENT) .. REPLACEMENT:rep(#bytes - length)
    end
  end
end

---@param bytes string
---@return string # What a UTF-8 decoder makes of them
function M.decoded(bytes)
  return (bytes:gsub("[\128-\255][\128-\191]*", mend))
end

---@param read fun(path: string): stet.Snapshot
---@return stet.Draft
function M.draft(read)
  local known = {}
  return require("stet.draft").new(function(path)
    if not known[path] then
      local file = read(path)
      local decoded = file.bytes and M.decoded(file.bytes)
      known[path] = vim.tbl_extend("force", file, { lossy = decoded ~= file.bytes and decoded or nil })
    end
    return known[path]
  end)
end

---@param directory string
---@param name string
---@return string
function M.resolve(directory, name)
  local is_absolute = name:find("^/") or (vim.fn.has("win32") == 1 and name:find("^%a:[/\\]"))
  return vim.fs.normalize(is_absolute and name or directory .. "/" .. name, { expand_env = false })
end

return M
