-- Loads a file out of sight for a while, so that its language server attaches.
local M = {}

---How many loans each buffer that was loaded here has.
---@type table<integer, integer>
local loans = {}

---A buffer that the user has opened or changed meanwhile is theirs.
---@param buffer integer
local function give_back(buffer)
  loans[buffer] = loans[buffer] > 1 and loans[buffer] - 1 or nil
  if loans[buffer] or not vim.api.nvim_buf_is_loaded(buffer) then
    return
  end
  if not (vim.bo[buffer].buflisted or vim.bo[buffer].modified or vim.fn.win_findbuf(buffer)[1]) then
    vim.api.nvim_buf_delete(buffer, { unload = true })
  end
end

---@param path string
---@param ms integer
---@return integer buffer
function M.buffer(path, ms)
  local stat = vim.uv.fs_stat(path)
  if not stat or stat.type ~= "file" then
    error("There is no such file.", 0)
  end
  local buffer = vim.fn.bufadd(path)
  local was_loaded = vim.api.nvim_buf_is_loaded(buffer)
  if loans[buffer] or not was_loaded then
    loans[buffer] = (loans[buffer] or 0) + 1
    vim.defer_fn(function()
      give_back(buffer)
    end, ms)
  end
  -- The model may have written this file, and the user has not chosen to open it.
  local modelines = vim.go.modelines
  vim.go.modelines = 0
  local ok, problem = pcall(function()
    if not was_loaded then
      vim.fn.bufload(buffer)
    elseif vim.go.autoread and not vim.bo[buffer].modified then
      vim.cmd("checktime " .. buffer)
    end
  end)
  vim.go.modelines = modelines
  return ok and buffer or error(problem, 0)
end

return M
