-- How the editor's tools name files, and keep to those that the agent may read.
local M = {}

local MAX_PLACES = 200

---@class stet.Place
---@field path string
---@field line integer
---@field column integer
---@field text string
---@field rank? integer Lower comes first

---@param call stet.ToolCall
---@param path string From the model
---@return string
function M.resolve(call, path)
  local is_absolute = path:find("^[/\\]") or path:find("^%a:[/\\]")
  return vim.fs.normalize(is_absolute and path or vim.fs.joinpath(call.directory, path), { expand_env = false })
end

---@param call stet.ToolCall
---@param path string
---@return string
function M.shown(call, path)
  return vim.startswith(path, call.directory .. "/") and path:sub(#call.directory + 2) or path
end

---@param buffer integer
---@return string? # Nil for a buffer that is no file
function M.of_buffer(buffer)
  if vim.bo[buffer].buftype == "" then
    return vim.api.nvim_buf_get_name(buffer):match(".+")
  end
end

---The refusal is the same whether or not the file exists.
---@param call stet.ToolCall
---@param path string
---@param callback fun()
function M.if_readable(call, path, callback)
  call:readable({ path }, function(readable)
    if readable[path] then
      callback()
    else
      call:fail("That file is outside the project, or OpenCode's rules do not let you read it without asking.")
    end
  end)
end

---@generic Item: { path: string }
---@param call stet.ToolCall
---@param items Item[]
---@param callback fun(items: Item[])
function M.keep_readable(call, items, callback)
  local paths = {}
  for _, item in ipairs(items) do
    paths[item.path] = true
  end
  call:readable(vim.tbl_keys(paths), function(readable)
    callback(vim.tbl_filter(function(item)
      return readable[item.path] == true
    end, items))
  end)
end

---@param call stet.ToolCall
---@param places stet.Place[] All readable
---@param otherwise string
function M.list(call, places, otherwise)
  table.sort(places, function(a, b)
    for _, field in ipairs({ "rank", "path", "line", "column" }) do
      if a[field] ~= b[field] then
        return a[field] < b[field]
      end
    end
    return false
  end)
  local lines = vim.tbl_map(function(place)
    return ("%s:%d:%d: %s"):format(M.shown(call, place.path), place.line, place.column, place.text)
  end, vim.list_slice(places, 1, MAX_PLACES))
  if #places > MAX_PLACES then
    table.insert(lines, ("and %d more"):format(#places - MAX_PLACES))
  end
  call:finish({ text = #lines > 0 and table.concat(lines, "\n") or otherwise })
end

return M
