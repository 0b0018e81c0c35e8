-- Which mark each path gets. Paths are compared without symbolic links, since an agent and a tree may differ in those.
local model = require("stet.proposal")

local M = {}

---`move` is where a file arrives, `leave` where it was, and `inside` a folder above any mark.
---@alias stet.Mark stet.Kind|"leave"|"inside"

---@class stet.Missing
---@field name string
---@field folder boolean

---@class stet.Marks
---@field kinds table<string, stet.Mark> By real path
---@field of fun(path: string, folder?: boolean): stet.Mark?
---@field missing fun(folder: string): stet.Missing[] What the folder does not hold yet, folders first

---Each costs an explorer a pass over its whole tree.
local MAX_MISSING = 200

---@param path string
---@return string # The path, cut after its first part that does not exist
function M.first_missing(path)
  for parent in vim.fs.parents(path) do
    if vim.uv.fs_stat(parent) then
      break
    end
    path = parent
  end
  return path
end

---@param proposals stet.Proposal[]
---@return stet.Marks
function M.collect(proposals)
  local kinds, missing, folders, room = {}, {}, {}, MAX_MISSING
  local real_file

  local function real_folder(path)
    folders[path] = folders[path]
      or vim.uv.fs_realpath(path)
      or vim.fs.dirname(path) == path and path
      or real_file(path)
    return folders[path]
  end

  function real_file(path)
    return vim.fs.joinpath(real_folder(vim.fs.dirname(path)), vim.fs.basename(path))
  end

  local function mark(path, kind, folder)
    local known, parent = kinds[path], vim.fs.dirname(path)
    local absent = room > 0 and (folder or kind == "add" or kind == "move") and not vim.uv.fs_lstat(path)
    kinds[path] = folder and absent and "add" or kind
    if absent and not known then
      missing[parent] = missing[parent] or {}
      table.insert(missing[parent], { name = vim.fs.basename(path), folder = folder })
    end
    if parent ~= path and not kinds[parent] then
      mark(parent, "inside", true)
    end
    room = room - (absent and 1 or 0)
  end

  for _, proposal in ipairs(proposals) do
    for _, file in ipairs(proposal.files) do
      if not model.is_left_out(file) then
        mark(real_file(file.path), file.kind, false)
        if file.from then
          mark(real_file(file.from), "leave", false)
        end
      end
    end
  end
  for _, names in pairs(missing) do
    table.sort(names, function(a, b)
      return a.folder and not b.folder or a.folder == b.folder and a.name < b.name
    end)
  end

  return {
    kinds = kinds,
    of = function(path, folder)
      return kinds[real_file(path)] or folder and kinds[real_folder(path)] or nil
    end,
    missing = function(folder)
      return missing[real_folder(folder)] or {}
    end,
  }
end

return M
