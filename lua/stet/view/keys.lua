-- The review's buffer-local keys, and the window that lists them.
local buffer = require("stet.view.buffer")
local config = require("stet.config")
local log = require("stet.log")
local typist = require("stet.view.typist")

local M = {}

---@class stet.Action
---@field name string Of its option
---@field help string
---@field run fun(proposal: stet.Proposal, range?: [integer, integer])
---@field needs? "pending"|"editable"|"can_defer"
---@field answers? boolean
---@field visual? boolean

---@param module string
---@param name string
---@param argument? any
---@return fun()
local function call(module, name, argument)
  return function()
    require(module)[name](argument)
  end
end

---@param action fun(...)
---@param ... any
function M.reporting(action, ...)
  local ok, problem = pcall(action, ...)
  if not ok then
    log.warn(tostring(problem))
  end
end

---@param proposal stet.Proposal
local function reject_with_reason(proposal)
  vim.ui.input({ prompt = "Reason for rejecting: " }, function(reason)
    if reason then
      M.reporting(require("stet").reject, { id = proposal.id, reason = reason })
    end
  end)
end

-- stylua: ignore
---@type stet.Action[]
local ACTIONS = {
  { name = "accept", help = "Accept what is on screen", needs = "pending", answers = true,
    run = function(proposal) require("stet").accept({ id = proposal.id }) end },
  { name = "always", help = "Accept, and let the agent stop asking", needs = "pending", answers = true,
    run = function(proposal) require("stet").accept({ id = proposal.id, always = true }) end },
  { name = "reject", help = "Reject", needs = "pending", answers = true,
    run = function(proposal) require("stet").reject({ id = proposal.id }) end },
  { name = "reason", help = "Reject with a reason", needs = "pending", answers = true, run = reject_with_reason },
  { name = "defer", help = "Answer in the agent's terminal", needs = "can_defer", answers = true,
    run = call("stet.answer", "defer") },
  { name = "drop", help = "Drop the hunk, lines or file, or take that back", needs = "editable", visual = true,
    run = function(_, range) require("stet.view").drop(range) end },
  { name = "note", help = "Pin a note for the model", needs = "pending", visual = true,
    run = function(_, range) require("stet.view").note(nil, range) end },
  { name = "next_change", help = "Next change", run = call("stet.view.moves", "change", 1) },
  { name = "prev_change", help = "Previous change", run = call("stet.view.moves", "change", -1) },
  { name = "next_file", help = "Next file", run = call("stet.view.moves", "file", 1) },
  { name = "prev_file", help = "Previous file", run = call("stet.view.moves", "file", -1) },
  { name = "select", help = "In the list: go to the file", run = call("stet.view.moves", "select") },
  { name = "next", help = "Next proposal", run = call("stet.view", "step", 1) },
  { name = "prev", help = "Previous proposal", run = call("stet.view", "step", -1) },
  { name = "layout", help = "Switch layout", run = call("stet.view", "layout") },
  { name = "hide", help = "Close without answering", run = call("stet.view.stage", "dismiss") },
  { name = "help", help = "List these keys", run = function(proposal) M.help(proposal) end },
}

---@param action stet.Action
---@param proposal stet.Proposal
---@return string? # Its key, if it has one and applies
local function key_of(action, proposal)
  local applies = not action.needs
    or (proposal.state == "pending" and (action.needs == "pending" or proposal[action.needs]))
  return applies and config.options.keys[action.name] or nil
end

---@param name string
---@param proposal stet.Proposal
---@return string? # The action's key as it is typed
function M.label(name, proposal)
  local action = vim.iter(ACTIONS):find(function(action)
    return action.name == name
  end)
  local key = key_of(action, proposal)
  return key and (vim.fn.keytrans(vim.keycode(key)):gsub("<Bslash>", "\\"))
end

---@param action stet.Action
---@param proposal stet.Proposal
local function press(action, proposal)
  local range
  if vim.fn.mode() ~= "n" then
    range = { math.min(vim.fn.line("v"), vim.fn.line(".")), math.max(vim.fn.line("v"), vim.fn.line(".")) }
    vim.cmd("normal! \27")
  end
  if action.answers and not typist.may_answer() then
    log.warn("a new review; press again")
  else
    M.reporting(action.run, proposal, range)
  end
end

---@param target integer
---@param proposal stet.Proposal
---@param is_list? boolean
function M.attach(target, proposal, is_list)
  for _, action in ipairs(ACTIONS) do
    local key = (is_list or action.name ~= "select") and key_of(action, proposal)
    for _, mode in ipairs(key and { "n", action.visual and "x" or nil } or {}) do
      vim.api.nvim_buf_set_keymap(target, mode, key --[[@as string]], "", {
        noremap = true,
        nowait = true,
        desc = action.help,
        callback = function()
          press(action, proposal)
        end,
      })
    end
  end
end

---@type integer?
local help_buffer

function M.close_help()
  buffer.delete(help_buffer)
  help_buffer = nil
end

---@param proposal stet.Proposal
function M.help(proposal)
  M.close_help()
  local lines, marks, width = {}, {}, 1
  for _, action in ipairs(ACTIONS) do
    local key = M.label(action.name, proposal)
    if key then
      table.insert(marks, { #lines, 1, { end_col = #key + 1, hl_group = "StetKey" } })
      table.insert(lines, (" %-9s %s "):format(key, action.help))
      width = math.max(width, #lines[#lines])
    end
  end
  help_buffer = buffer.create()
  buffer.panel(help_buffer, vim.api.nvim_create_namespace("stet.help"), lines, marks)
  vim.bo[help_buffer].bufhidden = "wipe"
  local window = vim.api.nvim_open_win(help_buffer, true, {
    relative = "editor",
    row = math.max((vim.o.lines - #lines) / 2 - 2, 0),
    col = math.max((vim.o.columns - width) / 2 - 1, 0),
    width = width,
    height = #lines,
    style = "minimal",
    border = "rounded",
    title = " stet ",
  })
  require("stet.view.windows").set(window, { winbar = "", wrap = false })
  for _, key in ipairs({ "q", "<Esc>", config.options.keys.help or nil }) do
    vim.keymap.set("n", key, M.close_help, { buffer = help_buffer, nowait = true })
  end
  vim.api.nvim_create_autocmd("WinLeave", { buffer = help_buffer, callback = vim.schedule_wrap(M.close_help) })
end

return M
