local merge = require("stet.merge")
local text = require("stet.text")

-- Rewrites some lines of `base` with lines that no other side has.
local function mutate(base, side)
  local result, fresh = {}, {}
  local function insert()
    table.insert(fresh, ("%s %d"):format(side, #fresh + 1))
    table.insert(result, fresh[#fresh] .. (math.random(4) == 1 and "\r\n" or "\n"))
  end
  for _, line in ipairs(text.lines(base)) do
    local roll = math.random(14)
    if roll <= 2 then
      insert()
    end
    if roll ~= 1 and roll ~= 3 then
      table.insert(result, line)
    end
  end
  local bytes = table.concat(result)
  return math.random(6) == 1 and bytes:gsub("\n$", "") or bytes, fresh
end

local function generate(seed)
  math.randomseed(seed)
  local lines = {}
  for i = 1, math.random(0, 25) do
    lines[i] = math.random(4) == 1 and "\n" or ("base %d \255\n"):format(i)
  end
  return table.concat(lines)
end

local function count(bytes, line)
  return select(2, ("\n" .. bytes .. "\n"):gsub("%f[^\n]" .. vim.pesc(line) .. "[\r\n]", ""))
end

describe("the three-way merge", function()
  it("never loses or doubles a line that either side wrote", function()
    local conflicts = 0
    for seed = 1, 2000 do
      local base = generate(seed)
      local ours, saved = mutate(base, "saved")
      local theirs, proposed = mutate(base, "proposed")
      local merged, conflict = merge.three_way(base, ours, theirs)
      for _, line in ipairs(vim.list_extend(saved, proposed)) do
        assert.equal(1, count(merged, line), ("seed %d: %s"):format(seed, line))
      end
      assert.equal(conflict, merge.has_markers(merged))
      assert.equal(conflict, select(2, merge.three_way(base, theirs, ours)))
      conflicts = conflicts + (conflict and 1 or 0)
    end
    assert.is_true(conflicts > 200 and conflicts < 1800)
  end)

  it("joins changes to separate halves exactly", function()
    local divider = "one\ntwo\nthree\n"
    for seed = 1, 500 do
      local top, bottom = generate(seed):gsub("%f[^\n%z]\n", "") .. "x\n", generate(-seed):gsub("base", "low")
      local ours, theirs = mutate(top, "saved"):gsub("[^\n]$", "%0\n"), mutate(bottom, "proposed")
      local merged, conflict =
        merge.three_way(top .. divider .. bottom, ours .. divider .. bottom, top .. divider .. theirs)
      assert.same({ ours .. divider .. theirs, false }, { merged, conflict })
    end
  end)

  it("merges changes to neighbouring lines, and the same change on both sides", function()
    assert.same({ "A\nB\n", false }, { merge.three_way("a\nb\n", "A\nb\n", "a\nB\n") })
    assert.same({ "A\nb\nC\n", false }, { merge.three_way("a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n") })
  end)

  it("calls a change to a deleted file, or two different new files, a conflict", function()
    assert.is_true(select(2, merge.three_way("a\n", "b\n", nil)))
    assert.is_true(select(2, merge.three_way("a\n", nil, "b\n")))
    assert.is_true(select(2, merge.three_way(nil, "a\n", "b\n")))
  end)
end)
