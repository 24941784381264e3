--- Keeps hidden buffers equal to their files. The server believes a buffer over the disk, and Neovim
--- rereads only the buffers in sight, so a checkout would leave a hidden header's old text in force.
local M = {}

--- Polling follows a file that is replaced, or removed and made again, which an event watch loses.
local POLL_MILLISECONDS = 200

---@type table<integer, uv.uv_fs_poll_t>
local polls = {}

--- `:checktime` rereads the file under 'autoread', and otherwise asks.
---@param buffer integer
local function reread(buffer)
  if
    vim.api.nvim_buf_is_loaded(buffer)
    and not vim.bo[buffer].modified
    and #vim.fn.win_findbuf(buffer) == 0
  then
    vim.cmd.checktime(tostring(buffer))
  end
end

--- For a buffer that the server has just been given.
---@param buffer integer
function M.follow_disk(buffer)
  local function stop()
    if polls[buffer] then
      polls[buffer]:close()
      polls[buffer] = nil
    end
  end
  local check = vim.schedule_wrap(function()
    reread(buffer)
  end)
  stop()
  polls[buffer] = assert(vim.uv.new_fs_poll())
  polls[buffer]:start(vim.api.nvim_buf_get_name(buffer), POLL_MILLISECONDS, check)
  local group = vim.api.nvim_create_augroup("wavelens.hidden." .. buffer, {})
  vim.api.nvim_create_autocmd("BufWipeout", { group = group, buffer = buffer, callback = stop })
  vim.api.nvim_create_autocmd("BufHidden", { group = group, buffer = buffer, callback = check })
  check()
end

return M
