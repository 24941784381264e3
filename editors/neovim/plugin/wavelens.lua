if vim.g.loaded_wavelens then
  return
end
vim.g.loaded_wavelens = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Wavelens needs Neovim 0.11 or later", vim.log.levels.WARN)
  return
end

--- Common Lisp shares the extension, and starts with a comment or a form.
---@param buffer integer?
---@return string
local function opencl_or_lisp(_, buffer)
  local lines = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 200, false) or {}
  local start = table.concat(lines, "\n"):match("^%s*(.?.?)")
  return (start:match("^[;(]") or start:match("^#[|+!-]")) and "lisp" or "opencl"
end

vim.filetype.add({
  extension = {
    cl = opencl_or_lisp,
    ocl = "opencl",
    clh = "opencl",
    clcpp = "opencl",
    opencl = "opencl",
    gcn = "gcn",
  },
})

for group, link in pairs({
  WavelensInactive = "Comment",
  WavelensLinked = "Visual",
  WavelensInline = "Comment",
  WavelensInexact = "Comment",
  WavelensCool = "DiagnosticOk",
  WavelensWarm = "DiagnosticWarn",
  WavelensHot = "DiagnosticError",
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end

vim.api.nvim_create_user_command("Wavelens", function(call)
  require("wavelens.commands").run(call.fargs)
end, {
  nargs = "*",
  desc = "Registers, ISA and GPUs for this OpenCL file",
  complete = function(typed, line)
    return require("wavelens.commands").complete(typed, line)
  end,
})

-- Later than Neovim's own handler, which detaches a buffer whose type is not OpenCL.
vim.api.nvim_create_autocmd(
  { "BufReadPost", "BufNewFile", "BufWritePost", "BufFilePost", "FileType" },
  {
    group = vim.api.nvim_create_augroup("wavelens.guests", {}),
    callback = vim.schedule_wrap(function(event)
      require("wavelens.guests").on_buffer(event.buf)
    end),
  }
)

if vim.g.wavelens_enable ~= false then
  vim.lsp.enable("wavelens")
  vim.api.nvim_create_autocmd("FileType", {
    pattern = "opencl",
    once = true,
    callback = function()
      local problem = require("wavelens.server").problem()
      if problem then
        vim.notify("Wavelens: " .. problem, vim.log.levels.WARN)
      end
    end,
  })
end
