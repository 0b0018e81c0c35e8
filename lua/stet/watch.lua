-- While proposals are open: notices saves, unsaved typing and agents that died.
local buffers = require("stet.buffers")
local disk = require("stet.disk")
local queue = require("stet.queue")

local M = {}

-- Polled, as a closed channel has no event and a file's folder may not exist yet.
local INTERVAL_MS = 100

---@type uv.uv_timer_t?
local timer

---The last stamp of each proposal's files, and the stamp that it was last rebased at.
---@type table<stet.Proposal, { seen?: string, rebased?: string }>
local stamps = setmetatable({}, { __mode = "k" })

---@param proposal stet.Proposal
---@return string # Changes whenever one of the files does
---@return number # When the last of them did, in milliseconds; unknown for one that has gone
local function stamp(proposal)
  local parts, latest = {}, 0
  for i, file in ipairs(proposal.files) do
    local stat = vim.uv.fs_stat(file.from or file.path)
    parts[i] = stat and ("%d %d %d.%d"):format(stat.ino, stat.size, stat.ctime.sec, stat.ctime.nsec) or ""
    latest = math.max(latest, stat and stat.ctime.sec * 1e3 + stat.ctime.nsec / 1e6 or file.before and math.huge or 0)
  end
  return table.concat(parts, ","), latest
end

---Rebases a proposal onto the disk as it is now.
---@param proposal stet.Proposal
function M.refresh(proposal)
  require("stet.view").sync()
  local read = proposal.link.brief and require("stet.hook.calls").of(proposal):reader() or disk.reader()
  if require("stet.rebase").onto(proposal, read) then
    queue.changed(proposal)
  end
end

---@param proposal stet.Proposal
---@param unsaved table<string, integer>
local function check(proposal, unsaved)
  local now, latest = stamp(proposal)
  -- Files that are older than the call need not be read again.
  local last = stamps[proposal] or { rebased = latest < proposal.since - INTERVAL_MS and now or nil }
  stamps[proposal] = { seen = now, rebased = last.rebased }
  -- A file must hold still for one tick, or half of a save would be merged.
  if now == last.seen and now ~= last.rebased then
    stamps[proposal].rebased = now
    M.refresh(proposal)
  end
  if buffers.flag_unsaved(proposal, unsaved) then
    require("stet.view").sync()
    queue.changed(proposal)
  end
end

local function tick()
  local unsaved = buffers.unsaved()
  for _, proposal in ipairs(queue.open) do
    if proposal.link.brief then
      require("stet.hook.ending").check(proposal)
    elseif not require("stet.rpc").is_open(proposal.link) then
      require("stet.post_tool").abandon(proposal)
    end
    if proposal.state == "pending" then
      check(proposal, unsaved)
    end
  end
  if #queue.open == 0 and timer then
    timer:close()
    timer = nil
  end
end

function M.start()
  if timer then
    return
  end
  timer = assert(vim.uv.new_timer())
  timer:start(INTERVAL_MS, INTERVAL_MS, vim.schedule_wrap(tick))
end

return M
