-- Asks the user's language servers where a symbol is defined or used.
local files = require("stet.tools.files")

local M = {}

M.attach_ms = 5000
M.answer_ms = 20000
local POLL_MS = 20
local MAX_TEXT = 200
local NOTHING = "Nothing was found in the files that you may read."

---@param line string
---@param symbol string
---@return integer? # Its first byte; a whole word wins over a part of one
local function find(line, symbol)
  return line:find("%f[%w_]" .. vim.pesc(symbol) .. "%f[^%w_]") or line:find(symbol, 1, true)
end

---@param call stet.ToolCall
---@param buffer integer
---@param method string
---@param callback fun(client: vim.lsp.Client)
local function with_client(call, buffer, method, callback)
  local deadline = vim.uv.now() + M.attach_ms
  local function look()
    local client = vim.lsp.get_clients({ bufnr = buffer, method = method })[1]
    if client then
      callback(client)
    elseif vim.uv.now() > deadline then
      call:fail("No language server in the editor answers this for that file. Search the text instead.")
    else
      vim.defer_fn(call:wrap(look), POLL_MS)
    end
  end
  look()
end

---@param call stet.ToolCall
---@param locations (lsp.Location|lsp.LocationLink)[]
---@param encoding string
local function report(call, locations, encoding)
  local found = {}
  for _, location in ipairs(locations) do
    local uri = location.uri or location.targetUri
    if vim.startswith(uri, "file:") then
      table.insert(found, { path = vim.uri_to_fname(uri), location = location })
    end
  end
  files.keep_readable(call, found, function(readable)
    local shown = vim.tbl_map(function(item)
      return item.location
    end, readable)
    local places = vim.tbl_map(function(item)
      local text = vim.fn.strcharpart(vim.trim(item.text), 0, MAX_TEXT)
      return { path = item.filename, line = item.lnum, column = item.col, text = text }
    end, vim.lsp.util.locations_to_items(shown, encoding))
    files.list(call, places, NOTHING)
  end)
end

---Reports the first answer that has anything. A server's own error is left out, as it may quote any file.
---@param call stet.ToolCall
---@param answers table<integer, table> By client
local function conclude(call, answers)
  local failed = false
  for id, answer in vim.spairs(answers) do
    local result, client = answer.result, vim.lsp.get_client_by_id(id)
    if client and type(result) == "table" and next(result) then
      return report(call, vim.islist(result) and result or { result }, client.offset_encoding)
    end
    -- 0.10 names the field "error".
    failed = failed or (answer.err or answer.error) ~= nil
  end
  if failed then
    call:fail("The language server could not answer. Search the text instead.")
  else
    call:finish({ text = NOTHING })
  end
end

---@param call stet.ToolCall
---@param buffer integer
---@param method string
---@param params table|function
local function ask(call, buffer, method, params)
  local on_answers = call:wrap(function(answers)
    conclude(call, answers)
  end)
  local stop = vim.lsp.buf_request_all(buffer, method, params, on_answers)
  local on_timeout = call:wrap(function()
    call:fail("The language server did not answer in time. Search the text instead.")
    stop()
  end)
  call:on_cancel(stop)
  vim.defer_fn(on_timeout, M.answer_ms)
end

---@param call stet.ToolCall
---@param method string
function M.locate(call, method)
  local path, row, symbol = files.resolve(call, call.input.path), call.input.line - 1, call.input.symbol
  files.if_readable(call, path, function()
    local buffer = require("stet.tools.borrow").buffer(path, M.attach_ms + M.answer_ms)
    local column = find(vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1] or "", symbol)
    if not column then
      return call:fail(("Line %d does not have %s in the editor."):format(row + 1, symbol))
    end
    ---@param client vim.lsp.Client
    local function params(client)
      local character = vim.lsp.util.character_offset(buffer, row, column - 1, client.offset_encoding)
      return {
        textDocument = { uri = vim.uri_from_bufnr(buffer) },
        position = { line = row, character = character },
        context = { includeDeclaration = true },
      }
    end
    call:progress({ message = symbol })
    with_client(call, buffer, method, function(client)
      -- Before 0.11, all of a buffer's servers get the same parameters.
      ask(call, buffer, method, vim.fn.has("nvim-0.11") == 1 and params or params(client))
    end)
  end)
end

return M
