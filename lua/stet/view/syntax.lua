-- Syntax colours for buffers that have no 'filetype', so that no language server or ftplugin ever sees them.
local buffer = require("stet.view.buffer")

local M = {}

-- Tree-sitter parses a whole buffer before its first paint.
local MAX_TREESITTER_BYTES = 32 * 1024
-- Many syntax files look back to the top of the file from the end of each fold.
local SYNC = "syntax sync minlines=20 maxlines=100"
-- Python's looks only for unindented definitions, and colours a file inside out if it starts within a docstring.
local PYTHON_SYNC = [[
  syntax sync clear
  syntax sync match pythonSync grouphere NONE "^ *\%(def\|class\|async def\) \h\w*[(:]"
  syntax sync maxlines=200
]]
local SPARE_MS = 1000

---Empty buffers that have loaded the syntax of a file that is about to be proposed.
---@type { path: string, filetype?: string, buffers: integer[], timer: uv.uv_timer_t }?
local spare

---@param filetype string
---@return string? # Its language, where the user already highlights it: compiling the queries would freeze
local function treesitter_language(filetype)
  local highlighter = package.loaded["vim.treesitter.highlighter"]
  local language = highlighter and (vim.treesitter.language.get_lang(filetype) or filetype)
  for other, active in pairs(highlighter and highlighter.active or {}) do
    if active.tree:lang() == language and vim.bo[other].filetype ~= "" then
      return language
    end
  end
end

---@param target integer
---@param filetype? string
local function load(target, filetype)
  if vim.g.syntax_on and vim.bo[target].syntax ~= (filetype or "") then
    vim.api.nvim_buf_call(target, function()
      -- A faulty syntax file must not keep the review from opening.
      vim.cmd("silent! let &l:syntax = " .. vim.fn.string(filetype or "OFF"))
      vim.cmd(filetype == "python" and PYTHON_SYNC or SYNC)
    end)
  end
end

function M.discard_spare()
  if spare then
    vim.tbl_map(buffer.delete, spare.buffers)
    if not spare.timer:is_closing() then
      spare.timer:close()
    end
    spare = nil
  end
end

---@param path string
function M.prepare(path)
  M.discard_spare()
  local filetype = vim.filetype.match({ filename = path })
  if filetype and not treesitter_language(filetype) then
    local buffers = { buffer.create(), buffer.create() }
    spare = { path = path, filetype = filetype, buffers = buffers, timer = vim.defer_fn(M.discard_spare, SPARE_MS) }
    load(buffers[1], filetype)
    load(buffers[2], filetype)
  end
end

---@param path string
---@return integer # An empty buffer
function M.buffer_for(path)
  local ready = spare and spare.path == path and table.remove(spare.buffers)
  return buffer.is_alive(ready or nil) and ready or buffer.create()
end

---@param path string
---@param target integer Holds the file's text
---@return string?
function M.filetype(path, target)
  return vim.bo[target].syntax ~= "" and vim.bo[target].syntax or vim.filetype.match({ filename = path, buf = target })
end

---@param target integer
---@param filetype? string
function M.start(target, filetype)
  local is_small = vim.api.nvim_buf_get_offset(target, vim.api.nvim_buf_line_count(target)) <= MAX_TREESITTER_BYTES
  local language = filetype and is_small and treesitter_language(filetype)
  if language then
    vim.treesitter.start(target, language)
  else
    load(target, filetype)
  end
end

---@param target integer
---@param line integer
---@param length integer How many bytes to look at
---@return table<integer, string|integer> # The highlight group of each byte that has one
function M.groups(target, line, length)
  local groups = {}
  local highlighter = package.loaded["vim.treesitter.highlighter"]
  local active = highlighter and highlighter.active[target]
  local query = active and vim.treesitter.query.get(active.tree:lang(), "highlights")
  if query then
    for id, node in query:iter_captures(active.tree:parse()[1]:root(), target, line - 1, line) do
      local name, top, left, bottom, right = query.captures[id], node:range()
      if top < line and bottom >= line - 1 and not name:find("^_") and not name:find("spell$") then
        for column = top == line - 1 and left + 1 or 1, bottom == line - 1 and math.min(right, length) or length do
          groups[column] = ("@%s.%s"):format(name, active.tree:lang())
        end
      end
    end
  elseif vim.bo[target].syntax ~= "" then
    vim.api.nvim_buf_call(target, function()
      local ids = vim.fn.eval(("map(range(1, %d), 'synID(%d, v:val, 1)')"):format(length, line))
      for column, id in ipairs(ids) do
        groups[column] = id > 0 and id or nil
      end
    end)
  end
  return groups
end

return M
