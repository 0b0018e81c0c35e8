-- The tools that only the editor can offer. Each shows only the files that `call:readable` lets through.
local files = require("stet.tools.files")

local SEVERITIES = { "error", "warning", "info", "hint" }
local PATH = { type = "string", description = "Absolute, or relative to the project" }

local real = require("stet.disk").real

---@param call stet.ToolCall
---@param only? string A real path
local function list_diagnostics(call, only)
  local found = {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    local path = files.of_buffer(buffer)
    for _, diagnostic in ipairs(path and (not only or real(path) == only) and vim.diagnostic.get(buffer) or {}) do
      table.insert(found, {
        path = path,
        line = diagnostic.lnum + 1,
        column = diagnostic.col + 1,
        rank = diagnostic.severity,
        text = ("%s: %s"):format(SEVERITIES[diagnostic.severity], diagnostic.message),
      })
    end
  end
  files.keep_readable(call, found, function(places)
    files.list(call, places, "No diagnostics in files that you may read. The editor checks only those it has open.")
  end)
end

---@param call stet.ToolCall
local function diagnostics(call)
  if not call.input.path then
    return list_diagnostics(call)
  end
  local path = files.resolve(call, call.input.path)
  files.if_readable(call, path, function()
    list_diagnostics(call, real(path))
  end)
end

---@param call stet.ToolCall
local function selection(call)
  local mode = vim.fn.mode()
  local active = mode:find("^[vV\22sS\19]") ~= nil
  -- The agent's terminal may be the current window.
  local window = vim.bo.buftype == "terminal" and vim.fn.win_getid(vim.fn.winnr("#")) or 0
  local path, from, to, lines
  vim.api.nvim_win_call(window, function()
    path = files.of_buffer(0)
    from, to = vim.fn.getpos(active and "v" or "'<"), vim.fn.getpos(active and "." or "'>")
    if path and from[2] > 0 and math.max(from[2], to[2]) <= vim.fn.line("$") then
      for _, position in ipairs({ from, to }) do
        position[3] = math.max(1, math.min(position[3], #vim.fn.getline(position[2]) + 1))
      end
      local kind = active and vim.fn.tr(mode, "sS\19", "vV\22") or vim.fn.visualmode()
      lines = vim.fn.getregion(from, to, { type = kind ~= "" and kind or "v" })
    end
  end)
  local nothing = { text = "Nothing is selected in a file that you may read." }
  if not lines then
    return call:finish(nothing)
  end
  call:readable({ path }, function(readable)
    local first, last = math.min(from[2], to[2]), math.max(from[2], to[2])
    local heading = ("%s:%d-%d (%s)"):format(
      files.shown(call, path),
      first,
      last,
      active and "selected" or "last selected"
    )
    call:finish(readable[path] and { text = heading .. "\n" .. table.concat(lines, "\n") } or nothing)
  end)
end

---@param name string
---@param description string
---@param method string
---@return stet.Tool
local function lsp_tool(name, description, method)
  return {
    name = name,
    description = description .. ", according to the language server in the user's editor.",
    input_schema = {
      type = "object",
      properties = {
        path = PATH,
        line = { type = "integer", minimum = 1, description = "A line that has the symbol, counting from 1" },
        symbol = { type = "string", minLength = 1, description = "The name as it is written on that line" },
      },
      required = { "path", "line", "symbol" },
    },
    run = function(call)
      require("stet.tools.lsp").locate(call, method)
    end,
  }
end

---@type table<string, stet.Tool>
return {
  diagnostics = {
    name = "editor_diagnostics",
    description = "Lists the errors and warnings that the user's editor shows, worst first, in one file or in all.",
    input_schema = { type = "object", properties = { path = PATH } },
    run = diagnostics,
  },
  definition = lsp_tool("editor_definition", "Finds where a symbol is defined", "textDocument/definition"),
  references = lsp_tool("editor_references", "Finds every use of a symbol", "textDocument/references"),
  selection = {
    name = "editor_selection",
    description = "Gives the text that the user has selected in their editor, or last selected in the current file.",
    run = selection,
  },
}
