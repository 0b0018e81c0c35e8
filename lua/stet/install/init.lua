-- :Stet install and :Stet uninstall. Each agent's part is in lua/stet/agents/<agent>/install.lua.
local dependencies = require("stet.install.dependencies")
local log = require("stet.log")

local M = {}

local DEFAULT_AGENT = "opencode"

---@class stet.Finding
---@field level "ok"|"info"|"warn"|"error"
---@field text string
---@field cure? string

---`project` is a folder, or nil for the user's own configuration. Functions raise an error that names the cause.
---@class stet.Installer
---@field prepare fun(done: fun(problem?: string)) Gets what the TypeScript half needs, without blocking
---@field install fun(project?: string): string Returns what to tell the user
---@field uninstall fun(project?: string): string
---@field check fun(): stet.Finding[]

---@return string[]
function M.agents()
  local folder = vim.fs.joinpath(dependencies.root, "lua", "stet", "agents")
  return vim.tbl_filter(function(name)
    return vim.uv.fs_stat(vim.fs.joinpath(folder, name, "install.lua")) ~= nil
  end, vim.fn.readdir(folder))
end

---@param agent string
---@return stet.Installer
function M.installer(agent)
  return require("stet.agents." .. agent .. ".install")
end

---@param argument? string "[agent] [project]"
---@return stet.Installer
---@return string? project
local function parse(argument)
  local agent, project = DEFAULT_AGENT, nil
  for word in (argument or ""):gmatch("%S+") do
    if word == "project" then
      project = vim.fn.getcwd()
    elseif vim.list_contains(M.agents(), word) then
      agent = word
    else
      error(("unknown agent %q; expected one of %s"):format(word, table.concat(M.agents(), ", ")), 0)
    end
  end
  return M.installer(agent), project
end

---@param argument? string
function M.install(argument)
  local installer, project = parse(argument)
  installer.prepare(function(problem)
    local ok, outcome = false, problem
    if not problem then
      ok, outcome = pcall(installer.install, project)
    end
    log.notify(outcome --[[@as string]], not ok and vim.log.levels.ERROR or nil)
  end)
end

---@param argument? string
function M.uninstall(argument)
  local installer, project = parse(argument)
  log.notify(installer.uninstall(project))
end

return M
