--- Attaches the buffers of other file types that the server needs: headers, hosts and
--- wavelens.toml.
local hosts = require("wavelens.hosts")

local M = {}

local OPENCL = { cl = true, ocl = true, clh = true, clcpp = true, opencl = true }
local HEADERS = { h = true, hh = true, hpp = true, hxx = true, inc = true, inl = true, def = true }
--- Opening a header in a large C project must not cost a walk of all of it.
local MOST_ENTRIES = 20000

--- For each client that has been asked a question: whether it is to be asked again.
---@type table<integer, boolean>
local asking = {}
---@type table<string, boolean>
local has_opencl = {}
--- By buffer, the id of the client that it was admitted to and has not been released from.
---@type table<integer, integer>
local servers = {}

---@param buffer integer
---@return boolean
local function is_settings(buffer)
  return vim.fs.basename(vim.api.nvim_buf_get_name(buffer)) == "wavelens.toml"
end

--- Whether a buffer is a file that its type does not give to the server.
---@param buffer integer
---@return boolean
local function is_foreign(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ""
    and vim.api.nvim_buf_get_name(buffer) ~= ""
    and not vim.list_contains(vim.lsp.config.wavelens.filetypes or {}, vim.bo[buffer].filetype)
end

---@param buffer integer
---@return string?
local function root_of(buffer)
  return vim.fs.root(buffer, vim.lsp.config.wavelens.root_markers)
end

--- A buffer that two projects share is served by one.
---@param buffer integer
---@param client vim.lsp.Client
local function admit(buffer, client)
  if not require("wavelens.server").client(buffer) then
    servers[buffer] = client.id
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

---@param buffer integer
---@param client vim.lsp.Client
local function release(buffer, client)
  if vim.lsp.buf_is_attached(buffer, client.id) then
    servers[buffer], hosts.served[buffer] = nil, nil
    vim.lsp.buf_detach_client(buffer, client.id)
    require("wavelens.sources").forget(buffer, "no OpenCL file includes the source")
    require("wavelens.inactive").dim(buffer, {})
    require("wavelens.inline").hide(buffer)
    require("wavelens.pressure").hide(buffer)
  end
end

--- A host stays while its last kernel is retyped.
---@param buffer integer
---@param client vim.lsp.Client
---@param is_included boolean
local function place(buffer, client, is_included)
  local is_its_own = vim.lsp.buf_is_attached(buffer, client.id) and hosts.served[buffer]
  local is_host = not is_included
    and (is_its_own or root_of(buffer) == client.root_dir and hosts.is_host(buffer))
  if is_host ~= (is_its_own or false) or not (is_host or is_included) then
    release(buffer, client)
  end
  if is_host or is_included then
    hosts.served[buffer] = is_host or nil
    admit(buffer, client)
  end
end

--- Asks a server which buffers it needs: one question at a time, and one more for what happens
--- meanwhile.
---@param client vim.lsp.Client?
function M.review(client)
  if not client or client:is_stopped() then
    return
  elseif asking[client.id] ~= nil then
    asking[client.id] = true
    return
  end
  local others = {}
  for _, buffer in ipairs(vim.tbl_filter(is_foreign, vim.api.nvim_list_bufs())) do
    if not is_settings(buffer) then
      others[#others + 1] = buffer
    elseif root_of(buffer) == client.root_dir then
      admit(buffer, client)
    end
  end
  if #others == 0 then
    return
  end
  asking[client.id] = false
  local params = { uris = vim.tbl_map(vim.uri_from_bufnr, others) }
  client:request("wavelens/included", params, function(_, answers)
    for index, is_included in ipairs(answers or {}) do
      if is_foreign(others[index]) then
        place(others[index], client, is_included)
      end
    end
    local is_outdated = asking[client.id]
    asking[client.id] = nil
    if is_outdated then
      M.review(client)
    end
  end, others[1])
end

---@param folder string
---@return boolean
local function holds_opencl(folder)
  local function is_searched(name)
    return not vim.fs.basename(name):match("^%.") and vim.fs.basename(name) ~= "node_modules"
  end
  local count = 0
  for name in vim.fs.dir(folder, { depth = 8, skip = is_searched }) do
    count = count + 1
    if OPENCL[name:match("%.(%w+)$")] or name == "wavelens.toml" then
      return true
    elseif count > MOST_ENTRIES then
      break
    end
  end
  return false
end

--- Starts a server for a host, and for a header that is opened before any kernel in a project that
--- has kernels.
---@param buffer integer
local function start_for(buffer)
  local name, root = vim.api.nvim_buf_get_name(buffer), root_of(buffer)
  local is_host = hosts.is_host(buffer)
  if not (is_host or is_settings(buffer) or HEADERS[name:match("%.(%w+)$")]) then
    return
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = "wavelens", _uninitialized = true })) do
    if client.root_dir == root and not client:is_stopped() then
      return
    end
  end
  local folder = root or vim.fs.dirname(name)
  if has_opencl[folder] == nil and not is_host then
    has_opencl[folder] = holds_opencl(folder)
  end
  if (is_host or has_opencl[folder]) and not require("wavelens.server").problem() then
    local config =
      vim.tbl_extend("force", vim.deepcopy(vim.lsp.config.wavelens), { root_dir = root })
    vim.lsp.start(config, { attach = false })
  end
end

--- For a buffer that has been read, written, renamed or given another type.
---@param buffer integer
function M.on_buffer(buffer)
  if not is_foreign(buffer) then
    return
  end
  local is_enabled = vim.g.wavelens_enable ~= false
  -- Neovim 0.11.0 cannot be asked.
  if vim.lsp.is_enabled then
    is_enabled = vim.lsp.is_enabled("wavelens")
  end
  if is_enabled then
    start_for(buffer)
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = "wavelens" })) do
    -- Neovim detaches a header whenever it rereads it. If that lasted until the server has answered,
    -- the disk would meanwhile count in place of the buffer.
    if servers[buffer] == client.id and not client:is_stopped() then
      admit(buffer, client)
    end
    M.review(client)
  end
end

return M
