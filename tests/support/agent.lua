-- Stands in for an agent's end of the link in specs: makes proposals, and records what Neovim sends back.
local queue = require("stet.queue")
local rpc = require("stet.rpc")

local M = { sent = {} }

local CHANNEL = 1000000
local count = 0

-- A normaliser that takes the request as it is given.
package.loaded["stet.agents.spec"] = {
  normalise = function(firing)
    local request = vim.deepcopy(firing.args)
    request.files = vim.tbl_map(require("stet.proposal").file, request.files)
    return request
  end,
}

local is_open, send = rpc.is_open, rpc.send
rpc.is_open = function(link)
  if link.channel == CHANNEL then
    return M.alive
  end
  return is_open(link)
end
rpc.send = function(link, message)
  if link.channel ~= CHANNEL then
    return send(link, message)
  end
  table.insert(M.sent, message)
  return M.alive
end

function M.fire(message)
  return rpc.receive(CHANNEL, message)
end

function M.write(name, bytes)
  local path = vim.fs.joinpath(M.directory, name)
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  local file = assert(io.open(path, "wb"))
  file:write(bytes)
  file:close()
  return path
end

function M.read(name)
  return require("stet.disk").read(vim.fs.joinpath(M.directory, name)).bytes
end

-- Ends every proposal, and starts over in a new, empty project.
function M.reset()
  for _, proposal in ipairs(queue.open) do
    M.fire({ type = "post_tool", key = proposal.key, error = "reset" })
  end
  M.directory = vim.fn.tempname()
  vim.fn.mkdir(M.directory, "p")
  M.directory = vim.uv.fs_realpath(M.directory)
  M.sent, M.alive = {}, true
  M.fire({ type = "hello", protocol = rpc.PROTOCOL, agent = "spec", directory = M.directory, root = "" })
end

-- Proposes `files`, a list of { path, before?, after?, from?, ... } with relative paths, and puts `before` on disk.
-- `request` overrides fields of the stet.Request.
function M.propose(files, request)
  count = count + 1
  files = vim.deepcopy(files)
  for _, file in ipairs(files) do
    if file.before and M.read(file.from or file.path) ~= file.before then
      M.write(file.from or file.path, file.before)
    end
    file.path = vim.fs.joinpath(M.directory, file.path)
    file.from = file.from and vim.fs.joinpath(M.directory, file.from)
  end
  M.fire({
    type = "pre_tool",
    key = "key" .. count,
    call = "call" .. count,
    session = "session",
    tool = "edit",
    args = vim.tbl_extend("force", { title = "edit", editable = true, files = files }, request or {}),
    directory = M.directory,
    request = {},
    files = {},
  })
  return assert(queue.find("key", "key" .. count))
end

-- Carries out the last decision, as the agent's half would.
function M.finish(proposal)
  local decision = M.sent[#M.sent]
  for _, change in ipairs(proposal.approved or {}) do
    if change.after then
      M.write(change.path:sub(#M.directory + 2), change.after)
    else
      os.remove(change.path)
    end
  end
  M.fire({ type = "post_tool", key = proposal.key })
  return decision
end

return M
