-- :Stet and its completion.
local M = {}

---@class stet.Subcommand
---@field run fun(argument?: string, range?: [integer, integer])
---@field complete? fun(): string[]

---@param module string
---@param name string
---@return fun(...)
local function call(module, name)
  return function(...)
    require(module)[name](...)
  end
end

local function install_words()
  return vim.list_extend(require("stet.install").agents(), { "project" })
end

---@type table<string, stet.Subcommand>
local SUBCOMMANDS = {
  accept = {
    run = function()
      require("stet").accept()
    end,
  },
  always = {
    run = function()
      require("stet").accept({ always = true })
    end,
  },
  reject = {
    run = function(reason)
      require("stet").reject({ reason = reason })
    end,
  },
  defer = { run = call("stet.answer", "defer") },
  drop = {
    run = function(_, range)
      require("stet.view").drop(range)
    end,
  },
  note = { run = call("stet.view", "note") },
  open = {
    run = function()
      require("stet.view").open()
    end,
  },
  next = {
    run = function()
      require("stet.view").step(1)
    end,
  },
  prev = {
    run = function()
      require("stet.view").step(-1)
    end,
  },
  layout = {
    run = call("stet.view", "layout"),
    complete = function()
      return { "tab", "vsplit", "inline" }
    end,
  },
  visible = { run = call("stet.view", "toggle_visible") },
  history = { run = call("stet.history", "browse") },
  undo = { run = call("stet.undo", "undo") },
  trace = {
    run = call("stet.trace", "command"),
    complete = function()
      return { "export" }
    end,
  },
  status = { run = call("stet.health", "status") },
  install = { run = call("stet.install", "install"), complete = install_words },
  uninstall = { run = call("stet.install", "uninstall"), complete = install_words },
}

---@param command { args: string, range: integer, line1: integer, line2: integer }
function M.run(command)
  local name, argument = command.args:match("^(%S*)%s*(.*)")
  local ok, problem = pcall(function()
    local subcommand = SUBCOMMANDS[name == "" and "open" or name] or error("no such subcommand: " .. name, 0)
    subcommand.run(argument ~= "" and argument or nil, command.range > 0 and { command.line1, command.line2 } or nil)
  end)
  if not ok then
    require("stet.log").notify(tostring(problem), vim.log.levels.WARN)
  end
end

---@param line string The command line up to the cursor
---@return string[]
function M.complete(line)
  local name = line:match("Ste?t?%s+(%S+)%s")
  local words = vim.tbl_keys(SUBCOMMANDS)
  if name then
    words = SUBCOMMANDS[name] and SUBCOMMANDS[name].complete and SUBCOMMANDS[name].complete() or {}
  end
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, line:match("%S*$"))
  end, words)
end

return M
