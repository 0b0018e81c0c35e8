-- The installer of any agent whose hooks are commands.
local dependencies = require("stet.install.dependencies")
local disk = require("stet.disk")
local hook_file = require("stet.install.hook_file")

local M = {}

---For a hook that waits for the user.
M.DAY = 86400
---For any other: enough to fetch and build after an update.
M.MINUTES = 300

local EXECUTABLE = vim.fs.joinpath(dependencies.root, "bin", "stet.cjs")

---@class stet.HookSetup
---@field agent string
---@field title string
---@field program string
---@field folder [string, string] The variable that names its configuration folder, and the default in the home folder
---@field user_file string Within that folder
---@field project_file string
---@field own_file? string What the file starts as, where it is stet's alone
---@field entries fun(command: fun(event: string): string): stet.HookEntries
---@field next_step? string
---@field check? fun(path: string, content: string, folder: string): stet.Finding?

---@param word string
---@return string
local function quoted(word)
  return word:find("[^%w/._-]") and "'" .. word:gsub("'", [['\'']]) .. "'" or word
end

---@return string # In full, as an agent may run its hooks with another PATH
local function node()
  local path = vim.fn.exepath("node")
  -- fnm gives each shell a link of its own, which goes with it.
  return path:find("fnm_multishells") and vim.uv.fs_realpath(path) or path
end

---@param setup stet.HookSetup
---@return stet.HookEntries
local function wanted(setup)
  return setup.entries(function(event)
    -- With no shell left in between, a hook notices when its agent dies.
    return ("exec %s %s hook %s %s"):format(quoted(node()), quoted(EXECUTABLE), setup.agent, event)
  end)
end

---@param setup stet.HookSetup
---@return string
local function config_folder(setup)
  return vim.env[setup.folder[1]] or vim.fs.joinpath(assert(vim.uv.os_homedir()), setup.folder[2])
end

---@param setup stet.HookSetup
---@param project? string
---@return string
local function path_of(setup, project)
  return vim.fs.joinpath(project or config_folder(setup), project and setup.project_file or setup.user_file)
end

---@param setup stet.HookSetup
---@param project? string
---@return string
local function install(setup, project)
  local path = path_of(setup, project)
  local content = hook_file.read(path) or setup.own_file or "{}\n"
  if not vim.deep_equal(hook_file.entries(content, setup.agent), wanted(setup)) then
    disk.write(path, hook_file.with(hook_file.without(content, setup.agent), wanted(setup)))
  end
  return ("installed in %s; restart %s%s"):format(vim.fn.fnamemodify(path, ":~"), setup.title, setup.next_step or "")
end

---@param setup stet.HookSetup
---@param project? string
---@return string
local function uninstall(setup, project)
  local path = path_of(setup, project)
  local content = hook_file.read(path)
  local rest = content and hook_file.without(content, setup.agent)
  if rest == content then
    return ("%s has no hooks of stet's; nothing to remove"):format(path)
  end
  disk.write(path, rest ~= setup.own_file and rest or nil)
  return ("removed from %s; restart %s"):format(path, setup.title)
end

---@param setup stet.HookSetup
---@param project? string
---@return stet.Finding[]
local function check_file(setup, project)
  local path, cure = path_of(setup, project), "Run :Stet install " .. setup.agent .. (project and " project" or "")
  local ok, content = pcall(hook_file.read, path)
  if not ok then
    return { { level = "error", text = content, cure = "Mend the file" } }
  elseif not content or not hook_file.handlers(content, setup.agent)[1] then
    return {}
  elseif not vim.deep_equal(hook_file.entries(content, setup.agent), wanted(setup)) then
    return {
      { level = "warn", text = path .. " has hooks for another version or copy of stet, or of Node", cure = cure },
    }
  end
  return {
    { level = "ok", text = "installed in " .. path },
    setup.check and setup.check(path, content, config_folder(setup)),
  }
end

---@param setup stet.HookSetup
---@return stet.Finding[]
local function check(setup)
  local findings = check_file(setup)
  if path_of(setup, vim.fn.getcwd()) ~= path_of(setup) then
    vim.list_extend(findings, check_file(setup, vim.fn.getcwd()))
  end
  local cure = "Run :Stet install " .. setup.agent
  if not findings[1] then
    local is_there = vim.fn.executable(setup.program) == 1
    return {
      {
        level = "info",
        text = is_there and "not installed" or setup.program .. " is not on PATH",
        cure = is_there and cure or nil,
      },
    }
  elseif not vim.uv.fs_stat(vim.fs.joinpath(dependencies.root, "dist", "hooks", setup.agent .. ".cjs")) then
    table.insert(findings, { level = "warn", text = "the hooks are not built", cure = cure })
  end
  return findings
end

---@param setup stet.HookSetup
---@return stet.Installer
function M.installer(setup)
  local installer = {}
  function installer.prepare(done)
    if #dependencies.missing() > 0 then
      require("stet.log").notify("fetching packages…")
    end
    dependencies.run({ "node", EXECUTABLE, "build" }, nil, done)
  end
  for name, action in pairs({ install = install, uninstall = uninstall, check = check }) do
    installer[name] = function(project)
      return action(setup, project)
    end
  end
  return installer
end

---An entry in the format that has handlers in groups.
---@param command string
---@param matcher? string
---@param fields? table
---@return table
function M.group(command, matcher, fields)
  local handler = vim.tbl_extend("force", { type = "command", command = command, timeout = M.MINUTES }, fields or {})
  return { matcher = matcher, hooks = { handler } }
end

return M
