-- Carries a proposal over to files that changed under it.
local merge = require("stet.merge")
local model = require("stet.proposal")
local text = require("stet.text")

local M = {}

---What a file was before the merge that gave it `conflict`.
---@type table<stet.File, { before?: string, proposed?: string, after?: string, from?: string, conflict?: string }>
local cleans = setmetatable({}, { __mode = "k" })

---A move can't be merged with a file that has appeared at its destination; a delete and an add can.
---@param files stet.File[]
---@param read fun(path: string): stet.Snapshot
local function split_blocked_moves(files, read)
  for i = #files, 1, -1 do
    local file = files[i]
    if file.from and not file.unknown and read(file.path).bytes then
      local source = model.file({ path = file.from, before = file.original.before })
      source.before, source.dropped = file.before, file.dropped
      source.moved_to, cleans[file] = file.path, nil
      file.from, file.before, file.original.before = nil, nil, nil
      table.insert(files, i, source)
    end
  end
end

---@param proposal stet.Proposal
---@param file stet.File
---@param after? string
local function move_notes(proposal, file, after)
  local hunks = text.hunks(file.after or "", after or "")
  local function moved(line)
    local result = line
    for _, hunk in ipairs(hunks) do
      if hunk.old < line then
        result = math.max(line - hunk.old - hunk.removed + hunk.new + hunk.added, hunk.new + 1)
      end
    end
    return result
  end
  for _, note in ipairs(proposal.notes) do
    if note.path == file.path then
      note.first, note.last = moved(note.first), moved(note.last)
    end
  end
end

---A command can't be merged with a save. What it would now overwrite is shown, and kept for an undo.
---@param files stet.File[]
---@param read fun(path: string): stet.Snapshot
---@return boolean changed
local function outdate(files, read)
  local changed = false
  for _, file in ipairs(files) do
    local now = read(file.from or file.path)
    if not now.unreadable and now.bytes ~= file.before then
      changed = true
      file.before, file.after, file.proposed, file.original = now.bytes, nil, nil, { before = now.bytes }
      file.unknown = "Changed on disk during the review. The command may overwrite that; :Stet undo brings it back."
    end
  end
  return changed
end

---@param proposal stet.Proposal
---@param read fun(path: string): stet.Snapshot
---@return boolean changed
function M.onto(proposal, read)
  if not proposal.editable then
    return outdate(proposal.files, read)
  end
  local changed = false
  split_blocked_moves(proposal.files, read)
  for _, file in ipairs(proposal.files) do
    local now = not file.unknown and read(cleans[file] and cleans[file].from or file.from or file.path)
    if now and not now.unreadable and now.bytes ~= file.before then
      changed = true
      -- Until the user touches a conflict, merging starts from before it, so that it can clear and never nests.
      local clean = cleans[file] and cleans[file].conflict == file.after and cleans[file]
        or { before = file.before, proposed = file.proposed, after = file.after, from = file.from }
      local after, conflict = merge.three_way(clean.before, now.bytes, clean.after)
      if proposal.notes[1] then
        move_notes(proposal, file, after)
      end
      file.proposed = clean.proposed == clean.after and after
        or merge.three_way(clean.before, now.bytes, clean.proposed)
      file.conflict = conflict or (file.conflict and merge.has_markers(after))
      file.before, file.after, clean.conflict = now.bytes, after, after
      cleans[file] = conflict and clean or nil
      file.from = now.bytes and clean.from
      file.kind = model.kind(file)
      file.warnings.changed = file.conflict
          and "Changed on disk, in conflict with the proposal: resolve the <<<<<<< blocks, drop the file, or reject."
        or "Changed on disk during the review; the proposal was merged with it."
    end
  end
  return changed
end

---@param file stet.File
---@return boolean
function M.is_unresolved(file)
  return (file.conflict and not file.dropped and merge.has_markers(file.after)) or false
end

return M
