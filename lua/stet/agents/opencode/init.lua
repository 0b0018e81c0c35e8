-- The normaliser for OpenCode 1.x and 2.x.
local requests = require("stet.requests")

local M = {}

local TOOL_TITLES = { apply_patch = "patch", multiedit = "edit", bash = "run a command", shell = "run a command" }

local ACTION_TITLES = {
  external_directory = "use a folder outside the project",
  webfetch = "fetch a URL",
  websearch = "search the web",
  read = "read a file",
  task = "start a subagent",
  subagent = "start a subagent",
  doom_loop = "repeat the same call again",
}

---@param firing stet.PreTool
---@param title string
---@return stet.Request
local function edit(firing, title)
  local draft = require("stet.draft").new(require("stet.disk").reader(firing.files))
  if firing.request.metadata then
    require("stet.agents.opencode.files").fill(draft, firing)
  end
  local files = draft:files()
  if firing.request.metadata and not (title == "edit" and files[1].after and files[1].after == files[1].before) then
    return { title = title, files = files, editable = true }
  end
  local warning = "This edit changes nothing, whatever you answer: its text does not match, or is there already."
  return { title = title, files = {}, text = table.concat(firing.request.resources, "\n"), warnings = { warning } }
end

---@param firing stet.PreTool
---@return stet.Request
local function other(firing)
  local request = firing.request --[[@as table]]
  local lines = vim.list_slice(request.resources)
  local details = vim.tbl_extend("keep", request.metadata or {}, { command = firing.args.command })
  for key, value in vim.spairs(details) do
    if not vim.list_contains(lines, value) then
      table.insert(lines, ("%s: %s"):format(key, type(value) == "string" and value or vim.json.encode(value)))
    end
  end
  return {
    title = ACTION_TITLES[request.action] or ("use " .. request.action),
    text = table.concat(lines, "\n"),
    files = {},
  }
end

---@param firing stet.PreTool
---@return stet.Request
function M.normalise(firing)
  local title = TOOL_TITLES[firing.tool] or firing.tool
  if not firing.request then
    return vim.tbl_extend("keep", requests.unasked(title, firing), { text = firing.args.command })
  elseif firing.shell then
    return requests.shell(firing.args.command, firing)
  elseif next(firing.paths) then
    return edit(firing, title)
  end
  return other(firing)
end

return M
