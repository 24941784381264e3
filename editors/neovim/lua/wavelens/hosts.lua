--- Tells the host programs that use OpenCL from all other code, and leaves the rest of them to their own
--- servers.
local M = {}

local FILE_TYPES = { c = true, cpp = true, python = true, rust = true }
--- The server's own test is `mentions_opencl`.
local SIGNS = {
  '__kernel[%s"\\]',
  "%f[%w_]kernel[ \t]+void",
  "%f[%w_]kernel[ \t]+__attribute__",
  "\\nkernel[ \t]",
  "void[ \t]+kernel[ \t]",
  "clCreateKernel",
  "clSetKernelArg",
  "clCreateProgramWith",
  "clEnqueueNDRange",
  "pyopencl",
  "cl::Kernel",
  "cl::Program",
  "opencl[%w_]*_kernel%(",
  "OpenCLKernel%(",
  "CL/%w*cl2?%.hpp",
  "opencl3::",
}
local LEFT_TO_HOST = {
  ["textDocument/formatting"] = true,
  ["textDocument/rangeFormatting"] = true,
  ["textDocument/documentSymbol"] = true,
  ["textDocument/documentLink"] = true,
  ["textDocument/foldingRange"] = true,
  ["textDocument/selectionRange"] = true,
}

--- The buffers that a server has as hosts.
---@type table<integer, true>
M.served = {}

---@param buffer integer
---@return boolean
function M.is_host(buffer)
  if not FILE_TYPES[vim.bo[buffer].filetype] then
    return false
  end
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
  return vim.iter(SIGNS):any(function(sign)
    return text:find(sign) ~= nil
  end)
end

--- Neovim asks each server that supports a method, and a server's support is not by buffer.
---@param client vim.lsp.Client
function M.step_back(client)
  local supports = client.supports_method
  client.supports_method = function(self, method, buffer, ...)
    local number = (type(buffer) ~= "number" or buffer == 0) and vim.api.nvim_get_current_buf()
    return not (LEFT_TO_HOST[method] and M.served[number or buffer])
      and supports(self, method, buffer, ...)
  end
end

return M
