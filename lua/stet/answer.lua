-- The user's answer in Neovim.
local model = require("stet.proposal")
local queue = require("stet.queue")
local rebase = require("stet.rebase")
local report = require("stet.report")
local view = require("stet.view")

local M = {}

---@param id? string
---@return stet.Proposal
local function chosen(id)
  local proposal
  if id then
    proposal = queue.find("id", id)
  else
    proposal = view.current() or queue.pending()[1]
  end
  if not proposal or proposal.state ~= "pending" then
    error(proposal and "this proposal has been answered" or id and "no proposal " .. id or "nothing to review", 0)
  end
  view.sync()
  return proposal
end

---@param proposal stet.Proposal
---@param decision stet.Decision
function M.send(proposal, decision)
  if proposal.link.brief then
    return require("stet.hook.decision").give(proposal, decision)
  end
  local message = vim.tbl_extend("force", decision, { type = "decision", key = proposal.key })
  if not require("stet.rpc").send(proposal.link, message) then
    require("stet.post_tool").abandon(proposal)
    error(proposal.agent .. " is gone; nothing was applied", 0)
  end
end

---@param proposal stet.Proposal
---@return stet.Decision # Has the agent's half write the user's version
function M.amendment(proposal)
  local writes = vim.tbl_map(function(change)
    change.before = change.before and vim.base64.encode(change.before)
    change.after = change.after and vim.base64.encode(change.after)
    return change
  end, model.changes(proposal.files))
  return { verdict = "amend", writes = writes, message = report.amended(proposal) }
end

---@param proposal stet.Proposal
---@param contents table<string, string|false>
local function override(proposal, contents)
  local files = {}
  for _, file in ipairs(proposal.files) do
    files[file.path], files[file.from or file.path] = file, file
  end
  for path, bytes in pairs(contents) do
    if not files[path] or not proposal.editable then
      error(proposal.editable and path .. " is not part of the proposal" or "this request is answered whole", 0)
    elseif bytes ~= false and type(bytes) ~= "string" then
      error(("the contents of %s must be a string or false, not %s"):format(path, vim.inspect(bytes)), 0)
    end
  end
  for _, file in ipairs(vim.list_slice(proposal.files)) do
    local bytes, source = contents[file.path], contents[file.from]
    if source then
      table.insert(proposal.files, model.file({ path = file.from, before = file.before }))
      proposal.files[#proposal.files].after = source
      file.from, file.before = nil, nil
    end
    if bytes ~= nil then
      -- A move without its destination would only destroy the source.
      file.dropped = (file.from and not bytes) or nil
      file.after, file.unknown = bytes or nil, nil
      file.kind = model.kind(file)
    end
  end
end

---@param proposal stet.Proposal
---@param reason? string
local function reject(proposal, reason)
  M.send(proposal, { verdict = "reject", message = report.rejected(proposal, reason) })
  queue.answer(proposal, reason and "rejected: " .. reason or "rejected")
end

---@param file stet.File
---@return boolean
local function is_as_proposed(file)
  return not file.dropped and file.before == file.original.before and file.after == file.original.after
end

---@param options { id?: string, contents?: table<string, string|false>, always?: boolean }
function M.accept(options)
  local proposal = chosen(options.id)
  if options.contents and next(options.contents) then
    override(proposal, options.contents)
    queue.changed(proposal)
  end
  require("stet.watch").refresh(proposal)
  model.keep_unmoved_sources(proposal)
  local whole = vim.iter(proposal.files):all(is_as_proposed)
  for _, file in ipairs(proposal.files) do
    if rebase.is_unresolved(file) then
      error(("%s has a conflict: resolve it, drop the file, or reject"):format(model.name(proposal, file.path)), 0)
    elseif file.unknown and not file.dropped and not whole then
      error(
        ("%s can't be previewed, so drop it or accept the whole proposal"):format(model.name(proposal, file.path)),
        0
      )
    end
  end
  if not whole and model.is_edited(proposal) and vim.iter(proposal.files):all(model.is_left_out) then
    return reject(proposal, "The user left out every part of this change.")
  end
  local decision = whole and { verdict = options.always and "always" or "accept", message = report.notes(proposal) }
    or M.amendment(proposal)
  M.send(proposal, decision)
  if options.always and not whole then
    require("stet.log").warn("accepted this once: only an unchanged proposal can be accepted for always")
  end
  proposal.approved = model.changes(proposal.files)
  queue.answer(proposal, model.is_edited(proposal) and "accepted with changes" or "accepted")
end

---@param options { id?: string, reason?: string }
function M.reject(options)
  reject(chosen(options.id), options.reason ~= "" and options.reason or nil)
end

---Hands the question back to an agent that shows no prompt of its own meanwhile.
function M.defer()
  local proposal = chosen()
  if proposal.can_defer == nil then
    error(("%s is asking in its own terminal too: answer there"):format(proposal.agent), 0)
  elseif not proposal.can_defer then
    error(("%s would not ask about this in its terminal: accept or reject it here"):format(proposal.agent), 0)
  end
  M.send(proposal, { verdict = "defer" })
end

return M
