--- `:checkhealth wavelens`.
local M = {}

--- `wavelens doctor` knows neither the editor's settings nor what has been picked.
local function report_compilers()
  local is_reported = {}
  for _, status in pairs(require("wavelens.server").statuses) do
    if not is_reported[status.compiler] then
      is_reported[status.compiler] = true
      vim.health.info("The active compiler is " .. status.compiler)
    end
  end
end

function M.check()
  vim.health.start("Wavelens")
  local problem = require("wavelens.server").problem()
  if problem then
    return vim.health.error(problem)
  end
  report_compilers()
  local doctor = vim.system({ vim.lsp.config.wavelens.cmd[1], "doctor" }, { text = true }):wait()
  local report = doctor.code == 0 and vim.health.ok or vim.health.warn
  report("wavelens doctor\n" .. doctor.stdout .. doctor.stderr)
end

return M
