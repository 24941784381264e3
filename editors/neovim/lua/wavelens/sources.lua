--- Follows the state of each buffer that the server has, and tells the views of it.
local Feed = require("wavelens.feed")
local annotations = require("wavelens.annotations")
local server = require("wavelens.server")

local M = {}

local MOST_MESSAGE_CHARACTERS = 60
local STOPPED = "stopped"

---@type table<integer, true>
local watched = {}
--- The configuration of each buffer's last server, which may have died since.
---@type table<integer, vim.lsp.ClientConfig>
local configs = {}

---@param value any
---@return string?
local function text_or_nil(value)
  return type(value) == "string" and value or nil
end

---@param status wavelens.Status
---@return string
local function summary(status)
  local state, message = status.state, text_or_nil(status.message)
  if state == "unavailable" and message then
    state = "unavailable: "
      .. vim.fn.strcharpart((message:gsub("%s+", " ")), 0, MOST_MESSAGE_CHARACTERS)
  end
  local lack = #status.missing > 0 and ("%d without figures"):format(#status.missing)
  return vim
    .iter({ status.gpu, status.compiler, status.variant or false, lack, state })
    :filter(text_or_nil)
    :join(" · ")
end

---@param buffer integer
---@param status wavelens.Status?
---@param otherwise string?
local function set_status(buffer, status, otherwise)
  server.statuses[buffer] = status
  local line = status and summary(status) or otherwise
  if vim.b[buffer].wavelens_status ~= line then
    vim.b[buffer].wavelens_status = line
    vim.schedule(function()
      vim.cmd.redrawstatus({ bang = true })
    end)
  end
end

--- Marks what is shown of one buffer, or of all, and has it asked for again.
---@param only integer?
function M.outdate(only)
  for _, buffer in ipairs(only and { only } or vim.tbl_keys(server.statuses)) do
    vim.iter(Feed.of(buffer)):each(Feed.outdate)
    annotations.outdate(buffer)
  end
end

--- The server will say the same, but only once it has analysed the edit.
---@param buffer integer
local function on_edit(buffer)
  local status = server.statuses[buffer]
  if status then
    set_status(buffer, vim.tbl_extend("force", status, { state = "compiling", missing = {} }))
  end
  local is_header = vim.bo[buffer].filetype ~= "opencl" and not (status and status.strings)
  local is_shared = is_header or status and text_or_nil(status.includer)
  M.outdate(not is_shared and buffer or nil)
end

---@param client vim.lsp.Client
---@param buffer integer
function M.watch(client, buffer)
  configs[buffer] = client.config
  -- Neovim switches a buffer's hints off when its last server goes.
  if vim.b[buffer].wavelens_status == STOPPED and vim.lsp.inlay_hint.is_enabled() then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
  local function on_change()
    if server.client(buffer) then
      on_edit(buffer)
    end
  end
  watched[buffer] = watched[buffer]
    or vim.api.nvim_buf_attach(buffer, false, {
      on_lines = on_change,
      on_reload = on_change,
      on_detach = function()
        watched[buffer] = nil
        M.forget(buffer, "the source is closed")
      end,
    })
end

--- For a buffer about which no answer can come.
---@param buffer integer
---@param reason string
---@param status_line string?
function M.forget(buffer, reason, status_line)
  set_status(buffer, nil, status_line)
  for _, feed in ipairs(Feed.of(buffer)) do
    feed:outdate(reason)
  end
end

---@param buffer integer
local function on_stop(buffer)
  M.forget(buffer, "the server has stopped", STOPPED)
  require("wavelens.inactive").dim(buffer, {})
end

--- Also starts a server that has died.
function M.restart()
  for _, client in ipairs(vim.lsp.get_clients({ name = "wavelens" })) do
    client:stop()
    vim.iter(vim.tbl_keys(client.attached_buffers)):each(on_stop)
  end
  for buffer, config in pairs(configs) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].wavelens_status == STOPPED then
      vim.lsp.start(config, { bufnr = buffer })
    end
  end
end

--- Whether a status tells of new work, not of another result of the same.
---@param before wavelens.Status?
---@param now wavelens.Status
---@return boolean
local function is_new_work(before, now)
  return not before
    or before.state ~= "compiling" and now.state == "compiling"
    or vim.iter({ "gpu", "compiler", "variant", "includer" }):any(function(key)
      return before[key] ~= now[key]
    end)
end

---@type lsp.Handler
function M.on_status(_, status, context)
  local buffer = vim.uri_to_bufnr(status.uri)
  local client = server.client(buffer)
  -- It may have been sent before an edit, a restart, or the release of a header.
  if
    not client
    or client.id ~= context.client_id
    or status.version ~= vim.lsp.util.buf_versions[buffer]
  then
    return
  end
  local outdates = is_new_work(server.statuses[buffer], status)
  set_status(buffer, status)
  if outdates then
    M.outdate(buffer)
  else
    vim.iter(Feed.of(buffer)):each(Feed.refresh)
  end
end

vim.api.nvim_create_autocmd("LspDetach", {
  group = vim.api.nvim_create_augroup("wavelens.sources", {}),
  callback = function(event)
    local leaving, serving =
      vim.lsp.get_client_by_id(event.data.client_id), server.client(event.buf)
    if not leaving or leaving.name ~= "wavelens" or serving and serving ~= leaving then
      return
    elseif serving then
      M.forget(event.buf, "the source is closed")
    else
      on_stop(event.buf)
    end
  end,
})

return M
