--- Read-only buffers beside the source.
local M = {}

--- Changes only the lines that differ, so that the cursor and the view keep their place.
---@param buffer integer
---@param text string
function M.fill(buffer, text)
  local old = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
  local new = vim.split(text, "\n", { trimempty = true })
  local diff = vim.text and vim.text.diff or vim.diff
  local hunks = diff(
    table.concat(old, "\n") .. "\n",
    table.concat(new, "\n") .. "\n",
    { result_type = "indices" }
  )
  vim.bo[buffer].modifiable = true
  for hunk in vim.iter(hunks):rev() do
    local old_start, removed, new_start, added = unpack(hunk)
    local first = removed == 0 and old_start or old_start - 1
    local lines = vim.list_slice(new, new_start, new_start + added - 1)
    vim.api.nvim_buf_set_lines(buffer, first, first + removed, false, lines)
  end
  vim.bo[buffer].modifiable = false
end

---@param buffer integer
---@param heading string
function M.set_heading(buffer, heading)
  if vim.api.nvim_buf_get_lines(buffer, 0, 1, false)[1] ~= heading then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, 1, false, { heading })
    vim.bo[buffer].modifiable = false
  end
end

--- The name has the state, since the first line may be out of sight.
---@param buffer integer
---@param path string
---@param state wavelens.State
function M.name(buffer, path, state)
  local old = vim.api.nvim_buf_get_name(buffer)
  local new = "wavelens://" .. path .. (state == "exact" and "" or (" (%s)"):format(state))
  if new == old then
    return
  end
  vim.api.nvim_buf_set_name(buffer, new)
  -- Renaming leaves an empty buffer under the old name.
  for _, other in ipairs(old ~= "" and vim.api.nvim_list_bufs() or {}) do
    if vim.api.nvim_buf_get_name(other) == old then
      vim.api.nvim_buf_delete(other, {})
    end
  end
end

--- Leaves the cursor where it is.
---@param split "right"|"below"
---@return integer buffer
function M.open(split)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = "wipe"
  local window = vim.api.nvim_open_win(buffer, false, { split = split, win = 0 })
  vim.wo[window][0].wrap = false
  vim.wo[window][0].number = false
  -- Without a status line of its own, the window would not show its name.
  if vim.o.laststatus == 3 then
    vim.wo[window][0].winbar = "%<%f"
  end
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buffer, desc = "Close" })
  return buffer
end

return M
