-- The bars above the review: who proposes what, and the main keys.
local display = require("stet.display")
local keys = require("stet.view.keys")
local list = require("stet.view.list")
local queue = require("stet.queue")

local M = {}

---Text, its highlight group, and how soon it gives way in a narrow window: 0 is never.
---@alias stet.BarItem [string, string?, integer]

-- A longer 'winbar' is an error.
local MAX_ITEM_CHARACTERS = 200

---@param items stet.BarItem[]
---@param width integer
---@return string
local function render(items, width)
  for limit = 9, 0, -1 do
    local parts, used = {}, 0
    for _, item in ipairs(items) do
      if item[3] <= limit and item[1] ~= "" then
        local label = vim.fn.strcharpart(item[1], math.max(vim.fn.strchars(item[1]) - MAX_ITEM_CHARACTERS, 0))
        local cut = item[2] == "StetTitle" and "%<" or ""
        table.insert(parts, ("%s%%#%s#%s%%*"):format(cut, item[2] or "WinBar", (label:gsub("%%", "%%%%"))))
        used = used + vim.api.nvim_strwidth(label) + 1
      end
    end
    if used <= width or limit == 0 then
      return " " .. table.concat(parts, " ")
    end
  end
  return ""
end

---@param review stet.Review
---@return stet.BarItem[]
local function subject(review)
  local proposal, page, pending = review.proposal, review:page(), queue.pending()
  local file, style = page.file, page.style or {}
  local place = vim.iter(ipairs(pending)):find(function(_, other)
    return other == proposal
  end)
  return {
    { display.printable(proposal.agent) .. ":", nil, 0 },
    { file and file.kind or "", nil, file and file.kind == "update" and 6 or 2 },
    { file and list.name(proposal, file) or display.printable(proposal.title), "StetTitle", 0 },
    { #proposal.files > 1 and ("%d/%d"):format(review.index, #proposal.files) or "", nil, 0 },
    { place and #pending > 1 and ("(queue %d/%d)"):format(place, #pending) or "", nil, 0 },
    { file and file.dropped and "dropped" or file and file.after ~= file.proposed and "edited" or "", "StetNote", 1 },
    { style.crlf and "[CRLF]" or "", nil, 5 },
    { style.bom and "[BOM]" or "", nil, 5 },
    { style.unended and "[noeol]" or "", nil, 5 },
  }
end

---@param proposal stet.Proposal
---@return stet.BarItem[]
local function hints(proposal)
  local items = {}
  for _, hint in ipairs({
    { "accept", 1 },
    { "reject", 1 },
    { "drop", 3 },
    { "defer", 4 },
    { "note", 7 },
    { "help", 0 },
  }) do
    local key = keys.label(hint[1], proposal)
    vim.list_extend(
      items,
      key and { { " " .. key, "StetKey", hint[2] }, { hint[1], nil, hint[1] == "help" and 2 or hint[2] } } or {}
    )
  end
  return items
end

---@param ids table<stet.Role, integer>
---@param review stet.Review
---@return table<stet.Role, string>
function M.bars(ids, review)
  local proposal, width = review.proposal, vim.api.nvim_win_get_width
  local bars = {}
  if ids.text then
    local title = display.printable(("%s: %s"):format(proposal.agent, proposal.title))
    bars.text = render({ { title, "StetTitle", 0 } }, width(ids.text))
  end
  if ids.old then
    bars.old = render(subject(review), width(ids.old))
    bars.main = render(vim.list_extend({ { "proposed", "StetTitle", 8 } }, hints(proposal)), width(ids.main))
  else
    bars.main = render(vim.list_extend(subject(review), hints(proposal)), width(ids.main))
  end
  return bars
end

return M
