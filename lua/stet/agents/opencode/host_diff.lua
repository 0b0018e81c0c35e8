-- OpenCode's own diff of a change. It can't always be applied, as the indentation that its lines share is cut off,
-- but it can always judge a candidate.
local M = {}

---@class stet.DiffLine
---@field sign " "|"-"|"+"
---@field shown string With its newline, if the file has one there
---@field gap? string The unchanged text before it
---@field old? string The line as the file has it

---@param content string
---@param position integer
---@return string # The line that starts there
local function line_at(content, position)
  return content:sub(position, content:find("\n", position, true) or #content)
end

---Pairs the diff's lines with those of the file that it was made from.
---@param diff string
---@param old string
---@return stet.DiffLine[] lines
---@return string rest The unchanged text after them
local function align(diff, old)
  local lines, position, number, gap = {}, 1, 1, nil
  for line in vim.gsplit(diff:sub((diff:find("\n@@ ", 1, true) or #diff) + 1), "\n", { plain = true }) do
    local sign = line:sub(1, 1)
    if sign == "@" then
      local first, count = line:match("^@@ %-(%d+),?(%d*)")
      local start = position
      for _ = number, math.min(tonumber(first) or 0, #old + 1) - (count == "0" and 0 or 1) do
        position, number = (old:find("\n", position, true) or #old) + 1, number + 1
      end
      gap = old:sub(start, position - 1)
    elseif sign == "\\" and lines[1] then
      lines[#lines].shown = lines[#lines].shown:sub(1, -2)
    elseif sign ~= "" then
      local own = sign ~= "+" and line_at(old, position) or nil
      lines[#lines + 1], gap = { sign = sign, shown = line:sub(2) .. "\n", gap = gap, old = own }, nil
      position, number = position + #(own or ""), number + (own and 1 or 0)
    end
  end
  return lines, old:sub(position)
end

---The cut mistakes these for file headers, and spares them.
---@param sign string
---@param real string
---@return boolean
local function is_spared(sign, real)
  return sign ~= " " and real:sub(1, 2) == sign .. sign
end

---@param line stet.DiffLine
---@param real? string
---@return integer? # How much was cut, if this line can tell
local function cut_of(line, real)
  return real and real:find("%S") and not is_spared(line.sign, real) and #real - #line.shown or nil
end

---@param line stet.DiffLine
---@param real string
---@param cut integer
---@return boolean
local function shows(line, real, cut)
  if cut <= 0 or is_spared(line.sign, real) then
    return line.shown == real
  end
  local body = real:sub(-1) == "\n" and #real - 1 or #real
  return not real:sub(1, cut):find("%S") and line.shown == real:sub(math.min(cut, body) + 1)
end

---@param diff string
---@param old string
---@return fun(new: string): boolean # Whether the diff could be the one from `old` to `new`
function M.judge(diff, old)
  local lines, rest = align(diff, old)
  return function(new)
    local real, position, old_cut, new_cut = {}, 1, nil, nil
    for i, line in ipairs(lines) do
      local same = (line.gap or "") .. (line.sign == " " and line.old or "")
      if new:sub(position, position + #same - 1) ~= same then
        return false
      end
      real[i] = line.old or line_at(new, position + #same)
      position = position + #same + (line.old and 0 or #real[i])
      old_cut, new_cut = old_cut or cut_of(line, line.old), new_cut or cut_of(line, real[i])
    end
    for i, line in ipairs(lines) do
      if not shows(line, real[i], old_cut or new_cut or 0) then
        return false
      end
    end
    return new:sub(position) == rest
  end
end

---@param diff string
---@param old string
---@param uncut? boolean The diff is known to be whole; otherwise one of its lines must prove that
---@return string? # Nil where applying it would be a guess
function M.apply(diff, old, uncut)
  local lines, rest = align(diff, old)
  local pieces = {}
  for _, line in ipairs(lines) do
    if line.old and line.old ~= line.shown then
      return nil
    end
    uncut = uncut or cut_of(line, line.old) == 0
    pieces[#pieces + 1] = (line.gap or "") .. (line.sign ~= "-" and line.shown or "")
  end
  return uncut and table.concat(pieces) .. rest or nil
end

return M
