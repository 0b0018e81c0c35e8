-- Folds the unchanged stretches, where diff mode does not.
local M = {}

---@return integer # Unchanged lines to show around a hunk
function M.context()
  return math.max(tonumber(vim.o.diffopt:match("context:(%d+)")) or 6, 1)
end

M.OPTIONS = {
  foldenable = true,
  foldlevel = 0,
  foldminlines = 1,
  foldtext = [['⋯ ' . (v:foldend - v:foldstart + 1) . ' unchanged lines ']],
}

---@param window integer With 'foldmethod' manual
---@param hunks stet.Hunk[] Whose new side is in the window
function M.around(window, hunks)
  vim.api.nvim_win_call(window, function()
    local commands, context, first = { "normal! zE" }, M.context(), 1
    local function fold(last)
      commands[#commands + 1] = last > first and ("%d,%dfold"):format(first, last) or nil
    end
    for _, hunk in ipairs(hunks) do
      fold(hunk.new - context)
      first = hunk.new + hunk.added + context + 1
    end
    fold(vim.fn.line("$"))
    local view = vim.fn.winsaveview()
    vim.cmd(table.concat(commands, "\n"))
    vim.fn.winrestview(view)
  end)
end

---@param line integer Of the current window
function M.open(line)
  if vim.fn.foldclosed(line) ~= -1 then
    vim.cmd(line .. "foldopen!")
  end
end

---Folds anew if an edit has changed a folded line.
---@param window integer
---@param hunks stet.Hunk[]
function M.expose(window, hunks)
  local is_hiding = vim.api.nvim_win_call(window, function()
    return vim.iter(hunks):any(function(hunk)
      return vim.fn.foldclosed(hunk.new + 1) ~= -1 or vim.fn.foldclosed(hunk.new + hunk.added) ~= -1
    end)
  end)
  if is_hiding then
    M.around(window, hunks)
  end
end

return M
