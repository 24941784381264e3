--- Finds the server, and sends it requests.
local M = {}

---@class wavelens.Status
---@field state "compiling"|"ready"|"errors"|"unavailable"
---@field message string?
---@field gpu string
---@field compiler string
---@field variant string?
---@field includer string?
---@field strings lsp.Range[]? For a host, where its programs are written.
---@field missing { kernel: string, reason: string }[]

--- By buffer, for those that a running server has.
---@type table<integer, wavelens.Status>
M.statuses = {}

local plugin = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h")
M.repository = vim.fs.dirname(vim.fs.dirname(plugin))

--- The setting, then PATH, then a release archive or a build around this plugin.
---@return string
function M.find()
  local candidates = {
    "wavelens",
    vim.fs.joinpath(M.repository, "bin", "wavelens"),
    vim.fs.joinpath(M.repository, "target", "release", "wavelens"),
  }
  local found = vim.iter(candidates):find(function(path)
    return vim.fn.executable(path) == 1
  end)
  return vim.g.wavelens_path or found or "wavelens"
end

---@return string? problem
function M.problem()
  local command = vim.lsp.config.wavelens.cmd
  if type(command) == "table" and vim.fn.executable(command[1]) == 0 then
    local advice = "`%s` was not found. Run `make` in %s, or set vim.g.wavelens_path."
    return advice:format(command[1], M.repository)
  end
end

---@param buffer integer
---@return vim.lsp.Client?
function M.client(buffer)
  return vim.iter(vim.lsp.get_clients({ bufnr = buffer, name = "wavelens" })):find(function(client)
    return not client:is_stopped()
  end)
end

---@param message string
local function warn(message)
  vim.notify("Wavelens: " .. message, vim.log.levels.WARN)
end

---@param buffer integer
---@return string
local function why_unserved(buffer)
  local has_stopped = vim.api.nvim_buf_is_valid(buffer) and vim.b[buffer].wavelens_status
  return M.problem() or has_stopped and "the server has stopped" or "this is not an OpenCL buffer"
end

---@param buffer integer
function M.warn_unserved(buffer)
  warn(why_unserved(buffer))
end

--- Asks about a buffer. A failure is shown, unless there is `on_failure`.
---@param buffer integer
---@param method string
---@param params table? Nil for a method that takes none.
---@param on_result fun(result: any)?
---@param on_failure fun(message: string)?
---@return fun()? cancel
function M.ask(buffer, method, params, on_result, on_failure)
  local fail, client = on_failure or warn, M.client(buffer)
  if not client then
    fail(why_unserved(buffer))
    return
  end
  local document = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  local _, id = client:request(
    method,
    params and vim.tbl_extend("keep", params, document),
    function(failure, result)
      if failure then
        fail(failure.message)
      elseif on_result and vim.api.nvim_buf_is_loaded(buffer) then
        on_result(result)
      end
    end,
    buffer
  )
  return function()
    if client.requests[id] and not client:is_stopped() then
      client:cancel_request(id)
    end
  end
end

---@return lsp.Position
function M.cursor_line()
  return { line = vim.fn.line(".") - 1, character = 0 }
end

return M
