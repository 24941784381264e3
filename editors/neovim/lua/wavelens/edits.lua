--- Refuses an edit that was made for another text. Neovim itself checks only the first file of an
--- edit, and that only if the buffer had been changed before.
local M = {}

--- Whether a buffer holds what its file does, read as UTF-8.
---@param buffer integer
---@return boolean
local function is_as_on_disk(buffer)
  local function plain(lines)
    return (table.concat(lines, "\n") .. "\n"):gsub("\r\n", "\n"):gsub("^\239\187\191", "")
  end
  vim.fn.bufload(buffer)
  local is_read, saved = pcall(vim.fn.readfile, vim.api.nvim_buf_get_name(buffer))
  return is_read and plain(saved) == plain(vim.api.nvim_buf_get_lines(buffer, 0, -1, false))
end

---@param edit lsp.WorkspaceEdit?
---@param client_id integer
---@return string? problem
local function check(edit, client_id)
  for _, change in ipairs(edit and edit.documentChanges or {}) do
    local uri, version = change.textDocument.uri, change.textDocument.version
    local buffer, name = vim.uri_to_bufnr(uri), vim.fn.fnamemodify(vim.uri_to_fname(uri), ":.")
    if type(version) ~= "number" then
      if not is_as_on_disk(buffer) then
        return name .. " is not as it is on disk; write or reload it, and try again"
      end
    elseif
      not vim.lsp.buf_is_attached(buffer, client_id)
      or vim.lsp.util.buf_versions[buffer] ~= version
    then
      return name .. " has changed since the edit was made; try again"
    end
    if not vim.bo[buffer].modifiable then
      return name .. " is not modifiable"
    end
  end
end

---@param problem string
local function refuse(problem)
  vim.notify("Wavelens: " .. problem, vim.log.levels.WARN)
end

---@type lsp.Handler
function M.on_rename(failure, edit, context)
  local problem = check(edit, context.client_id)
  if problem then
    return refuse(problem)
  end
  return vim.lsp.handlers[context.method](failure, edit, context)
end

---@type lsp.Handler
function M.on_apply(failure, params, context)
  local problem = check(params.edit, context.client_id)
  if problem then
    return { applied = false, failureReason = problem }
  end
  return vim.lsp.handlers[context.method](failure, params, context)
end

---@type lsp.Handler
function M.on_format(failure, edits, context)
  if edits and vim.lsp.util.buf_versions[context.bufnr] ~= context.version then
    return refuse("the buffer has changed since it was formatted; try again")
  end
  return vim.lsp.handlers[context.method](failure, edits, context)
end

return M
