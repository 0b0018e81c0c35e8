-- This Neovim as a producer: offers its set to every OpenCode that connects. The lifecycle itself is in src/tools/.
local calls = require("stet.tools.calls")
local log = require("stet.log")
local rpc = require("stet.rpc")
local wire = require("stet.tools.wire")

local M = {}

---@class stet.ToolHub
---@field link stet.Link
---@field epoch? string Known from the welcome until a fatal error
---@field set? stet.ToolSet The one in force there
---@field offered table<integer, stet.ToolSet> The sets that are not answered yet

---By channel.
---@type table<integer, stet.ToolHub>
local hubs = {}

---The last set that an agent took, and a later one that none has answered yet.
---@type stet.ToolSet?, stet.ToolSet?
local acknowledged, wanted

---@param hub stet.ToolHub
---@param set? stet.ToolSet
local function offer(hub, set)
  if set and hub.epoch then
    hub.offered[wire.request(hub.link, { op = "attach", tools = set.definitions })] = set
  end
end

local function greet()
  local open = {}
  for _, link in ipairs(rpc.links()) do
    if link.agent == "opencode" and link.protocol == rpc.PROTOCOL then
      open[link.channel] = hubs[link.channel] or { link = link, offered = {} }
      if not hubs[link.channel] then
        wire.send(link, { op = "hello", producer = calls.producer })
      end
    end
  end
  hubs = open
end

---@param set stet.ToolSet
function M.attach(set)
  local group = vim.api.nvim_create_augroup("stet.tools", {})
  vim.api.nvim_create_autocmd("User", { group = group, pattern = "StetLink", callback = greet })
  vim.api.nvim_create_autocmd("VimLeavePre", {
    group = group,
    callback = function()
      for _, hub in pairs(hubs) do
        wire.send(hub.link, { op = "bye" })
      end
    end,
  })
  wanted = set
  greet()
  for _, hub in pairs(hubs) do
    offer(hub, set)
  end
end

---@type table<string, fun(message: table, hub: stet.ToolHub)>
local on = {}

function on.welcome(message, hub)
  hub.epoch = message.epoch
  calls.cancel_where(function(entry, key)
    return entry.epoch == message.epoch and not vim.list_contains(message.running, key)
  end, "The call ended while the connection was down.")
  offer(hub, acknowledged)
  offer(hub, wanted)
end

function on.ack(message, hub)
  local set = hub.offered[message.seq]
  if not set then
    return calls.acknowledge(message)
  end
  hub.offered[message.seq] = nil
  if set == wanted then
    wanted = nil
  end
  if message.error then
    log.warn("OpenCode refused the tools. " .. message.error)
  else
    hub.set = set
    acknowledged = (acknowledged and acknowledged.order > set.order) and acknowledged or set
  end
  local names = vim.tbl_keys(hub.set and hub.set.runs or {})
  table.sort(names)
  require("stet.events").emit("StetTools", { directory = hub.link.directory, tools = names, error = message.error })
end

function on.call(message, hub)
  -- A replay comes before this link has a set of its own.
  local set = hub.set or acknowledged or wanted
  calls.start(message, hub.link, hub.epoch, set and set.runs[message.tool])
end

function on.cancel(message)
  calls.cancel(message.key, message.reason)
end

function on.ping(_, hub)
  wire.send(hub.link, { op = "pong" })
end

function on.fatal(message, hub)
  hub.epoch = nil
  calls.cancel_where(function(entry)
    return entry.link == hub.link
  end, message.message)
  log.warn("tools are off for this OpenCode: " .. message.message)
  require("stet.events").emit("StetTools", { directory = hub.link.directory, tools = {}, error = message.message })
end

---@param message { op: string }
---@param link stet.Link
function M.receive(message, link)
  -- A link that has closed since may still have messages waiting.
  local hub = link and hubs[link.channel]
  if hub then
    on[message.op](message, hub)
  end
end

return M
