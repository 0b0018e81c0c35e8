local disk = require("stet.disk")
local install = require("stet.install")

local FILES =
  { claudecode = ".claude/settings.local.json", codex = ".codex/hooks.json", copilot = ".github/hooks/stet.json" }

local THEIRS = {
  '{"z":1e400,"big":12345678901234567890,"a":[],"b":{},"n":null,"s":"\\/ \\"}\\\\"}',
  '\239\187\191{\r\n\t"hooks": {\r\n\t\t"Stop": [\r\n\t\t\t{ "hooks": [{ "command": "mine" }] }\r\n\t\t]\r\n\t}\r\n}',
  '{\n  "hooks": {\n    "Other": [],\n    "PreToolUse": [{ "matcher": "x", "hooks": [] }]\n  },\n  "model": "é"\n}\n',
}

for agent, name in pairs(FILES) do
  describe("installing for " .. agent, function()
    local installer = install.installer(agent)
    local project, path, cwd
    local function read()
      return disk.read(path).bytes
    end
    local function findings()
      return vim.inspect(installer.check())
    end

    before_each(function()
      project, cwd = vim.fn.tempname() .. " with spaces", vim.fn.getcwd()
      vim.fn.mkdir(project, "p")
      vim.fn.chdir(project)
      path = vim.fs.joinpath(project, name)
    end)
    after_each(function()
      vim.fn.chdir(cwd)
    end)

    it("keeps every other byte, is safe to repeat, and comes out again", function()
      for _, theirs in ipairs(THEIRS) do
        disk.write(path, theirs)
        installer.install(project)
        local installed = read()
        assert.matches("hook " .. agent, installed)
        installer.install(project)
        assert.equal(installed, read())
        installer.uninstall(project)
        assert.equal(theirs, read())
      end
    end)

    it("refuses a file that it can't parse", function()
      for _, broken in ipairs({ "{", "[]", '{"a":1} x', "// note\n{}", '{"hooks":[]}', '{"hooks":{"Stop":{}}}' }) do
        disk.write(path, broken)
        for _, action in ipairs({ installer.install, installer.uninstall }) do
          assert.error_matches(function()
            action(project)
          end, "was left alone")
        end
        assert.equal(broken, read())
        assert.matches("was left alone", findings())
      end
    end)

    it("replaces the hooks of another copy, which the health check names", function()
      installer.install(project)
      local installed = read()
      assert.matches("installed in", findings())
      disk.write(path, (installed:gsub("/bin/stet", "/old/bin/stet")))
      assert.matches("another version or copy", findings())
      installer.install(project)
      assert.equal(installed, read())
    end)

    it("leaves no file of its own behind", function()
      installer.install(project)
      installer.uninstall(project)
      assert.equal(agent ~= "copilot" and "{}\n" or nil, read())
      assert.matches("nothing to remove", installer.uninstall(project))
    end)
  end)
end

it("keeps a user's handler that shares a group with stet's", function()
  local group = '{"hooks":{"Stop":[{"hooks":[%s{"command":"mine"}]}]}}'
  local ours = '{"command":"node /bin/stet.cjs hook codex Stop"},'
  assert.equal(group:format(""), require("stet.install.hook_file").without(group:format(ours), "codex"))
end)
