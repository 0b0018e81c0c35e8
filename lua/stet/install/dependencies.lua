-- The npm packages that the TypeScript half imports.
local disk = require("stet.disk")

local M = {}

local source = assert(vim.uv.fs_realpath(debug.getinfo(1, "S").source:sub(2)))

---The folder of both halves.
M.root = vim.fn.fnamemodify(source, ":h:h:h:h")

---@param folder string
---@return table?
local function manifest(folder)
  local bytes = disk.read(vim.fs.joinpath(folder, "package.json")).bytes
  return bytes and vim.json.decode(bytes)
end

---Looks upwards as Node does, since npm may have put this package beside its dependencies.
---@param name string
---@return string? version
local function installed(name)
  for folder in vim.fs.parents(vim.fs.joinpath(M.root, "package.json")) do
    local found = manifest(vim.fs.joinpath(folder, "node_modules", name))
    if found then
      return found.version
    end
  end
end

---@return string[] # Those that are absent, or not of a version that this release asks for
function M.missing()
  local missing = {}
  for name, range in vim.spairs(assert(manifest(M.root)).dependencies) do
    local version = installed(name)
    if not (version and vim.version.range(range):has(version)) then
      table.insert(missing, name)
    end
  end
  return missing
end

---@return stet.Finding
function M.check()
  local missing = M.missing()
  if missing[1] then
    return {
      level = "error",
      text = "packages are missing or outdated: " .. table.concat(missing, ", "),
      cure = "Run :Stet install",
    }
  end
  return { level = "ok", text = "the packages are installed" }
end

---Runs a program in the root folder, without blocking.
---@param command string[]
---@param env? table<string, string>
---@param done fun(problem?: string)
function M.run(command, env, done)
  local executable = vim.fn.exepath(command[1])
  if executable == "" then
    return done(("%s is not on PATH"):format(command[1]))
  end
  vim.system(
    { executable, unpack(command, 2) },
    { cwd = M.root, env = env, text = true },
    vim.schedule_wrap(function(result)
      done(result.code ~= 0 and ("`%s` failed:\n%s"):format(table.concat(command, " "), result.stderr) or nil)
    end)
  )
end

---@param command string[] Installs the packages
---@param env? table<string, string>
---@param done fun(problem?: string)
function M.ensure(command, env, done)
  if #M.missing() == 0 then
    return done()
  end
  require("stet.log").notify("fetching packages…")
  M.run(command, env, done)
end

return M
