-- Adds up the steps of one call to its net effect on each path.
local model = require("stet.proposal")

---@class stet.Draft
---@field read fun(path: string): stet.Snapshot
---@field private changes stet.Change[] In the order of first touch
---@field private by_path table<string, stet.Change>
---@field private unknown table<string, stet.File>
local Draft = {}
Draft.__index = Draft

---@param read fun(path: string): stet.Snapshot
---@return stet.Draft
function Draft.new(read)
  return setmetatable({ read = read, changes = {}, by_path = {}, unknown = {} }, Draft)
end

---@param path string
---@return string? # What the agent takes the file on disk to hold
function Draft:original(path)
  return self.read(path).lossy or self.read(path).bytes
end

---@param path string
---@return string? # What the file holds after the steps so far
function Draft:get(path)
  if self.by_path[path] then
    return self.by_path[path].after
  end
  return self:original(path)
end

---@param path string
---@param bytes? string Nil removes the file
---@param from? string The path that this content is moved from
function Draft:set(path, bytes, from)
  local change = self.by_path[path]
  if not change then
    change = { path = path, before = self.read(path).bytes }
    self.by_path[path] = change
    table.insert(self.changes, change)
  end
  change.after = bytes
  change.from = from and (self.by_path[from] and self.by_path[from].from or from) or change.from
end

---Records a step whose result can't be known.
---@param path string
---@param why string
---@param step { kind?: stet.Kind, from?: string, diff?: string }
function Draft:give_up(path, why, step)
  local before = self.read(step.from or path)
  local exists = before.bytes or before.unreadable
  self:set(path, "")
  self.unknown[path] = model.file({
    path = path,
    kind = step.kind or exists and "update" or "add",
    from = step.from,
    before = before.bytes,
    unknown = before.unreadable and ("Can't be previewed: %s."):format(before.unreadable) or why,
    diff = step.diff,
  })
end

---@param path string
---@return boolean
function Draft:is_unknown(path)
  return self.unknown[path] ~= nil
end

---@return stet.File[]
function Draft:files()
  local names = {}
  for _, change in ipairs(self.changes) do
    local real = change.after and #self.changes > 1 and vim.uv.fs_realpath(change.path)
    for _, path in ipairs(names[real] and { names[real], change.path } or {}) do
      self:give_up(path, "This change writes one file under two names, so its result can't be known.", {})
    end
    names[real or change.path] = real and change.path or nil
    if self.read(change.path).unreadable and not self.unknown[change.path] then
      self:give_up(change.path, "", { kind = not change.after and "delete" or nil })
    end
  end
  local files = {}
  for _, file in ipairs(model.from_changes(self.changes)) do
    file.lossy = self.read(file.from or file.path).lossy
    if file.lossy and file.after and file.after:find("\239\191\189", 1, true) then
      file.warnings.lossy = "Not valid UTF-8: accepted whole, the agent replaces those bytes with U+FFFD."
    end
    table.insert(files, self.unknown[file.path] or file)
  end
  return files
end

return Draft
