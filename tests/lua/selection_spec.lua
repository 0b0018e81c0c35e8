local display = require("stet.display")
local random_bytes = require("lua.view_support").random_bytes
local selection = require("stet.selection")

local function applied(lines, edits)
  local result, done = {}, 0
  for _, edit in ipairs(edits) do
    vim.list_extend(vim.list_extend(result, lines, done + 1, edit.start), edit.lines)
    done = edit.stop
  end
  return vim.list_extend(result, lines, done + 1)
end

local function for_random_changes(check)
  math.randomseed(3)
  for _ = 1, 3000 do
    local before, after = random_bytes(), random_bytes()
    local style = display.style(before, after)
    local old, new = display.lines(before, style), display.lines(after, style)
    check({ before = before, after = after, style = style, old = old, new = new, hunks = display.hunks(old, new) })
  end
end

describe("selecting hunks", function()
  it("gives the proposal with all of them, and the original with none", function()
    for_random_changes(function(case)
      assert.equal(case.after, display.bytes(case.new, case.style))
      assert.equal(case.before, display.bytes(applied(case.new, selection.reverting(case.hunks, case.old)), case.style))
    end)
  end)

  it("gives the same text from either side, and with coalesced edits", function()
    for_random_changes(function(case)
      local dropped, kept = {}, {}
      for _, hunk in ipairs(case.hunks) do
        table.insert(math.random(2) == 1 and dropped or kept, hunk)
      end
      local edits = selection.reverting(dropped, case.old)
      local wanted = applied(case.old, selection.reverting(selection.flipped(kept), case.new))
      assert.same(wanted, applied(case.new, edits))
      assert.same(wanted, applied(case.new, selection.coalesced(edits, case.new, { math.random(9) })))
    end)
  end)

  it("changes nothing outside a range", function()
    for_random_changes(function(case)
      local first = math.random(#case.new + 1)
      local last = math.min(first + math.random(0, 3), #case.new)
      local result = applied(case.new, selection.reverting(selection.within(case.hunks, first, last), case.old))
      assert.same(vim.list_slice(case.new, 1, first - 1), vim.list_slice(result, 1, first - 1))
      assert.same(vim.list_slice(case.new, last + 1), vim.list_slice(result, #result - #case.new + last + 1))
    end)
  end)

  it("finds hunks deep in a long text", function()
    local old = vim.tbl_map(tostring, vim.fn.range(5000))
    local new = vim.list_slice(old)
    new[2500] = "changed"
    assert.same({ { old = 2499, removed = 1, new = 2499, added = 1 } }, display.hunks(old, new))
  end)
end)
