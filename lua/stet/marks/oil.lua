---@type stet.Explorer
return {
  module = "oil",

  rows = function(buffer, marks)
    local oil = package.loaded.oil
    local folder = oil.get_current_dir(buffer)
    folder = folder and folder:gsub("(.)/$", "%1")
    if not (folder and marks.of(folder, true)) then
      return {}
    end
    local rows = {}
    for line, text in ipairs(vim.api.nvim_buf_get_lines(buffer, 0, -1, false)) do
      local entry = oil.get_entry_on_line(buffer, line)
      -- A line without an id is one that the user has typed and not saved.
      if entry and entry.id and entry.name ~= ".." then
        table.insert(rows, {
          line = line,
          path = vim.fs.joinpath(folder, entry.name),
          folder = entry.type ~= "file",
          concealed = #(text:match("^/%d+ ") or ""),
        })
      end
    end
    return rows, folder
  end,
}
