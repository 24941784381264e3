--- The state that the server reports for each buffer.
local M = {}

--- For a status line: `gfx1100 · wide · compiling`.
---@param buffer integer?
---@return string
function M.status(buffer)
  return vim.b[buffer or 0].wavelens_status or ""
end

---@param status { uri: string, gpu: string, variant: string?, state: string }
function M.on_status(status)
  local buffer = vim.uri_to_bufnr(status.uri)
  -- It may have been sent before a header was let go.
  if not require("wavelens.server").client(buffer) then
    return
  end
  local parts = vim.iter({ status.gpu, status.variant, status.state }):filter(function(part)
    return type(part) == "string"
  end)
  vim.b[buffer].wavelens_status = parts:join(" · ")
  vim.cmd.redrawstatus({ bang = true })
  if status.state ~= "compiling" then
    require("wavelens.isa").refresh(buffer)
    require("wavelens.overlays").refresh(buffer)
  end
end

return M
