local config = require("stet.config")

describe("the options", function()
  after_each(config.setup)

  it("keep the defaults that are not given", function()
    config.setup({ marks = { reveal = true }, keys = { accept = "ga", note = false } })
    assert.same({ enabled = true, reveal = true }, config.options.marks)
    assert.same(
      { "ga", false, "g?" },
      { config.options.keys.accept, config.options.keys.note, config.options.keys.help }
    )
  end)

  for message, options in pairs({
    ['layout must be "tab", "vsplit" or "inline", not "float"'] = { layout = "float" },
    ["auto_open must be a boolean, not 1"] = { auto_open = 1 },
    ["pause must be a whole number of milliseconds, not -1"] = { pause = -1 },
    ["keys.accept must be a key or false, not true"] = { keys = { accept = true } },
    ["marks must be a table, not true"] = { marks = true },
    ['no option marks.colour (set to "red")'] = { marks = { colour = "red" } },
    ['options must be a table, not "tab"'] = "tab",
  }) do
    it("say: " .. message, function()
      config.setup({ layout = "inline" })
      assert.matches(message, select(2, pcall(config.setup, options)), 1, true)
      assert.equal("inline", config.options.layout)
    end)
  end
end)
