if vim.g.loaded_stet or vim.fn.has("nvim-0.10") == 0 then
  return
end
vim.g.loaded_stet = true

vim.api.nvim_create_user_command("Stet", function(command)
  require("stet.command").run(command)
end, {
  nargs = "*",
  range = true,
  desc = "Review a coding agent's changes",
  complete = function(_, line, cursor)
    return require("stet.command").complete(line:sub(1, cursor))
  end,
})

local plugs = "accept always reject drop note open next prev layout visible history undo trace status defer"
for name in plugs:gmatch("%S+") do
  vim.api.nvim_set_keymap("n", "<Plug>(stet-" .. name .. ")", "<Cmd>Stet " .. name .. "<CR>", { noremap = true })
end
for _, name in ipairs({ "drop", "note" }) do
  vim.api.nvim_set_keymap(
    "x",
    "<Plug>(stet-" .. name .. ")",
    ":Stet " .. name .. "<CR>",
    { noremap = true, silent = true }
  )
end

vim.schedule(function()
  require("stet.announce").start()
  require("stet.origins").start()
end)
