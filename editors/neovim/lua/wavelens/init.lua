--- What a configuration may call.
local M = {}

--- For a status line: `gfx1100 · LLVM 22.1.8 · wide · compiling`.
---@param buffer integer?
---@return string
function M.status(buffer)
  return vim.b[buffer or 0].wavelens_status or ""
end

return M
