local hooks = require("stet.install.hooks")

---Codex records its user's trust in config.toml: a hash of each handler, under the handler's place in the file.
---@param path string
---@param content string
---@param folder string
---@return stet.Finding
local function check_trust(path, content, folder)
  local config = (require("stet.disk").read(vim.fs.joinpath(folder, "config.toml")).bytes or "") .. "\n["
  local function place(node, parent)
    return vim.iter(ipairs(parent.children)):find(function(_, child)
      return child == node
    end) - 1
  end
  for _, nodes in ipairs(require("stet.install.hook_file").handlers(content, "codex")) do
    local event, entry, group, handler = unpack(nodes, 3)
    local identity = vim.json.decode(content:sub(entry.open, entry.last))
    identity.event_name = assert(event.key):gsub("(%l)(%u)", "%1_%2"):lower()
    identity.hooks[1].async = false
    local key = ("%s:%s:%d:%d"):format(path, identity.event_name, place(entry, event), place(handler, group))
    local state = config:match(vim.pesc(key) .. "[\"']%](.-)\n%[") or ""
    local hash = vim.fn.sha256(require("stet.install.json").encode(identity, ""))
    if not state:find(hash, 1, true) or state:find("enabled%s*=%s*false") then
      local cure = "Start Codex and trust them when it asks, or in /hooks"
      return { level = "warn", text = "Codex skips the hooks in " .. path .. ", as they are not trusted", cure = cure }
    end
  end
  return { level = "ok", text = "Codex trusts the hooks" }
end

return hooks.installer({
  agent = "codex",
  title = "Codex",
  program = "codex",
  folder = { "CODEX_HOME", ".codex" },
  user_file = "hooks.json",
  project_file = ".codex/hooks.json",
  next_step = " and trust the hooks when it asks: until then it skips them",
  check = check_trust,
  entries = function(command)
    local waiting = { timeout = hooks.DAY, statusMessage = "Review in Neovim" }
    return {
      PreToolUse = {
        hooks.group(command("PreToolUse"), "apply_patch", vim.tbl_extend("error", waiting, { onFailure = "block" })),
        hooks.group(command("PreToolUse"), "Bash"),
      },
      PermissionRequest = { hooks.group(command("PermissionRequest"), "apply_patch|Bash", waiting) },
      PostToolUse = { hooks.group(command("PostToolUse"), "apply_patch|Bash") },
      UserPromptSubmit = { hooks.group(command("UserPromptSubmit")) },
      Stop = { hooks.group(command("Stop")) },
    }
  end,
})
