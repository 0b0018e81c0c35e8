-- The public interface. See :help stet-api.
local M = {}

---@class stet.PendingFile
---@field path string Absolute
---@field kind stet.Kind
---@field from? string
---@field before? string
---@field after? string
---@field unknown? string Why the content can't be known; `after` is then nil

---@class stet.Pending
---@field id string
---@field agent string
---@field tool string
---@field title string
---@field text? string The command, folder or URL that is asked about
---@field warnings? string[]
---@field files stet.PendingFile[]

---Optional.
---@param options? stet.Options
function M.setup(options)
  require("stet.config").setup(options)
end

---@return stet.Pending[] # The undecided proposals, oldest first
function M.pending()
  require("stet.view").sync()
  return vim.tbl_map(function(proposal)
    local files = vim.tbl_map(function(file)
      return {
        path = file.path,
        kind = file.kind,
        from = file.from,
        before = file.before,
        after = file.after,
        unknown = file.unknown,
        dropped = file.dropped,
      }
    end, proposal.files)
    return {
      id = proposal.id,
      agent = proposal.agent,
      tool = proposal.tool,
      title = proposal.title,
      text = proposal.text,
      warnings = vim.deepcopy(proposal.warnings),
      files = files,
    }
  end, require("stet.queue").pending())
end

---Raises an error, and leaves the proposal pending, where it can't be accepted.
---@param options? { id?: string, contents?: table<string, string|false>, always?: boolean }
function M.accept(options)
  require("stet.answer").accept(options or {})
end

---@param options? { id?: string, reason?: string }
function M.reject(options)
  require("stet.answer").reject(options or {})
end

---@return stet.TraceRecord[] # Recent tool calls, in start order
function M.trace()
  return require("stet.trace").records()
end

---@return string # Empty when there is nothing to say
function M.statusline()
  return require("stet.statusline").text()
end

return M
