-- The proposals that have ended, newest first.
local model = require("stet.proposal")

local M = {}

local MAX_ENTRIES = 100
local MAX_BYTES = 64 * 1024 * 1024

---@type stet.Proposal[]
M.entries = {}

---@param proposal stet.Proposal
---@return integer
local function size(proposal)
  local bytes = #(proposal.text or "")
  for _, file in ipairs(proposal.files) do
    bytes = bytes + #(file.before or "") + #(file.after or "")
  end
  return bytes
end

---@param proposal stet.Proposal
function M.add(proposal)
  local kept, bytes = { proposal }, size(proposal)
  for _, entry in ipairs(M.entries) do
    bytes = bytes + size(entry)
    if #kept == MAX_ENTRIES or bytes > MAX_BYTES then
      break
    end
    table.insert(kept, entry)
  end
  M.entries = kept
end

---@param id string
---@return stet.Proposal?
function M.find(id)
  return vim.iter(M.entries):find(function(entry)
    return entry.id == id
  end)
end

---@param proposal stet.Proposal
---@return string
function M.label(proposal)
  local first = proposal.files[1]
  local subject = proposal.text and proposal.text:match("[^\n]*") or first and model.name(proposal, first.path) or ""
  local more = #proposal.files > 1 and (" (%d files)"):format(#proposal.files) or ""
  local label = ("%s  %s: %s %s%s  [%s]"):format(
    os.date("%H:%M:%S", proposal.time),
    proposal.agent,
    proposal.title,
    subject:sub(1, 80),
    more,
    (proposal.outcome or ""):sub(1, 80)
  )
  return require("stet.display").printable(label)
end

---Lets the user pick an entry, and shows its diff.
function M.browse()
  if #M.entries == 0 then
    error("no proposal has ended yet", 0)
  end
  vim.ui.select(M.entries, { prompt = "stet history", kind = "stet", format_item = M.label }, function(entry)
    if entry then
      require("stet.view").open(entry)
    end
  end)
end

return M
