--- `:checkhealth wavelens`.
local M = {}

function M.check()
  vim.health.start("Wavelens")
  local problem = require("wavelens.server").problem()
  if problem then
    return vim.health.error(problem)
  end
  local doctor = vim.system({ vim.lsp.config.wavelens.cmd[1], "doctor" }, { text = true }):wait()
  local report = doctor.code == 0 and vim.health.ok or vim.health.warn
  report("wavelens doctor\n" .. doctor.stdout .. doctor.stderr)
end

return M
