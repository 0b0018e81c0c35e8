-- A proposal's buffers. Each file is loaded when it is first shown, and keeps its undo history until the end.
local Page = require("stet.view.page")
local buffer = require("stet.view.buffer")
local summary = require("stet.view.summary")

---@class stet.Review
---@field proposal stet.Proposal
---@field index integer Of the file on show
---@field pages table<stet.File|"text", stet.Page>
---@field panels table<"list"|"notice", integer>
---@field private file? stet.File The file at `index`, to find it again when others are inserted
local Review = {}
Review.__index = Review

---@param proposal stet.Proposal
---@return stet.Review
function Review.create(proposal)
  return setmetatable({ proposal = proposal, index = 1, file = proposal.files[1], pages = {}, panels = {} }, Review)
end

---Indents as the user's own buffer of the file does, else as the file's text.
---@param page stet.Page
local function adopt_indentation(page)
  local options, file = vim.bo[page.new], assert(page.file)
  for _, info in ipairs(vim.fn.getbufinfo({ bufloaded = 1 })) do
    if info.name == (file.from or file.path) then
      for _, name in ipairs({ "expandtab", "shiftwidth", "softtabstop", "tabstop", "commentstring" }) do
        options[name] = vim.bo[info.bufnr][name]
      end
      vim.bo[page.old].tabstop = options.tabstop
      return
    end
  end
  local head = (file.after or ""):sub(1, 8192)
  local indent = head:match("\n(\t)") or head:match("\n(  +)%S")
  if indent then
    options.expandtab, options.shiftwidth, options.softtabstop = indent ~= "\t", indent == "\t" and 0 or #indent, -1
  end
end

---`:write {file}` saves the exact bytes, and runs no format-on-save.
---@param page stet.Page
---@param side "before"|"after"
local function allow_export(page, side)
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = side == "after" and page.new or page.old,
    callback = function(event)
      page:sync()
      require("stet.disk").write(vim.fs.normalize(event.match, { expand_env = false }), page.file[side] or "")
    end,
  })
end

---@param file? stet.File Nil for the request's text
---@return stet.Page
function Review:page_of(file)
  local key = file or "text"
  local page = self.pages[key]
  if page and page:is_alive() then
    return page
  elseif page then
    page:sync()
    page:delete()
  end
  page = Page.create(self.proposal, file)
  self.pages[key] = page
  if page.old then
    adopt_indentation(page)
    allow_export(page, "before")
    allow_export(page, "after")
  end
  for _, target in ipairs({ page.new, page.old }) do
    require("stet.view.keys").attach(target, self.proposal)
    -- :bdelete and :edit empty the buffer; the edits outlive it in the model.
    vim.api.nvim_create_autocmd("BufUnload", {
      buffer = target,
      callback = function()
        if self.pages[key] == page then
          page:sync()
          self.pages[key], page.is_unloaded = nil, true
          vim.schedule(function()
            page:delete()
          end)
        end
      end,
    })
  end
  return page
end

---@return stet.Page # The one in the main window
function Review:page()
  return self:page_of(self.proposal.files[self.index])
end

---@param index integer
function Review:turn_to(index)
  self.index, self.file = index, self.proposal.files[index]
end

---@param name "list"|"notice"
---@return integer
function Review:panel(name)
  if not buffer.is_alive(self.panels[name]) then
    buffer.delete(self.panels[name])
    self.panels[name] = buffer.create()
    buffer.name(self.panels[name], name == "list" and "files" or "warnings")
    require("stet.view.keys").attach(self.panels[name], self.proposal, name == "list")
  end
  return self.panels[name]
end

---@return boolean changed
function Review:sync()
  local changed = false
  for _, page in pairs(self.pages) do
    changed = page:sync() or changed
  end
  return changed
end

---Takes in what was changed in the model.
---@return stet.Page[] # Those that no longer fit their file, to delete once they are off the screen
function Review:update()
  local stale, present = {}, {}
  for index, file in ipairs(self.proposal.files) do
    present[file] = true
    self.index = file == self.file and index or self.index
  end
  self:turn_to(math.max(math.min(self.index, #self.proposal.files), 1))
  for key, page in pairs(self.pages) do
    local fits = vim.deep_equal(summary.of(self.proposal, page.file) or false, not page.old and page.lines)
    if not (fits and page:is_alive() and (key == "text" or present[key])) then
      self.pages[key], stale[#stale + 1] = nil, page
    else
      page:update()
    end
  end
  return stale
end

function Review:delete()
  local pages = self.pages
  self.pages = {}
  vim.tbl_map(Page.delete, pages)
  vim.tbl_map(buffer.delete, self.panels)
end

return Review
