--- The cursor line's instructions, as virtual lines.
local Feed = require("wavelens.feed")
local marks = require("wavelens.marks")

local M = {}

local namespace = vim.api.nvim_create_namespace("wavelens.inline")
local MOST_INLINE = 12

---@type table<integer, wavelens.Feed>
local feeds = {}

---@param answer { instructions: string[], state: wavelens.State }
---@return string[][][]
local function virtual_lines(answer)
  local texts = vim.list_slice(answer.instructions, 1, MOST_INLINE)
  if #answer.instructions > MOST_INLINE then
    texts[#texts + 1] = ("… %d more"):format(#answer.instructions - MOST_INLINE)
  end
  -- A line of its own for the mark would move the code below.
  texts[1] = texts[1] .. marks.suffix(answer.state)
  return vim.tbl_map(function(text)
    return { { "        │ " .. text, "WavelensInline" } }
  end, texts)
end

---@param buffer integer
---@return integer group
local function empty_group(buffer)
  return vim.api.nvim_create_augroup("wavelens.inline." .. buffer, {})
end

---@param buffer integer
function M.hide(buffer)
  if feeds[buffer] then
    feeds[buffer]:close()
    feeds[buffer] = nil
    empty_group(buffer)
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

---@param buffer integer
function M.toggle(buffer)
  if feeds[buffer] then
    return M.hide(buffer)
  end
  local line = 0
  local function mark_stale()
    marks.restyle(buffer, namespace, function(details)
      local first = details.virt_lines[1][1]
      first[1] = marks.as_stale(first[1])
      return true
    end)
  end
  local feed = Feed.new(buffer, {
    method = "wavelens/lineIsa",
    buffer = buffer,
    outlasts_errors = true,
    params = function()
      local is_current = vim.api.nvim_get_current_buf() == buffer
      line = vim.api.nvim_win_get_cursor(is_current and 0 or vim.fn.bufwinid(buffer))[1] - 1
      return { position = { line = line, character = 0 } }
    end,
    show = function(answer, is_final)
      if not (answer or is_final) then
        return mark_stale()
      end
      vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
      if answer then
        local extmark = { virt_lines = virtual_lines(answer), strict = false }
        vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, extmark)
      end
    end,
    mark_stale = mark_stale,
  })
  feeds[buffer] = feed
  vim.api.nvim_create_autocmd({ "CursorMoved", "CursorMovedI" }, {
    group = empty_group(buffer),
    buffer = buffer,
    callback = function()
      if vim.fn.line(".") - 1 ~= line then
        line = vim.fn.line(".") - 1
        feed:restart()
      end
    end,
  })
  feed:refresh()
end

return M
