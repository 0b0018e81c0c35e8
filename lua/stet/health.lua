-- :checkhealth stet, and its short form :Stet status.
local announce = require("stet.announce")
local install = require("stet.install")
local log = require("stet.log")
local rpc = require("stet.rpc")

local M = {}

---@param link stet.Link
---@return stet.Finding
local function check_link(link)
  local name = ("%s%s in %s"):format(link.agent, link.host and " " .. link.host or "", link.directory)
  if link.protocol == rpc.PROTOCOL then
    return { level = "ok", text = "connected: " .. name }
  end
  return {
    level = "error",
    text = ("%s speaks protocol %s (from %s), and this Neovim speaks %d"):format(
      name,
      link.protocol,
      link.root,
      rpc.PROTOCOL
    ),
    cure = ("Update both to one version, run :Stet install %s, and restart %s"):format(
      link.agent,
      link.protocol < rpc.PROTOCOL and link.agent or "Neovim"
    ),
  }
end

---@return stet.Finding[]
local function check_neovim()
  local findings = vim.tbl_map(check_link, rpc.links())
  if announce.problem or not vim.uv.fs_stat(announce.file) then
    local cause = announce.problem or announce.file .. " is missing"
    local cure = "Mend the cause, do not lazy-load stet, and restart Neovim"
    table.insert(findings, 1, { level = "error", text = "agents can't find this Neovim: " .. cause, cure = cure })
  else
    table.insert(findings, 1, { level = "ok", text = "reviews for " .. table.concat(announce.directories(), ", ") })
  end
  table.insert(findings, { level = "info", text = #require("stet.queue").pending() .. " waiting" })
  if log.last_warning then
    table.insert(findings, { level = "info", text = "last warning: " .. log.last_warning })
  end
  if vim.uv.fs_stat(announce.log) then
    table.insert(findings, { level = "info", text = "faults are logged in " .. announce.log })
  end
  return findings
end

---@return { title: string, findings: stet.Finding[] }[]
local function sections()
  local all = { { title = "Neovim", findings = check_neovim() } }
  for _, agent in ipairs(install.agents()) do
    table.insert(all, { title = agent, findings = install.installer(agent).check() })
  end
  return all
end

function M.check()
  for _, section in ipairs(sections()) do
    vim.health.start(section.title)
    for _, finding in ipairs(section.findings) do
      local takes_advice = finding.level == "warn" or finding.level == "error"
      local text = (takes_advice or not finding.cure) and finding.text or finding.text .. ". " .. finding.cure
      vim.health[finding.level](text, takes_advice and finding.cure or nil)
    end
  end
end

function M.status()
  local lines = {}
  for i, section in ipairs(sections()) do
    for _, finding in ipairs(section.findings) do
      if i == 1 or finding.cure then
        table.insert(
          lines,
          (i > 1 and section.title .. ": " or "") .. finding.text .. (finding.cure and ". " .. finding.cure or "")
        )
      end
    end
  end
  log.notify(table.concat(lines, "\n"))
end

return M
