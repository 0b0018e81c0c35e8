-- Marks the files of open proposals in file explorers.
local M = {}

---One line of an explorer.
---@class stet.Row
---@field line integer
---@field path string
---@field folder? boolean
---@field open? boolean A folder whose files are listed
---@field name? string As it is drawn, if not the last part of `path`
---@field concealed? integer Bytes at the start of the line that take no room

---@class stet.Explorer
---@field module string Is loaded once the plugin is in use
---@field rows fun(buffer: integer, marks: stet.Marks): stet.Row[], string? In order, and the folder that holds them
---@field add_missing? fun(buffer: integer, marks: stet.Marks) Without it, files that don't exist yet are virtual lines
---@field reveal? fun(window: integer, path: string) The folder of `path` exists
---@field reload? fun() Files have been made or removed

---By filetype.
local EXPLORERS = { ["neo-tree"] = "neo_tree", NvimTree = "nvim_tree", oil = "oil" }

---@type stet.Marks?
local marks
local started, scheduled = false, false
---@type table<integer, true>
local watched = {}
---What has happened since the last drawing.
---@type { changed?: boolean, reveal?: string, reload?: boolean }
local news = {}

---@param buffer integer
---@return stet.Explorer?
local function explorer_of(buffer)
  local name = vim.api.nvim_buf_is_loaded(buffer) and EXPLORERS[vim.bo[buffer].filetype]
  local explorer = name and require("stet.marks." .. name)
  return explorer and package.loaded[explorer.module] and explorer or nil
end

local schedule

---Explorers rewrite their lines whenever they like, and not all of them say so.
---@param buffer integer
local function watch(buffer)
  watched[buffer] = watched[buffer]
    or vim.api.nvim_buf_attach(buffer, false, {
      on_lines = function()
        if marks then
          schedule()
        end
      end,
      on_detach = function()
        watched[buffer] = nil
      end,
    })
    or nil
end

---@param buffer integer
---@param explorer stet.Explorer
---@param now stet.Marks
---@param reveal? string
local function update(buffer, explorer, now, reveal)
  watch(buffer)
  if explorer.add_missing then
    explorer.add_missing(buffer, now)
  end
  require("stet.marks.draw").draw(buffer, explorer, now)
  for _, window in ipairs(reveal and explorer.reveal and vim.fn.win_findbuf(buffer) or {}) do
    -- The cursor of the window that the user is in stays put.
    if window ~= vim.api.nvim_get_current_win() then
      explorer.reveal(window, require("stet.marks.collect").first_missing(reveal --[[@as string]]))
    end
  end
end

local function refresh()
  local happened = news
  news = {}
  if happened.changed then
    local enabled = require("stet.config").options.marks.enabled
    marks = require("stet.marks.collect").collect(enabled and require("stet.queue").open or {})
  end
  local now = marks
  if not now then
    return
  end
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local explorer = explorer_of(buffer)
    if explorer then
      update(buffer, explorer, now, happened.reveal)
      if happened.reload and explorer.reload then
        explorer.reload()
      end
    end
  end
  marks = next(now.kinds) and now or nil
end

function schedule()
  if scheduled then
    return
  end
  scheduled = true
  -- Unlike vim.schedule(), a timer lets Neovim draw the review first.
  vim.defer_fn(function()
    scheduled = false
    local ok, problem = pcall(refresh)
    if not ok then
      marks = nil
      require("stet.log").warn("could not mark the file tree: " .. tostring(problem))
    end
  end, 1)
end

---@param event { match: string, data: { id: string, files: { path: string, kind: stet.Kind }[] } }
local function on_proposal(event)
  local options = require("stet.config").options.marks
  if not (options.enabled or marks) then
    return
  end
  local files = event.data.files
  news.changed = true
  if event.match == "StetProposal" and options.reveal and files[1] then
    news.reveal = news.reveal or files[1].path
  elseif event.match == "StetEnd" then
    news.reload = news.reload
      or vim.iter(files):any(function(file)
        local exists = vim.uv.fs_lstat(file.path) ~= nil
        return file.kind ~= "update" and exists == (file.kind ~= "delete")
      end)
  end
  schedule()
end

---Call before the first proposal is queued. Calling it again does nothing.
function M.start()
  if started then
    return
  end
  started = true
  local group = vim.api.nvim_create_augroup("stet.marks", {})
  vim.api.nvim_create_autocmd("User", {
    group = group,
    pattern = { "StetProposal", "StetUpdate", "StetAnswer", "StetEnd" },
    callback = on_proposal,
  })
  vim.api.nvim_create_autocmd({ "FileType", "BufWinEnter" }, {
    group = group,
    callback = function(event)
      if marks and EXPLORERS[vim.bo[event.buf].filetype] then
        schedule()
      end
    end,
  })
end

return M
