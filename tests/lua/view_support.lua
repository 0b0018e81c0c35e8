-- What the view's specs share: a clean editor around each case, and ways to look at the review.
local agent = require("support.agent")
local stage = require("stet.view.stage")

local M = { told = {} }

function M.isolate(busted)
  local notify, input = vim.notify, vim.ui.input
  local function clean()
    agent.reset()
    stage.dismiss()
    vim.api.nvim_create_augroup("spec", {})
    vim.cmd("silent tabnew | silent tabonly! | silent %bwipeout!")
    vim.cmd("set diffopt& diffexpr& noswapfile")
    vim.wait(0)
  end
  busted.before_each(function()
    vim.notify = function(text)
      table.insert(M.told, text)
    end
    clean()
    M.told = {}
    require("stet").setup({ pause = 0 })
  end)
  busted.after_each(function()
    clean()
    require("stet").setup()
    vim.notify, vim.ui.input = notify, input
  end)
end

function M.on(event, callback)
  vim.api.nvim_create_autocmd(event, { group = "spec", callback = callback })
end

function M.type(keys)
  vim.g.spec_keys = vim.keycode(keys)
  vim.cmd("silent call feedkeys(g:spec_keys, 'tx')")
end

function M.window(role)
  return stage.scene and stage.scene.windows.ids[role]
end

function M.lines(role)
  return vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(M.window(role)), 0, -1, false)
end

function M.winbar(role)
  local window = M.window(role)
  return vim.api.nvim_eval_statusline(vim.wo[window].winbar, { winid = window, use_winbar = true, maxwidth = 300 }).str
end

-- The text of a window's virtual lines.
function M.virtual(role)
  local rows = {}
  local buffer = vim.api.nvim_win_get_buf(M.window(role))
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, -1, 0, -1, { details = true })) do
    for _, chunks in ipairs(mark[4].virt_lines or {}) do
      rows[#rows + 1] = vim.trim(vim.iter(chunks):fold("", function(row, chunk)
        return row .. chunk[1]
      end))
    end
  end
  return rows
end

function M.counts()
  vim.wait(0)
  return { #vim.api.nvim_list_bufs(), #vim.api.nvim_list_wins(), #vim.api.nvim_list_tabpages() }
end

-- "line 1\n" to "line <count>\n", with some lines replaced.
function M.numbered(count, changes)
  local lines = {}
  for i = 1, count do
    lines[i] = (changes or {})[i] or ("line %d\n"):format(i)
  end
  return table.concat(lines)
end

function M.after(index)
  return require("stet").pending()[1].files[index or 1].after
end

-- Short files over a small alphabet, with every kind of ending, mark and odd byte.
function M.random_bytes()
  local texts = { "a", "b", "c", "", "\233", "x\ry", "␊", "\\ No newline at end of file" }
  local endings = ({ { "\n" }, { "\r\n" }, { "\r\n", "\r\n", "\n" } })[math.random(3)]
  local pieces = { math.random(4) == 1 and "\239\187\191" or "" }
  for _ = 1, math.random(0, 9) do
    vim.list_extend(pieces, { texts[math.random(#texts)], endings[math.random(#endings)] })
  end
  return table.concat(pieces, "", 1, #pieces - (math.random(3) == 1 and 1 or 0))
end

return M
