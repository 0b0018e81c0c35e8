-- Files as exact bytes.
local M = {}

---As `LIMITS.fileBytes` in src/limits.ts.
local MAX_BYTES = 32 * 1024 * 1024

---@param path string
---@return string # With symlinks followed; as it is, where there is no such file
function M.real(path)
  return vim.uv.fs_realpath(path) or path
end

---@param path string
---@return stet.Snapshot
function M.read(path)
  local stat, problem, code = vim.uv.fs_stat(path)
  if not stat then
    return { path = path, unreadable = code ~= "ENOENT" and problem or nil }
  elseif stat.type ~= "file" or stat.size > MAX_BYTES then
    -- Opening a FIFO would block.
    return { path = path, unreadable = stat.type == "file" and "it is larger than 32 MiB" or "it is a " .. stat.type }
  end
  local file, denied = io.open(path, "rb")
  if not file then
    return { path = path, unreadable = denied }
  end
  local bytes = file:read("*a")
  file:close()
  return { path = path, bytes = bytes, mode = stat.mode, link = vim.uv.fs_readlink(path) }
end

---@param snapshots? stet.Snapshot[]
---@return fun(path: string): stet.Snapshot # Reads from the snapshots, and other paths from the disk
function M.reader(snapshots)
  local by_path = {}
  for _, snapshot in ipairs(snapshots or {}) do
    by_path[snapshot.path] = snapshot
  end
  return function(path)
    by_path[path] = by_path[path] or M.read(path)
    return by_path[path]
  end
end

---Replaces a file in one step, through symlinks and keeping its mode.
---@param path string
---@param bytes? string Nil removes the file
---@param was? { mode?: integer, link?: string } What the file was, if it has been removed
function M.write(path, bytes, was)
  if not bytes then
    assert(vim.uv.fs_unlink(path))
    return
  end
  local target = M.real(path)
  local stat = vim.uv.fs_stat(target)
  if stat and not vim.uv.fs_access(target, "W") then
    error("it is read-only", 0)
  end
  vim.fn.mkdir(vim.fs.dirname(target), "p")
  if not stat and was and was.link then
    assert(vim.uv.fs_symlink(was.link, path))
    return
  end
  local mode = (stat or was or {}).mode
  local draft = vim.fs.joinpath(vim.fs.dirname(target), ".stet-" .. vim.uv.os_getpid())
  local fd = assert(vim.uv.fs_open(draft, "wx", mode or tonumber("666", 8)))
  local whole = vim.uv.fs_write(fd, bytes) == #bytes
  if stat then
    vim.uv.fs_fchown(fd, stat.uid, stat.gid)
  end
  if mode then
    vim.uv.fs_fchmod(fd, mode)
  end
  vim.uv.fs_close(fd)
  -- A rename would cut a hard link.
  local done = whole and (stat and stat.nlink > 1 and vim.uv.fs_copyfile or vim.uv.fs_rename)(draft, target)
  vim.uv.fs_unlink(draft)
  if not done then
    error("it could not be written; is the disk full?", 0)
  end
end

return M
