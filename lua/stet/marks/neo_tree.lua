-- Works on neo-tree's live tree, so that the user's components and renderers stay as they are.

---The node that each buffer's cursor belongs on, noted before neo-tree redraws without our nodes.
---@type table<integer, string?>
local cursors = {}

---@param buffer integer
---@return table? # The state of the file tree that the buffer shows
local function state_of(buffer)
  -- get_state_for_window() looks in the current tab only, which may be the review's.
  return vim.iter(require("neo-tree.sources.manager")._get_all_states()):find(function(state)
    return state.bufnr == buffer and state.tree ~= nil and require("neo-tree.ui.renderer").tree_is_visible(state)
  end)
end

---@param state table
---@return string?
local function id_at_cursor(state)
  local node = state.tree:get_node(vim.api.nvim_win_get_cursor(state.winid)[1])
  return node and node:get_id()
end

local REMEMBER_CURSOR = {
  id = "stet.marks",
  event = "before_render",
  handler = function(state)
    if state.bufnr and state_of(state.bufnr) == state then
      cursors[state.bufnr] = state.position.node_id or cursors[state.bufnr] or id_at_cursor(state)
    end
  end,
}

---Moves a folder's last child to its place by name, folders first.
---@param tree table
---@param parent table
local function sort_in(tree, parent)
  local ids = parent:get_child_ids()
  local function key(id)
    local node = tree:get_node(id)
    return (node.type == "directory" and "1" or node.type == "message" and "3" or "2") .. id
  end
  local id = table.remove(ids)
  local at = #ids + 1
  while at > 1 and key(ids[at - 1]) > key(id) do
    at = at - 1
  end
  table.insert(ids, at, id)
end

---Adds and removes our nodes in and below `parent`.
---@param tree table
---@param parent table
---@param marks stet.Marks
---@return boolean changed
local function graft(tree, parent, marks)
  local wanted, changed = {}, false
  for _, item in ipairs(parent.loaded and marks.missing(parent.path) or {}) do
    local path = vim.fs.joinpath(parent.path, item.name)
    wanted[path] = true
    if not tree:get_node(path) then
      local node = require("nui.tree").Node({
        id = path,
        path = path,
        name = require("stet.display").printable(item.name),
        ext = item.name:match("%.(%w+)$"),
        type = item.folder and "directory" or "file",
        level = parent.level + 1,
        loaded = item.folder or nil,
        stet = true,
      }, item.folder and {} or nil)
      tree:add_node(node, parent:get_id())
      node:expand()
      sort_in(tree, parent)
      changed = true
    end
  end

  local below = false
  for _, node in ipairs(tree:get_nodes(parent:get_id())) do
    if node.stet and not wanted[node.path] and not vim.uv.fs_lstat(node.path) then
      tree:remove_node(node:get_id())
      changed = true
    elseif node.type == "directory" then
      below = graft(tree, node, marks) or below
    end
  end
  local children = changed and tree:get_nodes(parent:get_id()) or {}
  for index, node in ipairs(children) do
    local following = children[index + 1]
    node.is_last_child = not following or following.type == "message" and not following.is_last_child
  end
  return changed or below
end

---@type stet.Explorer
return {
  module = "neo-tree.sources.manager",

  rows = function(buffer)
    local state, rows = state_of(buffer), {}
    for line = 1, state and vim.api.nvim_buf_line_count(buffer) or 0 do
      local node = assert(state).tree:get_node(line)
      local is_file = node and (node.type == "file" or node.type == "directory" or node.type == "link")
      if is_file and node.path and node:get_depth() > 1 then
        table.insert(rows, { line = line, path = node.path, name = node.name, folder = node.type == "directory" })
      end
    end
    return rows
  end,

  add_missing = function(buffer, marks)
    local state, cursor = state_of(buffer), cursors[buffer]
    cursors[buffer] = nil
    local events = require("neo-tree.events")
    events.unsubscribe(REMEMBER_CURSOR)
    if next(marks.kinds) then
      events.subscribe(vim.deepcopy(REMEMBER_CURSOR))
    end
    local root = state and state.name == "filesystem" and state.tree:get_nodes()[1]
    if not (state and root) then
      return
    end
    cursor = cursor or id_at_cursor(state)
    if not state.search_pattern and graft(state.tree, root, marks) then
      require("neo-tree.ui.renderer").redraw(state)
      local node, line = state.tree:get_node(cursor or "")
      if node and line then
        vim.api.nvim_win_set_cursor(state.winid, { line, vim.api.nvim_win_get_cursor(state.winid)[2] })
      end
    end
  end,

  reveal = function(window, path)
    local state = state_of(vim.api.nvim_win_get_buf(window))
    if state and state.name == "filesystem" and vim.startswith(path, state.path .. "/") then
      require("neo-tree.sources.manager").navigate(state, state.path, path)
    end
  end,

  reload = function()
    require("neo-tree.sources.manager").refresh("filesystem")
  end,
}
