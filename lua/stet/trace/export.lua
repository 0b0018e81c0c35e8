-- Writes the trace as JSON Lines: a line about the trace, then a line for each call.
local M = {}

local HEADER = {
  type = "stet.trace",
  version = 1,
  notice = "A diagnostic, not tamper-proof evidence. Results are as observed; a later hook or the host's"
    .. " conversion may have changed what the script or the model received.",
  capabilities = { handler_result = "observed", final_value = "unsupported" },
}

---@return string # Outside the project, as a trace holds whatever the agent has read
local function default_path()
  local folder = vim.fs.joinpath(vim.fn.stdpath("state") --[[@as string]], "stet")
  vim.fn.mkdir(folder, "p")
  return vim.fs.joinpath(folder, ("trace-%s.jsonl"):format(os.date("%Y%m%d-%H%M%S")))
end

---@param path? string Must not exist yet
function M.write(path)
  local lines = { vim.json.encode(HEADER) }
  for _, entry in ipairs(require("stet.trace.store").entries()) do
    table.insert(lines, entry.json)
  end
  local text = table.concat(lines, "\n") .. "\n"
  path = path and vim.fn.fnamemodify(path, ":p") or default_path()
  local file, problem = vim.uv.fs_open(path, "wx", tonumber("600", 8))
  if not file then
    error(("could not export the trace: %s"):format(problem), 0)
  end
  local written, failure = vim.uv.fs_write(file, text)
  vim.uv.fs_close(file)
  if written ~= #text then
    error(("could not write all of %s: %s"):format(path, failure or "the disk may be full"), 0)
  end
  require("stet.log").notify("wrote " .. vim.fn.fnamemodify(path, ":~:."))
end

return M
