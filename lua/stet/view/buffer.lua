-- The scratch buffers that a review is made of.
local selection = require("stet.selection")

local M = {}

-- Each edit costs diff mode a pass over all hunks.
local MAX_SEPARATE_EDITS = 50

---Runs `action` with no autocommands, so that other plugins never see a review half built.
---@generic T
---@param action fun(): T?
---@return T
function M.quietly(action)
  local ignored = vim.o.eventignore
  vim.o.eventignore = "all"
  local ok, result = xpcall(action, debug.traceback)
  vim.o.eventignore = ignored
  if not ok then
    error(result, 0)
  end
  return result
end

---@return integer
function M.create()
  return M.quietly(function()
    local buffer = vim.api.nvim_create_buf(false, true)
    vim.bo[buffer].modifiable = false
    vim.bo[buffer].undofile = false
    vim.bo[buffer].synmaxcol = 500
    return buffer
  end)
end

---@param buffer integer
---@param name string
function M.name(buffer, name)
  M.quietly(function()
    vim.api.nvim_buf_set_name(buffer, ("stet://%d/%s"):format(buffer, (name:gsub("%c", "?"))))
  end)
end

---@param buffer? integer
---@return boolean
function M.is_alive(buffer)
  return buffer ~= nil and vim.api.nvim_buf_is_loaded(buffer)
end

---@param buffer? integer
function M.delete(buffer)
  if buffer and vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
end

---@param buffer integer
---@return string[] # None for an empty buffer, which the API does not tell from one blank line
function M.lines(buffer)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
  local is_empty = #lines == 1 and lines[1] == "" and vim.api.nvim_buf_call(buffer, vim.fn.wordcount).bytes == 0
  return is_empty and {} or lines
end

---@param buffer integer
---@param undoable boolean Whether the change is one undo step; otherwise any change clears the undo history
---@param change fun()
local function modify(buffer, undoable, change)
  local options = vim.bo[buffer]
  local modifiable, levels = options.modifiable, options.undolevels
  -- Setting 'undolevels' also closes the undo block.
  options.modifiable, options.undolevels = true, undoable and levels or -1
  change()
  options.modifiable, options.undolevels = modifiable, levels
end

---@param buffer integer
---@param lines string[]
---@param held? string[] What it holds, so that the start and the end that stay need not be set again
function M.fill(buffer, lines, held)
  local head, tail = require("stet.display").shared(held or {}, lines)
  modify(buffer, false, function()
    vim.api.nvim_buf_set_lines(buffer, head, -1 - tail, false, vim.list_slice(lines, head + 1, #lines - tail))
  end)
end

---Shows highlighted lines, and leaves the cursor alone where they are the same as before.
---@param buffer integer
---@param namespace integer
---@param lines string[]
---@param marks [integer, integer, vim.api.keyset.set_extmark][]
function M.panel(buffer, namespace, lines, marks)
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buffer, 0, -1, false)) then
    M.fill(buffer, lines)
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(mark))
  end
end

---@param buffer integer
---@param lines string[] What it holds
---@param edits stet.Edit[]
---@param options { undoable: boolean, spared: integer[] } `spared`: lines whose marks must stay
function M.edit(buffer, lines, edits, options)
  edits = #edits > MAX_SEPARATE_EDITS and selection.coalesced(edits, lines, options.spared) or edits
  modify(buffer, options.undoable, function()
    for i = #edits, 1, -1 do
      vim.api.nvim_buf_set_lines(buffer, edits[i].start, lines[1] and edits[i].stop or -1, true, edits[i].lines)
    end
  end)
end

return M
