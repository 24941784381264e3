--- Dims the code that the preprocessor leaves out.
local M = {}

local namespace = vim.api.nvim_create_namespace("wavelens.inactive")

---@param buffer integer
---@param ranges lsp.Range[]
function M.dim(buffer, ranges)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, range in ipairs(vim.api.nvim_buf_is_loaded(buffer) and ranges or {}) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, range.start.line, 0, {
      end_row = range["end"].line + math.min(range["end"].character, 1),
      hl_group = "WavelensInactive",
      priority = vim.hl.priorities.user,
      strict = false,
    })
  end
end

return M
