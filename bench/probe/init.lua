-- Notes when new buffers are painted and when Neovim freezes, whichever plugin is the cause.
local M = {}

local FREEZE_MS = 8

local seen, painting, last_tick = {}, false, os.clock()

local function now()
  local seconds, microseconds = vim.uv.gettimeofday()
  return seconds * 1000 + microseconds / 1000
end

function M.reset()
  M.ready, M.longest, seen = nil, 0, {}
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    seen[vim.api.nvim_win_get_buf(window)] = true
  end
end

-- When the last paint or freeze ended and how long the longest freeze was, once all has been quiet for a while.
function M.result(quiet)
  return M.ready and now() - M.ready > quiet and { ready = M.ready, longest = M.longest }
end

vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace("bench"), {
  on_win = function(_, _, buffer)
    painting, seen[buffer] = painting or not seen[buffer], true
    return false
  end,
  on_end = function()
    if painting then
      painting = false
      -- Scheduled, so that it counts only once Neovim can take a key.
      vim.schedule(function()
        M.ready = now()
      end)
    end
  end,
})

-- Processor time, so that another process's load is not taken for a freeze.
vim.uv.new_timer():start(4, 4, function()
  local busy = (os.clock() - last_tick) * 1000
  last_tick, M.longest = os.clock(), math.max(M.longest or 0, busy)
  if M.ready and busy > FREEZE_MS then
    M.ready = now()
  end
end)

_G.probe = M
