--- Finds the server, and sends it requests.
local M = {}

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
  return vim.lsp.get_clients({ bufnr = buffer, name = "wavelens" })[1]
end

--- Asks about a buffer. Errors are shown, unless `is_quiet`.
---@param buffer integer
---@param method string
---@param params table
---@param on_result fun(result: any)?
---@param is_quiet boolean?
function M.ask(buffer, method, params, on_result, is_quiet)
  local function fail(message)
    if not is_quiet then
      vim.notify("Wavelens: " .. message, vim.log.levels.WARN)
    end
  end
  local client = M.client(buffer)
  if not client then
    return fail(M.problem() or "this is not an OpenCL buffer")
  end
  local document = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  client:request(method, vim.tbl_extend("keep", params, document), function(failure, result)
    if failure then
      fail(failure.message)
    elseif on_result and vim.api.nvim_buf_is_loaded(buffer) then
      on_result(result)
    end
  end, buffer)
end

---@return lsp.Position
function M.cursor_line()
  return { line = vim.fn.line(".") - 1, character = 0 }
end

return M
