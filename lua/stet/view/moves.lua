-- Moving between the changes and the files of the review on show.
local cursor = require("stet.view.cursor")
local stage = require("stet.view.stage")

local M = {}

---@return stet.Scene
local function enter_main()
  local scene = stage.current() or error("no review is on show", 0)
  vim.api.nvim_set_current_win(scene.windows.ids.main)
  return scene
end

---@param scene stet.Scene
---@param direction 1|-1
---@return stet.Hunk? # The nearest in that direction
local function neighbour(scene, direction)
  local hunks, line = scene.review:page():hunks(), vim.fn.line(".")
  for i = direction == 1 and 1 or #hunks, direction == 1 and #hunks or 1, direction do
    if (cursor.line_of(hunks[i]) - line) * direction > 0 then
      return hunks[i]
    end
  end
end

---Goes to the next or previous change, in this file or the one beside it.
---@param direction 1|-1
function M.change(direction)
  local count = vim.v.count1
  local scene = enter_main()
  local review = scene.review
  review:sync()
  vim.cmd("normal! m'")
  for _ = 1, count do
    local hunk = neighbour(scene, direction)
    if not hunk and not review.proposal.files[review.index + direction] then
      break
    elseif not hunk then
      review:turn_to(review.index + direction)
      stage.redraw()
      local hunks = review:page():hunks()
      hunk = hunks[direction == 1 and 1 or #hunks]
    end
    cursor.go_to(review:page(), hunk)
  end
  stage.scrolled()
end

---@param direction 1|-1
function M.file(direction)
  local count = vim.v.count1
  local review = enter_main().review
  review:turn_to(math.max(math.min(review.index + direction * count, #review.proposal.files), 1))
  stage.redraw()
end

---Goes from the list to the file under its cursor.
function M.select()
  local line = vim.fn.line(".")
  enter_main().review:turn_to(line)
  stage.redraw()
end

return M
