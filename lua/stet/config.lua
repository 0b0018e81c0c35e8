-- The options. See :help stet-options.
local M = {}

---@alias stet.Layout "tab"|"vsplit"|"inline"

---@class stet.Options
---@field layout? stet.Layout
---@field auto_open? boolean
---@field visible_only? boolean
---@field pause? integer
---@field keys? table<string, string|false>|false
---@field marks? { enabled?: boolean, reveal?: boolean }

---@type stet.Layout[]
M.LAYOUTS = { "tab", "vsplit", "inline" }

---@class stet.Config
local DEFAULTS = {
  ---@type stet.Layout
  layout = "tab",
  -- Whether a review opens by itself, or waits for :Stet open.
  auto_open = true,
  -- Whether it opens by itself only for files that are open in a buffer.
  visible_only = false,
  -- Milliseconds without a key before a review opens, and again before its keys answer.
  pause = 500,
  -- Local to the review's buffers. False removes one.
  ---@type table<string, string|false>
  keys = {
    accept = "<LocalLeader>a",
    always = "<LocalLeader>A",
    reject = "<LocalLeader>r",
    reason = "<LocalLeader>R",
    defer = "<LocalLeader>t",
    drop = "<LocalLeader>d",
    note = "<LocalLeader>n",
    layout = "<LocalLeader>l",
    hide = "<LocalLeader>q",
    next = "<LocalLeader>]",
    prev = "<LocalLeader>[",
    next_change = "]c",
    prev_change = "[c",
    next_file = "]f",
    prev_file = "[f",
    select = "<CR>",
    help = "g?",
  },
  -- In file explorers.
  marks = { enabled = true, reveal = false },
}

M.options = vim.deepcopy(DEFAULTS)

---@param name string
---@param value any
---@param default any
---@return string? # What the option must be, where it is not
local function expectation(name, value, default)
  if name == "layout" then
    return not vim.list_contains(M.LAYOUTS, value) and '"tab", "vsplit" or "inline"' or nil
  elseif name == "pause" then
    return not (type(value) == "number" and value >= 0 and value % 1 == 0) and "a whole number of milliseconds" or nil
  elseif vim.startswith(name, "keys.") then
    return value ~= false and (type(value) ~= "string" or value == "") and "a key or false" or nil
  end
  return type(value) ~= type(default) and "a " .. type(default) or nil
end

---@param defaults table
---@param given table
---@param prefix string
---@return table
local function merge(defaults, given, prefix)
  local merged = vim.deepcopy(defaults)
  for key, value in pairs(given) do
    local name = prefix .. tostring(key)
    if name == "keys" and value == false then
      value = vim.tbl_map(function()
        return false
      end, defaults.keys)
    end
    if defaults[key] == nil then
      error(("stet: there is no option %s (set to %s)"):format(name, vim.inspect(value)), 0)
    end
    local expected = expectation(name, value, defaults[key])
    if expected then
      error(("stet: the option %s must be %s, not %s"):format(name, expected, vim.inspect(value)), 0)
    end
    merged[key] = type(value) == "table" and merge(defaults[key], value, name .. ".") or value
  end
  return merged
end

---@param options? stet.Options
function M.setup(options)
  if options ~= nil and type(options) ~= "table" then
    error("stet: the options must be a table, not " .. vim.inspect(options), 0)
  end
  M.options = merge(DEFAULTS, options or {}, "") --[[@as stet.Config]]
end

return M
