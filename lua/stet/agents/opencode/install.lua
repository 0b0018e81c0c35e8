-- Loads stet into OpenCode with a one-line plugin file, so that the user's config is never rewritten.
local dependencies = require("stet.install.dependencies")
local disk = require("stet.disk")

local M = {}

local MARK = "// Written by :Stet install; :Stet uninstall removes it.\n"

---The oldest release of each generation that stet is tested on.
local OLDEST = { "1.18.33", "2.2.5" }

---@param project? string
---@return string
local function loader_path(project)
  local config = vim.env.XDG_CONFIG_HOME or vim.fs.joinpath(assert(vim.uv.os_homedir()), ".config")
  return vim.fs.joinpath(
    project and vim.fs.joinpath(project, ".opencode") or vim.fs.joinpath(config, "opencode"),
    "plugins",
    "stet.js"
  )
end

---@return string
local function loader()
  local entry = vim.fs.joinpath(dependencies.root, "backends", "opencode", "index.ts")
  return ("%sexport { default } from %s\n"):format(MARK, vim.json.encode(entry))
end

---@param path string
---@return string? # Raises an error if the file is someone else's
local function own_loader(path)
  local file = disk.read(path)
  if file.unreadable or (file.bytes and not vim.startswith(file.bytes, MARK:sub(1, -2))) then
    error(("%s is not stet's, and was left alone"):format(path), 0)
  end
  return file.bytes
end

---@param done fun(problem?: string)
function M.prepare(done)
  -- OpenCode's binary is also Bun, so no Node or npm is needed.
  dependencies.ensure(
    { "opencode", "install", "--production", "--no-save", "--ignore-scripts" },
    { BUN_BE_BUN = "1" },
    done
  )
end

---@param project? string
---@return string
function M.install(project)
  local path = loader_path(project)
  own_loader(path)
  disk.write(path, loader())
  return ("installed in %s; restart OpenCode"):format(vim.fn.fnamemodify(path, ":~"))
end

---@param project? string
---@return string
function M.uninstall(project)
  local path = loader_path(project)
  if not own_loader(path) then
    return ("%s does not exist; nothing to remove"):format(path)
  end
  disk.write(path, nil)
  return ("removed %s; restart OpenCode"):format(path)
end

---@return stet.Finding
local function check_version()
  if vim.fn.executable("opencode") == 0 then
    return { level = "info", text = "opencode is not on PATH" }
  end
  local output = vim.system({ vim.fn.exepath("opencode"), "--version" }, { text = true }):wait(5000).stdout
  local version = vim.version.parse((output or ""):match("%d+%.%d+%.%d+") or "")
  if version and OLDEST[version.major] and not vim.version.lt(version, OLDEST[version.major]) then
    return { level = "ok", text = "OpenCode " .. tostring(version) }
  end
  return {
    level = "warn",
    text = ("OpenCode %s is not supported"):format(version or "of an unknown version"),
    cure = ("Use 1.x from %s, or 2.x from %s"):format(OLDEST[1], OLDEST[2]),
  }
end

---@return stet.Finding[]
function M.check()
  local findings, installed = { check_version() }, false
  for _, path in ipairs({ loader_path(), loader_path(vim.fn.getcwd()) }) do
    local bytes = disk.read(path).bytes
    installed = installed or bytes ~= nil
    if bytes == loader() then
      table.insert(findings, { level = "ok", text = "installed in " .. path })
    elseif bytes then
      table.insert(
        findings,
        { level = "error", text = path .. " loads another copy of stet", cure = "Run :Stet install" }
      )
    end
  end
  local connected = vim.iter(require("stet.rpc").links()):any(function(link)
    return link.agent == "opencode"
  end)
  if installed then
    table.insert(findings, dependencies.check())
  end
  if not connected and (installed or findings[1].level ~= "info") then
    table.insert(findings, {
      level = installed and "info" or "warn",
      text = installed and "not connected" or "not installed",
      cure = installed and "Start or restart OpenCode in this project; 2.x connects at the first prompt"
        or "Run :Stet install",
    })
  end
  return findings
end

return M
