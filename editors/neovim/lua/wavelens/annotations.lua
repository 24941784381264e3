--- Keeps the lenses and inlay hints that Neovim draws up to date. Left alone, it asks for lenses
--- only when typing pauses, takes answers in any order, and may draw only the first hints for each
--- version of a buffer, although each result and each GPU brings others.
local marks = require("wavelens.marks")
local server = require("wavelens.server")

local M = {}

local codelens, inlay_hint = vim.lsp.codelens, vim.lsp.inlay_hint
--- Refreshes that come within this time are served together.
local GATHER_MS = 50

---@type table<string, true>
local gathering = {}
--- The last request for hints, by client and buffer.
---@type table<string, integer>
local last_request = {}

---@param key string
---@param refresh fun()
---@param delay integer?
local function soon(key, refresh, delay)
  if not gathering[key] then
    gathering[key] = true
    vim.defer_fn(function()
      gathering[key] = nil
      refresh()
    end, delay or GATHER_MS)
  end
end

--- Neovim 0.12 follows edits once asked; 0.11 must be told each time.
---@param buffer integer
function M.show_lenses(buffer)
  if codelens.enable then
    codelens.enable(true, { bufnr = buffer })
  else
    codelens.refresh({ bufnr = buffer })
  end
end

---@param client vim.lsp.Client
local function refresh_lenses(client)
  if client:is_stopped() then
    return
  elseif not codelens.on_refresh then
    return vim.iter(vim.tbl_keys(client.attached_buffers)):each(M.show_lenses)
  end
  for id, request in pairs(client.requests) do
    if request.method == "textDocument/codeLens" and request.type == "pending" then
      client:cancel_request(id)
    end
  end
  -- Neovim does nothing for a buffer that has the timer of an edit, even a spent one.
  local providers = vim.tbl_get(vim.lsp._capability, "all", "codelens", "active") or {}
  for buffer, provider in pairs(providers) do
    if provider.reset_timer and client.attached_buffers[buffer] then
      provider:reset_timer()
    end
  end
  codelens.on_refresh(nil, nil, { client_id = client.id })
end

--- Enabling them again leaves them on the screen, and has the next answer drawn.
---@param buffer integer
local function refresh_hints(buffer)
  soon("hints " .. buffer, function()
    local is_shown = server.client(buffer) and vim.fn.bufwinid(buffer) ~= -1
    if is_shown and inlay_hint.is_enabled({ bufnr = buffer }) then
      inlay_hint.enable(true, { bufnr = buffer })
    end
  end)
end

---@param client_id integer
local function refresh_lenses_soon(client_id)
  soon("lenses " .. client_id, function()
    local client = vim.lsp.get_client_by_id(client_id)
    if client then
      refresh_lenses(client)
    end
  end)
end

---@type lsp.Handler
function M.on_lens_refresh(_, _, context)
  refresh_lenses_soon(context.client_id)
  return vim.NIL
end

---@type lsp.Handler
function M.on_hint_refresh(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  vim.iter(vim.tbl_keys(client and client.attached_buffers or {})):each(refresh_hints)
  return vim.NIL
end

---@type lsp.Handler
function M.on_hints(failure, hints, context)
  -- Neovim 0.11 does not say which request is answered.
  if
    (context.request_id or math.huge)
    >= (last_request[context.client_id .. " " .. context.bufnr] or 0)
  then
    vim.lsp.handlers[context.method](failure, hints, context)
  end
end

--- A parameter's name is no figure, and a header may have the hints of the host's server too.
---@param buffer integer
---@param chunk [string, string?]
---@return boolean
local function is_figure(buffer, chunk)
  local text, highlight = unpack(chunk)
  if highlight ~= "LspInlayHint" then
    return highlight == "LspCodeLens" and text ~= ""
  end
  return vim.bo[buffer].filetype == "opencl" and not vim.endswith(text, ":")
    or vim.startswith(text, "VGPR ")
end

--- Marks the figures that are drawn, until the next answer replaces them.
---@param buffer integer
local function mark_drawn(buffer)
  local client = server.client(buffer)
  if not client then
    return
  end
  for _, name in ipairs({ "nvim.lsp.codelens:" .. client.id, "nvim.lsp.inlayhint" }) do
    marks.restyle(buffer, vim.api.nvim_create_namespace(name), function(details)
      local has_changed = false
      for _, chunk in ipairs(details.virt_text or details.virt_lines[1]) do
        if is_figure(buffer, chunk) then
          local before = chunk[1]
          chunk[1] = marks.as_stale(before)
          has_changed = has_changed or chunk[1] ~= before
        end
      end
      return has_changed
    end)
  end
  refresh_lenses_soon(client.id)
  refresh_hints(buffer)
end

--- An edit may be told line by line, and no extmark should change meanwhile.
---@param buffer integer
function M.outdate(buffer)
  soon("marks " .. buffer, function()
    mark_drawn(buffer)
  end, 0)
end

local group = vim.api.nvim_create_augroup("wavelens.annotations", {})
vim.api.nvim_create_autocmd("LspRequest", {
  group = group,
  callback = function(event)
    local request, client = event.data.request, vim.lsp.get_client_by_id(event.data.client_id)
    local is_for_hints = request.method == "textDocument/inlayHint" and request.type == "pending"
    if is_for_hints and client and client.name == "wavelens" then
      last_request[client.id .. " " .. request.bufnr] = event.data.request_id
    end
  end,
})
-- A buffer that was out of sight has missed the refreshes.
vim.api.nvim_create_autocmd({ "BufWinEnter", "TabEnter" }, {
  group = group,
  callback = function()
    vim.iter(vim.fn.tabpagebuflist()):each(refresh_hints)
  end,
})

return M
