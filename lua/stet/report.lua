-- What the model is told.
local model = require("stet.proposal")
local text = require("stet.text")

local M = {}

-- The diffs of one message share these, so that a large rewrite can't flood the model's context.
local MAX_DIFF_BYTES = 8000
local MAX_LINE_BYTES = 300

---@param line string
---@return string
local function clip(line)
  return #line > MAX_LINE_BYTES and line:sub(1, MAX_LINE_BYTES) .. "[…]\n" or line
end

---@param old? string
---@param new? string
---@param budget integer Bytes
---@return string
local function diff(old, new, budget)
  if text.is_binary(old) or text.is_binary(new) then
    return "(binary content)"
  end
  local kept = {}
  for line in text.unified(old or "", new or ""):gmatch("[^\n]*\n") do
    budget = budget - #clip(line)
    if budget < 0 then
      table.insert(kept, "[more lines: read the file]\n")
      break
    end
    table.insert(kept, clip(line))
  end
  return "```diff\n" .. table.concat(kept) .. "```"
end

---@param ... string?
---@return string?
local function paragraphs(...)
  local present = {}
  for i = 1, select("#", ...) do
    present[#present + 1] = select(i, ...) or nil
  end
  return present[1] and table.concat(present, "\n\n")
end

---@param proposal stet.Proposal
---@return string?
function M.notes(proposal)
  local lines = vim.tbl_map(function(note)
    local range = note.last > note.first and ("%d-%d"):format(note.first, note.last) or note.first
    return ("- %s:%s: %s"):format(note.path and model.name(proposal, note.path) or "request", range, note.text)
  end, proposal.notes)
  return lines[1] and "The user's notes, by line of the reviewed version:\n" .. table.concat(lines, "\n")
end

---@param proposal stet.Proposal
---@param reason? string
---@return string?
function M.rejected(proposal, reason)
  local changed = {}
  for _, file in ipairs(proposal.files) do
    changed[#changed + 1] = file.before ~= file.original.before and model.name(proposal, file.path) or nil
  end
  local reread = changed[1]
    and ("Changed on disk since you read it, so read it again: %s"):format(table.concat(changed, ", "))
  return paragraphs(reason, reread, M.notes(proposal))
end

---@param proposal stet.Proposal
---@param file stet.File
---@param budget integer
---@return string
local function describe(proposal, file, budget)
  local name = model.name(proposal, file.path)
  local label = file.from and ("%s (moved from %s)"):format(name, model.name(proposal, file.from)) or name
  if file.dropped and file.conflict then
    return ("- %s: NOT applied. It changed on disk in conflict with your change: read the file again."):format(label)
  elseif model.is_left_out(file) and file.after == file.proposed and not file.dropped then
    return ("- %s: already as you proposed."):format(label)
  elseif model.is_left_out(file) then
    return ("- %s: left out by the user; not touched."):format(label)
  elseif file.after == file.original.after then
    return ("- %s: applied as you proposed."):format(label)
  elseif not file.after then
    return ("- %s: the user deleted it instead."):format(label)
  end
  return ("- %s: %s. What was applied:\n%s\nHow the file differs from your version (- left out, + there instead):\n%s"):format(
    label,
    file.after == file.proposed
        and not file.conflict
        and "applied, and merged with a save or another change made meanwhile"
      or "applied in part, or rewritten by the user",
    diff(file.before, file.after, budget),
    diff(file.original.after, file.after, budget)
  )
end

---@param proposal stet.Proposal
---@return string
function M.amended(proposal)
  local rewritten = vim.tbl_filter(function(file)
    return not model.is_left_out(file) and file.after ~= file.original.after
  end, proposal.files)
  local budget = math.floor(MAX_DIFF_BYTES / 2 / math.max(#rewritten, 1))
  local files = vim.tbl_map(function(file)
    return describe(proposal, file, budget)
  end, proposal.files)
  return paragraphs(
    "The user reviewed this change, and what is on disk now differs from what you sent:",
    table.concat(files, "\n"),
    "This is not an error. Do not send again what the user left out or rewrote; go on from the files as they are.",
    M.notes(proposal)
  ) --[[@as string]]
end

---@param proposal stet.Proposal
---@param changes stet.Change[]
---@return string
function M.undone(proposal, changes)
  local files = vim.tbl_map(function(change)
    local what = change.after and "\n" .. diff(change.before, change.after, math.floor(MAX_DIFF_BYTES / #changes))
      or " removed"
    return ("- %s:%s"):format(model.name(proposal, change.path), what)
  end, changes)
  return ("The user undid your earlier %s call. Do not redo it unless asked. The undo changed:\n%s"):format(
    proposal.tool,
    table.concat(files, "\n")
  )
end

return M
