-- Neovim's end of the link: the one entry point that agents call, and the way back.
local log = require("stet.log")

local M = {}

M.PROTOCOL = 1

---@class stet.Link: stet.Hello
---@field channel integer

---@type table<integer, stet.Link>
local links = {}

---The module whose `receive(message, link)` takes each type of message.
local RECEIVERS = {
  pre_tool = "stet.pre_tool",
  post_tool = "stet.post_tool",
  answered = "stet.answered",
  reopen = "stet.answered",
  stale = "stet.answered",
  hook = "stet.hook",
  warm = "stet.warm",
  tools = "stet.tools.link",
  trace = "stet.trace",
}

---Neovim has no event for a closed channel, so this has to be asked.
---@param link stet.Link
---@return boolean
function M.is_open(link)
  return vim.api.nvim_get_chan_info(link.channel).id ~= nil
end

---@return stet.Link[] # The agents that stay connected, those with another protocol included
function M.links()
  local open = {}
  for channel, link in vim.spairs(links) do
    if not M.is_open(link) then
      links[channel] = nil
    elseif not link.brief then
      table.insert(open, link)
    end
  end
  return open
end

---@param link stet.Link
---@param message table
---@return boolean sent
function M.send(link, message)
  return M.is_open(link) and (pcall(vim.rpcnotify, link.channel, "stet", message))
end

---@param channel integer
---@param hello stet.Hello
local function greet(channel, hello)
  M.links()
  local link = vim.tbl_extend("force", hello, { channel = channel })
  links[channel] = link
  if hello.protocol ~= M.PROTOCOL then
    local cure = hello.brief and "restart Neovim" or "see :checkhealth stet"
    log.warn(("%s runs another version of stet; %s"):format(hello.agent, cure))
    return
  elseif hello.brief then
    return
  end
  -- Scheduled, so that the agent has the handshake's answer before any message.
  vim.schedule(function()
    require("stet.notices").deliver(link)
    require("stet.warm").load(link)
    require("stet.events").emit("StetLink", { agent = link.agent, directory = link.directory, channel = channel })
  end)
end

---@param channel integer
---@param message table
---@return integer? protocol In answer to "hello"
function M.receive(channel, message)
  if message.type == "hello" then
    greet(channel, message)
    return M.PROTOCOL
  elseif message.type == "warning" then
    log.warn(message.text)
    return
  end
  local ok, problem = xpcall(function()
    require(RECEIVERS[message.type]).receive(message, links[channel])
  end, debug.traceback)
  if not ok then
    log.write(problem --[[@as string]])
    if links[channel] and links[channel].brief then
      -- A hook would wait for ever.
      vim.fn.chanclose(channel)
    end
    log.warn(("could not handle %s; answer in the agent's terminal. See :checkhealth stet"):format(message.type))
  end
end

return M
