-- Syntax colours for buffers that have no 'filetype', so that no language server or ftplugin ever sees them.
local M = {}

-- Tree-sitter parses a whole buffer before its first paint.
local MAX_TREESITTER_BYTES = 32 * 1024
-- Many syntax files look back to the top of the file from the end of each fold.
local SYNC = "syntax sync minlines=20 maxlines=100"
-- Python's looks only for unindented definitions, and colours a file inside out if it starts within a docstring.
local PYTHON_SYNC = [[
  syntax sync clear
  syntax sync match pythonSync grouphere NONE "^ *\%(def\|class\|async def\) \h\w*[(:]"
  syntax sync maxlines=100
]]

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

---Loads a path's syntax into an empty buffer, unless tree-sitter may be used instead.
---@param target integer
---@param path string
function M.preload(target, path)
  local filetype = vim.filetype.match({ filename = path })
  if filetype and not treesitter_language(filetype) then
    load(target, filetype)
  end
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
