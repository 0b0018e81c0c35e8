-- What an agent wants to do, and what the user has made of it so far.
local M = {}

---@alias stet.Kind "add"|"update"|"delete"|"move"

---Contents are exact bytes, nil where there is no such file.
---@class stet.File
---@field path string Absolute
---@field kind stet.Kind
---@field from? string A move's source, which `before` is then the content of
---@field before? string What is on disk; follows saves made during the review
---@field proposed? string The agent's version, merged with those saves
---@field after? string What accepting writes: `proposed` with the user's edits and dropped hunks
---@field original { before?: string, after?: string } What the agent read and would write
---@field moved_to? string On a delete that is the source of a move onto an existing file
---@field dropped? boolean The user left the whole file out
---@field unknown? string Why the content can't be shown; `after` then means nothing
---@field diff? string The agent's own diff, to show where `unknown` is set
---@field lossy? string `before` as the agent decodes it, where that damages bytes
---@field conflict? boolean A merge put conflict markers into `after`
---@field warnings table<string, string> Sentences for the user, by cause

---@class stet.Note
---@field path? string Nil for a note on the request's own text
---@field first integer Line of `after`
---@field last integer
---@field text string

---What a normaliser makes of a firing.
---@class stet.Request
---@field title string A few words, such as "edit" or "run a command"
---@field text? string What to read besides the files: a command, a folder, a URL
---@field filetype? string Of `text`
---@field files stet.File[]
---@field editable? boolean Whether parts may be dropped or rewritten; otherwise it is answered whole
---@field warnings? string[] Sentences for the user about the whole request

---@class stet.Proposal: stet.Request
---@field id string
---@field key string Names it on the link
---@field link stet.Link
---@field agent string
---@field session string
---@field call string The agent's id of the tool call
---@field tool string
---@field directory string
---@field time integer Seconds since the epoch
---@field since number When the call began or, once it is answered, when that was. Milliseconds since the epoch
---@field traits table<string, { mode?: integer, link?: string }> Of the files that it may remove, for an undo
---@field notes stet.Note[]
---@field state "pending"|"answered"|"ended" Once answered, the agent is carrying the answer out
---@field outcome? string How it was answered or ended, in a few words
---@field can_defer? boolean Set where the agent shows no prompt meanwhile: whether it would, if handed the question
---@field unasked? boolean It went ahead without a review, so only its effect on the disk is known
---@field approved? stet.Change[] What the answer should do to the disk
---@field applied? stet.Change[] What happened to the disk

---@class stet.Change
---@field path string
---@field before? string
---@field after? string
---@field from? string
---@field overlapped? boolean The user saved the file while the call ran

---@param file { before?: string, after?: string, from?: string }
---@return stet.Kind
function M.kind(file)
  return file.from and "move" or not file.after and "delete" or not file.before and "add" or "update"
end

---@param fields { path: string, kind?: stet.Kind, from?: string, before?: string, after?: string, unknown?: string, diff?: string }
---@return stet.File
function M.file(fields)
  return vim.tbl_extend("keep", fields, {
    kind = M.kind(fields),
    proposed = fields.after,
    original = { before = fields.before, after = fields.after },
    warnings = {},
  })
end

---@param file stet.File
---@return boolean # Whether accepting leaves this file as it is
function M.is_left_out(file)
  return file.dropped or (not file.unknown and not file.from and file.after == file.before)
end

---A move without its destination would only destroy the source.
---@param proposal stet.Proposal
function M.keep_unmoved_sources(proposal)
  local refused = {}
  for _, file in ipairs(proposal.files) do
    refused[file.path] = file.dropped or (M.is_left_out(file) and file.after ~= file.proposed)
  end
  for _, file in ipairs(proposal.files) do
    file.dropped = refused[file.moved_to] and not file.after or file.dropped
  end
end

---@param proposal stet.Proposal
---@return boolean # Whether the user has dropped or rewritten anything
function M.is_edited(proposal)
  return vim.iter(proposal.files):any(function(file)
    return file.dropped or file.after ~= file.proposed
  end)
end

---@param files stet.File[]
---@return stet.Change[] # What accepting does to each path; a move is two changes
function M.changes(files)
  local changes = {}
  for _, file in ipairs(files) do
    local written = not file.unknown and not M.is_left_out(file)
    if written and file.from then
      table.insert(changes, { path = file.path, after = file.after, from = file.from })
      table.insert(changes, { path = file.from, before = file.before })
    elseif written then
      table.insert(changes, { path = file.path, before = file.before, after = file.after })
    end
  end
  return changes
end

---The reverse of `changes`. A move onto an existing file stays a delete and an update, so that both texts show.
---@param changes stet.Change[] One for each path
---@return stet.File[]
function M.from_changes(changes)
  local deleted, moved, overwritten = {}, {}, {}
  for _, change in ipairs(changes) do
    deleted[change.path] = not change.after and change.before or nil
  end
  local files = vim.tbl_map(function(change)
    local from = change.after and not change.before and deleted[change.from] and not moved[change.from] and change.from
    local file = M.file({
      path = change.path,
      from = from or nil,
      before = from and deleted[from] or change.before,
      after = change.after,
    })
    if from then
      moved[from] = true
    elseif change.from and change.before then
      overwritten[change.from] = change.path
      file.warnings.overwritten = ("Overwritten by a move from %s."):format(change.from)
    end
    return file
  end, changes)
  return vim.tbl_filter(function(file)
    file.moved_to = not file.after and overwritten[file.path] or nil
    return not moved[file.path] and (file.before or file.after) ~= nil
  end, files)
end

---@param proposal { directory: string }
---@param path string
---@return string # Relative to the agent's directory, where it lies inside
function M.name(proposal, path)
  local inside = vim.startswith(path, proposal.directory) and path:match("^[/\\](.+)", #proposal.directory + 1)
  return inside or path
end

return M
