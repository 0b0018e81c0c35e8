-- Tells agents where this Neovim listens and which folders it has open. src/discovery.ts reads it.
local M = {}

-- Not stdpath(): agents must find the folder whatever NVIM_APPNAME is.
M.folder = vim.fs.joinpath(vim.uv.os_homedir() or "", ".local", "state", "stet", "neovims")
M.file = vim.fs.joinpath(M.folder, vim.uv.os_getpid() .. ".json")
M.log = vim.fs.joinpath(vim.fn.stdpath("log") --[[@as string]], "stet.log")

---Why this Neovim could not announce itself.
---@type string?
M.problem = nil

local focused = 0
local written = ""

---@return string[] # The global, tab-local and window-local working directories
function M.directories()
  local found = { [vim.fn.getcwd(-1, -1)] = true }
  for _, window in ipairs(vim.fn.getwininfo()) do
    found[vim.fn.getcwd(window.winnr, window.tabnr)] = true
    found[vim.fn.getcwd(-1, window.tabnr)] = true
  end
  return vim
    .iter(vim.spairs(found))
    :map(function(directory)
      return (vim.uv.fs_realpath(directory))
    end)
    :totable()
end

local function socket()
  for _, address in ipairs(vim.fn.serverlist()) do
    if address:find("[/\\]") then
      return vim.uv.fs_realpath(address) or address
    end
  end
  return vim.fn.serverstart()
end

local function write()
  local announcement = vim.json.encode({
    pid = vim.uv.os_getpid(),
    socket = socket(),
    directories = M.directories(),
    focused = focused,
    log = M.log,
  })
  if announcement == written and vim.uv.fs_stat(M.file) then
    return
  end
  vim.fn.mkdir(M.folder, "p", "0700")
  local folder = assert(vim.uv.fs_stat(M.folder))
  if vim.uv.getuid and (folder.uid ~= vim.uv.getuid() or folder.mode % 64 ~= 0) then
    error(("%s must belong to you and be closed to others (chmod 700)"):format(M.folder), 0)
  end
  vim.fn.writefile({ announcement }, M.file .. ".new", "S")
  assert(vim.uv.fs_rename(M.file .. ".new", M.file))
  written = announcement
end

local function announce()
  if vim.v.exiting == vim.NIL then
    M.problem = select(2, pcall(write))
  end
end

local function focus()
  focused = math.floor(require("stet.origins").now())
  announce()
end

function M.start()
  local group = vim.api.nvim_create_augroup("stet.announce", {})
  vim.api.nvim_create_autocmd({ "UIEnter", "FocusGained", "VimResume" }, { group = group, callback = focus })
  vim.api.nvim_create_autocmd({ "DirChanged", "TabClosed" }, { group = group, callback = announce })
  vim.api.nvim_create_autocmd("VimLeavePre", {
    group = group,
    callback = function()
      vim.uv.fs_unlink(M.file)
    end,
  })
  if #vim.api.nvim_list_uis() > 0 then
    focus()
  else
    announce()
  end
end

return M
