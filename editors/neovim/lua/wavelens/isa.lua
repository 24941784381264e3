--- The ISA beside the source, with the cursor linked both ways.
local server = require("wavelens.server")
local window = require("wavelens.window")

local M = {}

local linked = vim.api.nvim_create_namespace("wavelens.linked")

---@class wavelens.View
---@field source integer
---@field buffer integer
---@field params table
---@field answer { files: string[], sources: integer[][][] }

---@type wavelens.View?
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
  server.ask(view.source, "wavelens/explain", params, function(help)
    if help then
      vim.lsp.util.open_floating_preview(
        vim.split(help.value, "\n"),
        "markdown",
        { max_width = 80 }
      )
    end
  end)
end

---@param answer table
local function show(answer)
  view.answer = answer
  window.fill(view.buffer, answer.text)
  local name = "wavelens://%s.%s%s"
  vim.api.nvim_buf_set_name(
    view.buffer,
    name:format(answer.kernel, answer.gpu, answer.stale and " (stale)" or "")
  )
  link_cursors()
end

---@param source integer
---@param params { kernel: string?, ir: boolean?, against: (string|table)? }
function M.open(source, params)
  params.position = server.cursor_line()
  server.ask(source, "wavelens/isa", params, function(answer)
    local buffer = is_open() and view.buffer or window.open("right")
    params.kernel = answer.kernel
    view = { source = source, buffer = buffer, params = params, answer = answer }
    vim.bo[buffer].filetype = params.against and "diff" or params.ir and "llvm" or "gcn"
    vim.keymap.set("n", "K", explain, { buffer = buffer, desc = "Explain the instruction" })
    local group = vim.api.nvim_create_augroup("wavelens.isa", {})
    vim.api.nvim_create_autocmd("CursorMoved", { group = group, callback = link_cursors })
    vim.api.nvim_create_autocmd(
      "BufWipeout",
      { group = group, buffer = buffer, callback = clear_marks }
    )
    show(answer)
  end)
end

---@param source integer
function M.refresh(source)
  local asked = view
  if is_open() and view.source == source then
    server.ask(source, "wavelens/isa", view.params, function(answer)
      if is_open() and view == asked then
        show(answer)
      end
    end, true)
  end
end

--- The buffer that a command is about: the source, when the cursor is in its ISA.
---@return integer
function M.subject()
  local current = vim.api.nvim_get_current_buf()
  return is_open() and view.buffer == current and view.source or current
end

return M
