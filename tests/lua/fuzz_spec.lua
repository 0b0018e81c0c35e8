local host_diff = require("stet.agents.opencode.host_diff")
local patch = require("stet.patch")
local spans = require("stet.agents.opencode.spans")
local text = require("stet.text")

local PIECES = vim.split(
  "\n|\n|\n|\r\n|+|-| |\t|a|b|é|\255|\0|%|$&|\\|@@|@@ -1,2 +1 @@\n|@@ -0,0 +1 @@\n|@@ -99999999999999999999 +1 @@\n"
    .. "|\\ No newline at end of file\n|*** Add File: a\n|*** Update File: a\n|*** Delete File:|*** Move to: b\n"
    .. "|*** End of File\n|*** End Patch",
  "|",
  { plain = true }
)

local function noise(length)
  local parts = {}
  for i = 1, math.random(0, length) do
    parts[i] = PIECES[math.random(#PIECES)]
  end
  return table.concat(parts)
end

describe("on seeded noise", function()
  before_each(function()
    math.randomseed(1)
  end)

  it("the patch engine gives text or nothing", function()
    local applied = 0
    for _ = 1, 3000 do
      local dialect =
        { strips_cr = math.random(2) == 1, blank_is_context = math.random(2) == 1, honours_end_of_file = true }
      for _, operation in ipairs(patch.parse(noise(30), dialect)) do
        applied = applied + (type(patch.apply(operation, noise(10), dialect)) == "string" and 1 or 0)
      end
    end
    assert.is_true(applied > 100)
  end)

  it("what a host's diff is applied to give, it also confirms", function()
    for _ = 1, 3000 do
      local diff, old = "\n" .. noise(15), noise(10)
      local new = host_diff.apply(diff, old, true)
      assert.is_boolean(host_diff.judge(diff, old)(new or noise(10)))
      new = noise(10)
      diff = "\n" .. text.unified(old, new)
      assert.equal(new, host_diff.apply(diff, old, true))
      assert.same({ true, false }, { host_diff.judge(diff, old)(new), host_diff.judge(diff, old)(new .. "x") })
    end
  end)

  it("no edit is previewed that the judge refuses", function()
    for _ = 1, 3000 do
      local edit = { oldString = noise(4), newString = noise(4), replaceAll = math.random(2) == 1 }
      assert.is_nil(spans.find(noise(20), edit, function()
        return false
      end))
    end
  end)
end)

describe("an edit that no candidate explains", function()
  it("shows the host's own diff, and says so", function()
    local diff = "--- a\n+++ a\n@@ -1,1 +1,1 @@\n-old\n+something else\n"
    local request = require("stet.agents.opencode").normalise({
      tool = "edit",
      args = { filePath = "a", oldString = "old", newString = "new" },
      paths = { a = "/a" },
      files = { { path = "/a", bytes = "    old\n" } },
      request = { generation = 1, metadata = { diff = diff } },
    })
    assert.same({ diff, "update" }, { request.files[1].diff, request.files[1].kind })
    assert.is_nil(request.files[1].after)
    assert.matches("can't be known", request.files[1].unknown)
  end)
end)
