-- nvim-tree's API gives the node of the cursor's line only, and its decorators have to be in the user's setup.

---@type stet.Explorer
return {
  module = "nvim-tree.core",

  rows = function()
    local core = package.loaded["nvim-tree.core"]
    local explorer = core.get_explorer()
    if not explorer then
      return {}
    end
    local rows = {}
    for line, node in vim.spairs(explorer:get_nodes_by_line(core.get_nodes_starting_line())) do
      table.insert(rows, { line = line, path = node.absolute_path, folder = node.nodes ~= nil, open = node.open })
    end
    return rows, explorer.absolute_path
  end,

  reveal = function(window, path)
    -- It finds only what exists, and only in the current tab.
    local exists = vim.uv.fs_stat(path)
    local folder = vim.fs.dirname(path)
    local sibling = not exists and vim.fs.dir(folder)()
    vim.api.nvim_win_call(window, function()
      require("nvim-tree.actions.finders.find-file").fn(exists and path or vim.fs.joinpath(folder, sibling or ""))
    end)
  end,
}
