-- What the rest of stet may ask of the review's windows.
local M = {}

---A proposal has become pending. Shows it now, later or not at all, as the options and the user's typing allow.
---@param proposal stet.Proposal
function M.arrive(proposal) end

---A pending proposal's files, contents or warnings were changed from outside, after a `sync`.
---@param proposal stet.Proposal
function M.update(proposal) end

---A proposal is no longer pending: frees all that was made for it, and moves on to the next.
---@param proposal stet.Proposal
function M.close(proposal) end

---Copies the user's edits and the notes' positions from the buffers into the proposals. Cheap when nothing changed.
function M.sync() end

---@return stet.Proposal? # The proposal on show, pending or not
function M.current() end

---Shows a proposal now, read-only unless it is pending. Default: the one last on show, else the oldest.
---@param proposal? stet.Proposal
function M.open(proposal) end

---Shows the next or previous pending proposal.
---@param direction 1|-1
function M.step(direction) end

---Leaves out, or takes back, the hunk or file under the cursor, or a range of lines.
---@param range? [integer, integer]
function M.drop(range) end

---@param text? string Asked for when absent
---@param range? [integer, integer]
function M.note(text, range) end

---@param name? "tab"|"vsplit"|"inline" Default: the next one
function M.layout(name) end

function M.toggle_visible() end

return M
