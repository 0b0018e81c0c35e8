-- What a tool's `run` is given: one call, which is running until it is finished, failed or cancelled.
local log = require("stet.log")
local wire = require("stet.tools.wire")

---@class stet.ToolAnswer
---@field seq integer
---@field error? string
---@field paths? string[]

---@class stet.ToolCall
---@field id string The model's id for the call
---@field session string
---@field tool string
---@field input table It matches the tool's input schema
---@field directory string The agent's folder
---@field ended boolean
---@field update? table The last progress
---@field package send fun(request: table, on_answer?: fun(answer: stet.ToolAnswer))
---@field package on_cancels fun(reason: string)[]
---@field package cancelled? string
local Call = {}
Call.__index = Call

---@param fields { id: string, session: string, tool: string, directory: string }
---@param send fun(request: table, on_answer?: fun(answer: stet.ToolAnswer))
---@return stet.ToolCall
local function new(fields, send)
  return setmetatable(vim.tbl_extend("error", fields, { ended = false, send = send, on_cancels = {} }), Call)
end

---Makes a callback that runs on the main loop, only while the call does, and whose error fails the call.
---@param callback function
---@return function
function Call:wrap(callback)
  local function wrapped(...)
    if vim.in_fast_event() then
      return vim.schedule_wrap(wrapped)(...)
    elseif not self.ended then
      local ok, problem = pcall(callback, ...)
      if not ok and self.ended then
        log.write(("tool %s: %s"):format(self.tool, tostring(problem)))
      elseif not ok then
        self:fail(tostring(problem))
      end
    end
  end
  return wrapped
end

---Replaces the last update.
---@param update table
function Call:progress(update)
  self:wrap(function()
    assert(type(update) == "table" and (next(update) == nil or not vim.islist(update)), "progress needs named fields")
    wire.check(update, "the progress")
    self.update = wire.object(vim.deepcopy(update))
    self.send({ op = "progress", update = self.update })
  end)()
end

---@param result? { text?: string, structured?: any }
function Call:finish(result)
  self:wrap(function()
    result = result or {}
    assert(type(result) == "table" and type(result.text or "") == "string", "finish needs { text?, structured? }")
    local sent = wire.object({ text = result.text or nil, structured = result.structured })
    wire.check(sent, "the result")
    local request = { op = "finish", result = vim.deepcopy(sent) }
    self.ended = true
    self.send(request)
  end)()
end

---@param message string For the model
function Call:fail(message)
  self:wrap(function()
    local text = tostring(message or "")
    wire.check(text, "the message")
    self.ended = true
    self.send({ op = "fail", message = text })
  end)()
end

---Gives those of `paths` that are inside the project, and that OpenCode's read tool would show without asking.
---@param paths string[] Absolute
---@param callback fun(readable: table<string, true>)
function Call:readable(paths, callback)
  self:wrap(function()
    local absolute = vim.tbl_map(tostring, paths)
    assert(vim.islist(paths), "readable needs a list of paths")
    wire.check(absolute, "the list of paths")
    self.send(
      { op = "readable", paths = absolute },
      self:wrap(function(answer)
        local readable = {}
        for _, path in ipairs(answer.paths or error("Could not check the read rules: " .. answer.error, 0)) do
          readable[path] = true
        end
        callback(readable)
      end)
    )
  end)()
end

---`callback` runs if the call ends any other way than by its own `finish` or `fail`, at once if it already has.
---@param callback fun(reason: string)
function Call:on_cancel(callback)
  if not self.cancelled then
    table.insert(self.on_cancels, callback)
    return
  end
  local ok, problem = pcall(callback, self.cancelled)
  if not ok then
    log.warn(("on_cancel of tool %s failed: %s"):format(self.tool, tostring(problem)))
  end
end

---Not a method, as cancelling is up to OpenCode.
---@param call stet.ToolCall
---@param reason string
local function cancel(call, reason)
  if not call.ended then
    call.ended, call.cancelled = true, reason
    for _, callback in ipairs(call.on_cancels) do
      call:on_cancel(callback)
    end
  end
end

return { new = new, cancel = cancel }
