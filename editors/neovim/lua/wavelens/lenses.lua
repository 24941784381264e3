--- Keeps code lenses current. Neovim 0.12 does so once asked; 0.11 must be told each time.
local M = {}

local codelens = vim.lsp.codelens

---@param buffer integer
function M.attach(buffer)
  if codelens.enable then
    codelens.enable(true, { bufnr = buffer })
  else
    codelens.refresh({ bufnr = buffer })
  end
end

---@type lsp.Handler
function M.on_refresh(failure, result, context)
  if codelens.on_refresh then
    -- Neovim 0.12.2 takes the spent timer of an earlier edit for a request to come, and does nothing.
    local providers = vim.tbl_get(vim.lsp._capability, "all", "codelens", "active") or {}
    for _, provider in pairs(providers) do
      if provider.timer and provider.timer:is_closing() then
        provider.timer = nil
      end
    end
    return codelens.on_refresh(failure, result, context)
  end
  for buffer in pairs(vim.lsp.get_client_by_id(context.client_id).attached_buffers) do
    M.attach(buffer)
  end
  return vim.NIL
end

return M
