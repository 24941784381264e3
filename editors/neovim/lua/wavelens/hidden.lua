--- Keeps hidden buffers equal to their files. The server believes a buffer over the disk, and Neovim
--- rereads only the buffers in sight, so a checkout would leave a hidden header's old text in force.
local M = {}

--- Polling follows a file that is replaced, or removed and made again, which an event watch loses.
local POLL_MILLISECONDS = 200

---@type table<integer, uv.uv_timer_t>
local polls = {}

--- `:checktime` rereads the file under 'autoread', and otherwise asks. For a file that has gone, as it
--- may have in the middle of a checkout, it gives an error.
---@param buffer integer
local function reread(buffer)
  if
    vim.api.nvim_buf_is_loaded(buffer)
    and not vim.bo[buffer].modified
    and #vim.fn.win_findbuf(buffer) == 0
    and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
  then
    vim.cmd.checktime(tostring(buffer))
  end
end

--- Unlike libuv's `fs_poll`, this reports the first look too, before which the file may have changed.
---@param path string
---@param on_change fun()
---@return uv.uv_timer_t
local function poll(path, on_change)
  local timer, last, is_looking = assert(vim.uv.new_timer()), nil, false
  local function compare(_, stat)
    local stamp = stat and { stat.ino, stat.size, stat.mtime }
    if not vim.deep_equal(stamp, last) then
      on_change()
    end
    last, is_looking = stamp, false
  end
  timer:start(0, POLL_MILLISECONDS, function()
    if not is_looking then
      is_looking = true
      vim.uv.fs_stat(path, compare)
    end
  end)
  return timer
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
  polls[buffer] = poll(vim.api.nvim_buf_get_name(buffer), check)
  local group = vim.api.nvim_create_augroup("wavelens.hidden." .. buffer, {})
  vim.api.nvim_create_autocmd("BufWipeout", { group = group, buffer = buffer, callback = stop })
  vim.api.nvim_create_autocmd("BufHidden", { group = group, buffer = buffer, callback = check })
end

return M
