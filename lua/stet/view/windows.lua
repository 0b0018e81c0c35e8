-- The windows of the review on show. Only these are ever changed or closed.
local buffer = require("stet.view.buffer")

local api = vim.api

---@alias stet.Role "text"|"list"|"notice"|"old"|"main"

---@class stet.Windows
---@field ids table<stet.Role, integer>
---@field buffers table<stet.Role, integer> What was put in each
---@field tab integer
---@field package origin integer The window that the user came from
---@field package sizes? { frame: table, command: string } Of the user's windows, before a split
local Windows = {}
Windows.__index = Windows

---From top to bottom; each but `old` spans the review's width.
local AROUND_MAIN = { "text", "list", "notice", "old" }
local MIN_SPLIT_COLUMNS = 60

---What a window could otherwise inherit from the one that it was split from.
local PLAIN = {
  diff = false,
  scrollbind = false,
  cursorbind = false,
  conceallevel = 0,
  foldenable = false,
  foldmethod = "manual",
  foldcolumn = "0",
  signcolumn = "no",
  statuscolumn = "",
  number = false,
  relativenumber = false,
  rightleft = false,
  spell = false,
  winhighlight = "",
  winbar = "",
}

---As :setlocal, so that nothing is passed on to the user's buffers.
---@param window integer
---@param options table<string, any>
function Windows.set(window, options)
  for name, value in pairs(options) do
    local scope = { win = window, scope = "local" }
    if api.nvim_get_option_value(name, scope) ~= value then
      api.nvim_set_option_value(name, value, scope)
    end
  end
end

---@param window integer
local function reset(window)
  Windows.set(window, PLAIN)
  -- Or CTRL-O would leave the review.
  api.nvim_win_call(window, function()
    vim.cmd.clearjumps()
  end)
end

---@return integer # The columns that are left beside sidebars, which take their width back from a split
local function room()
  local widths = {}
  for _, info in ipairs(vim.fn.getwininfo()) do
    local is_sidebar = vim.wo[info.winid].winfixwidth and info.width < vim.o.columns
    if info.tabnr == vim.fn.tabpagenr() and is_sidebar and api.nvim_win_get_config(info.winid).relative == "" then
      widths[info.wincol] = info.width + 1
    end
  end
  return vim.iter(vim.tbl_values(widths)):fold(vim.o.columns, function(left, width)
    return left - width
  end)
end

---@return boolean # Whether a split would be cramped, lie under a float, or join the user's own diff
local function needs_tab()
  return room() < MIN_SPLIT_COLUMNS
    or api.nvim_win_get_config(0).relative ~= ""
    or vim.iter(api.nvim_tabpage_list_wins(0)):any(function(window)
      return vim.wo[window].diff or vim.wo[window].scrollbind
    end)
end

---@return table # All that saved sizes depend on; where it differs, restoring them would grow the command line
local function frame()
  return { vim.fn.winlayout(), vim.o.lines, vim.o.columns, vim.fn.tabpagenr("$") > 1 }
end

---Opens the main window, without entering it.
---@param main integer Its buffer
---@param as_split boolean
---@return stet.Windows
function Windows.open(main, as_split)
  local self = setmetatable({ ids = {}, buffers = { main = main }, origin = api.nvim_get_current_win() }, Windows)
  buffer.quietly(function()
    if as_split and not needs_tab() then
      self.sizes = { frame = frame(), command = vim.fn.winrestcmd() }
      -- Forgets the hidden buffers of an earlier diff.
      vim.cmd("diffoff!")
      local width = math.floor(room() * 2 / 3)
      self.ids.main = api.nvim_open_win(main, false, { split = "right", win = -1, width = width })
    else
      vim.cmd("keepalt keepjumps tab sbuffer " .. main)
      self.ids.main = api.nvim_get_current_win()
      api.nvim_set_current_win(self.origin)
    end
    reset(self.ids.main)
  end)
  self.tab = api.nvim_win_get_tabpage(self.ids.main)
  return self
end

---@param role stet.Role
---@return boolean # Whether that window is there, and has not been given another buffer by the user
function Windows:holds(role)
  local window = self.ids[role]
  return window ~= nil and api.nvim_win_is_valid(window) and api.nvim_win_get_buf(window) == self.buffers[role]
end

---@return boolean
function Windows:is_intact()
  for role in pairs(self.ids) do
    if not self:holds(role) then
      return false
    end
  end
  return true
end

---@return stet.Role? # Of the current window
function Windows:focus()
  for role, window in pairs(self.ids) do
    if window == api.nvim_get_current_win() then
      return role
    end
  end
end

---@private
---@param role stet.Role
function Windows:remove(role)
  if self:holds(role) then
    Windows.set(self.ids[role], { diff = false })
    api.nvim_win_close(self.ids[role], true)
  end
  self.ids[role], self.buffers[role] = nil, nil
end

---Opens, closes and fills windows until they show just these buffers.
---@param wanted table<stet.Role, integer>
---@return boolean changed
function Windows:arrange(wanted)
  if vim.deep_equal(wanted, self.buffers) then
    return false
  end
  local focus = self:focus()
  -- A window only spans those that are split off after it, so all below a new one are made again.
  local is_rebuilding = false
  for _, role in ipairs(AROUND_MAIN) do
    is_rebuilding = is_rebuilding or (wanted[role] ~= nil and not self.ids[role])
    if is_rebuilding or not wanted[role] then
      self:remove(role)
    end
  end
  for role, window in pairs(self.ids) do
    if wanted[role] ~= self.buffers[role] then
      Windows.set(window, { diff = false })
      api.nvim_win_call(window, function()
        vim.cmd("keepalt buffer! " .. wanted[role])
      end)
      self.buffers[role] = wanted[role]
      reset(window)
    end
  end
  for _, role in ipairs(AROUND_MAIN) do
    if wanted[role] and not self.ids[role] then
      Windows.set(self.ids.main, { diff = false })
      local place = role == "old"
          and { split = "left", width = math.floor((api.nvim_win_get_width(self.ids.main) - 1) / 2) }
        or { split = "above", height = 1 }
      self.ids[role] = api.nvim_open_win(wanted[role], false, vim.tbl_extend("error", place, { win = self.ids.main }))
      self.buffers[role] = wanted[role]
      reset(self.ids[role])
      Windows.set(self.ids[role], { winfixheight = role ~= "old" })
    end
  end
  if focus then
    api.nvim_set_current_win(self.ids[focus] or self.ids.main)
  end
  return true
end

---Closes them all, and puts the user back where they were.
function Windows:close()
  local is_ours = api.nvim_get_current_tabpage() == self.tab and (self:focus() ~= nil or not self.sizes)
  local is_taken_over = self:focus() and not self:holds(assert(self:focus()))
  buffer.quietly(function()
    for role, window in pairs(self.ids) do
      if self:holds(role) then
        Windows.set(window, { diff = false })
      end
    end
  end)
  if is_ours and not is_taken_over and api.nvim_win_is_valid(self.origin) then
    vim.cmd(("silent! call win_gotoid(%d)"):format(self.origin))
  end
  for role, window in pairs(self.ids) do
    -- The last window of all can't be closed.
    if self:holds(role) and not pcall(api.nvim_win_close, window, true) then
      api.nvim_win_call(window, vim.cmd.enew)
    end
  end
  if self.sizes and vim.deep_equal(self.sizes.frame, frame()) then
    vim.cmd(self.sizes.command)
  end
end

return Windows
