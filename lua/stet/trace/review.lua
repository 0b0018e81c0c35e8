-- Finds the review of a traced call.
local M = {}

---A call may ask twice, and some providers use an id again in the same session.
---@param record stet.TraceRecord
---@return stet.Proposal?
function M.of(record)
  local call = record.parent and record.id or record.call
  -- A proposal is timed in whole seconds, by a clock that may lag a little.
  local started = math.floor((record.started - 50) / 1000)
  local ended = record.duration and (record.started + record.duration) / 1000 or math.huge
  local best, least = nil, math.huge
  for _, proposals in ipairs({ require("stet.queue").open, require("stet.history").entries }) do
    for _, proposal in ipairs(proposals) do
      local same = proposal.session == record.session and proposal.call == call and proposal.tool == record.tool
      if same and proposal.time >= started then
        local distance = math.max(proposal.time - ended, 0) + (#proposal.files == 0 and 0.5 or 0)
        if distance < least then
          best, least = proposal, distance
        end
      end
    end
  end
  return best
end

return M
