--- The ISA beside the source, with the cursor linked both ways.
local Feed = require("wavelens.feed")
local marks = require("wavelens.marks")
local server = require("wavelens.server")
local window = require("wavelens.window")

local M = {}

local linked = vim.api.nvim_create_namespace("wavelens.linked")

---@class wavelens.Listing
---@field feed wavelens.Feed
---@field buffer integer
---@field params table
---@field path string Of the source.
---@field answer { kernel: string, gpu: string, state: wavelens.State, text: string, files: string[], sources: integer[][][] }

---@type wavelens.Listing?
local view

---@return boolean
local function is_open()
  return view ~= nil and vim.api.nvim_buf_is_valid(view.buffer)
end

local function clear_marks()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    vim.api.nvim_buf_clear_namespace(buffer, linked, 0, -1)
  end
end

--- Marks the lines, counted from 0, and moves the buffer's cursor there unless it is on one.
---@param buffer integer
---@param lines integer[]
local function mark(buffer, lines)
  local shown_in = vim.fn.bufwinid(buffer)
  if shown_in == -1 or #lines == 0 or lines[#lines] >= vim.api.nvim_buf_line_count(buffer) then
    return
  end
  for _, line in ipairs(lines) do
    vim.api.nvim_buf_set_extmark(buffer, linked, line, 0, { line_hl_group = "WavelensLinked" })
  end
  if not vim.list_contains(lines, vim.api.nvim_win_get_cursor(shown_in)[1] - 1) then
    vim.api.nvim_win_set_cursor(shown_in, { lines[1] + 1, 0 })
  end
end

local function link_cursors()
  clear_marks()
  if not is_open() then
    return
  end
  local line, answer = vim.fn.line(".") - 1, view.answer
  if vim.api.nvim_get_current_buf() == view.buffer then
    for _, place in ipairs(answer.sources[line + 1] or {}) do
      mark(vim.uri_to_bufnr(answer.files[place[1] + 1]), { place[2] })
    end
    return
  end
  local uri, lines = vim.uri_from_bufnr(0), {}
  for index, places in ipairs(answer.sources) do
    for _, place in ipairs(places) do
      if place[2] == line and answer.files[place[1] + 1] == uri then
        lines[#lines + 1] = index - 1
      end
    end
  end
  mark(view.buffer, lines)
end

local function explain()
  local params = { instruction = vim.api.nvim_get_current_line() }
  server.ask(view.feed.source, "wavelens/explain", params, function(help)
    if help then
      vim.lsp.util.open_floating_preview(
        vim.split(help.value, "\n"),
        "markdown",
        { max_width = 80 }
      )
    end
  end)
end

---@param params table
---@return string
local function filetype(params)
  return params.against and "diff" or params.ir and "llvm" or "gcn"
end

---@param state wavelens.State
local function name(state)
  local answer = view.answer
  local path = ("%s/%s.%s.%s"):format(view.path, answer.kernel, answer.gpu, filetype(view.params))
  window.name(view.buffer, path, state)
end

---@param reason string?
local function mark_stale(reason)
  window.set_heading(view.buffer, marks.as_stale(view.answer.text:match("[^\n]*"), reason))
  name(view.answer.state == "absent" and "absent" or "stale")
end

---@param answer table
---@param is_final boolean
local function show(answer, is_final)
  if answer.state == "absent" and not is_final then
    return mark_stale()
  end
  view.answer = answer
  window.fill(view.buffer, answer.text)
  name(answer.state)
  link_cursors()
end

---@param source integer
---@param params { kernel: string?, ir: boolean?, against: (string|table)? }
function M.open(source, params)
  params.position = server.cursor_line()
  server.ask(source, "wavelens/isa", params, function(answer)
    local buffer = is_open() and view.buffer or window.open("right")
    if view then
      view.feed:close()
    end
    params.kernel, params.position = answer.kernel, nil
    local feed = Feed.new(source, {
      method = "wavelens/isa",
      buffer = buffer,
      skips_previews = params.ir or params.against ~= nil,
      params = function()
        return params
      end,
      show = show,
      mark_stale = mark_stale,
    })
    view = {
      feed = feed,
      buffer = buffer,
      params = params,
      path = vim.api.nvim_buf_get_name(source),
      answer = answer,
    }
    vim.bo[buffer].filetype = filetype(params)
    vim.keymap.set("n", "K", explain, { buffer = buffer, desc = "Explain the instruction" })
    local group = vim.api.nvim_create_augroup("wavelens.isa", {})
    vim.api.nvim_create_autocmd("CursorMoved", { group = group, callback = link_cursors })
    vim.api.nvim_create_autocmd(
      "BufWipeout",
      { group = group, buffer = buffer, callback = clear_marks }
    )
    show(answer, true)
    -- The feed has missed whatever happened while the answer was on its way.
    if answer.version == vim.lsp.util.buf_versions[source] then
      feed:refresh()
    else
      feed:outdate()
    end
  end)
end

--- The buffer that a command is about: the source, when the cursor is in its ISA.
---@return integer
function M.subject()
  local current = vim.api.nvim_get_current_buf()
  return is_open() and view.buffer == current and view.feed.source or current
end

return M
