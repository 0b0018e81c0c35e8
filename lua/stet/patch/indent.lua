-- Carries the indentation of the lines that matched loosely over to their replacement.
local M = {}

---@param new string[]
---@param old string[] As the model gave them
---@param found string[] As the file has them
---@return string[]? # Nil where the lines disagree on it, or blank ones or a BOM blur where the match lies
function M.follow(new, old, found)
  local function is_firm(i, j)
    return old[i]:find("%S") or old[i] == new[j]
  end
  local has_bom = vim.startswith(found[1], require("stet.text").BOM)
  if (not old[1]:find("%S") and #new < #old) or (has_bom and (old[1]:find("^%s") or found[1]:find("^%s", 4))) then
    return nil
  elseif vim.deep_equal(old, found) then
    return new
  elseif not (is_firm(1, 1) and is_firm(#old, #new)) then
    return nil
  end
  local real = {}
  for i, line in ipairs(old) do
    local given, actual = line:match("^%s*"), found[i]:match("^%s*")
    local is_blank = given == line
    if is_blank and line ~= found[i] or not is_blank and (real[given] or actual) ~= actual then
      return nil
    end
    real[given] = not is_blank and actual or real[given]
  end
  return vim.tbl_map(function(line)
    for length = line:find("%S") and #line:match("^%s*") or -1, 0, -1 do
      if real[line:sub(1, length)] then
        return real[line:sub(1, length)] .. line:sub(length + 1)
      end
    end
    return line
  end, new)
end

return M
