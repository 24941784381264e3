--- The subcommands of `:Wavelens`.
local isa = require("wavelens.isa")
local marks = require("wavelens.marks")
local pickers = require("wavelens.pickers")
local report = require("wavelens.report")
local server = require("wavelens.server")
local sources = require("wavelens.sources")

local M = {}

---@param buffer integer
---@param command string
---@param argument any
local function set(buffer, command, argument)
  sources.outdate()
  server.ask(buffer, "workspace/executeCommand", { command = command, arguments = { argument } })
end

---@param kind wavelens.Kind
---@param command string
---@return fun(buffer: integer, typed: string)
local function setter(kind, command)
  return function(buffer, typed)
    pickers.pick(buffer, kind, typed, function(value)
      local argument = kind == "includer" and { uri = vim.uri_from_bufnr(buffer), includer = value }
        or value
      set(buffer, command, argument)
    end)
  end
end

---@type table<string, fun(buffer: integer, typed: string)>
local subcommands = {
  gpu = setter("gpu", "wavelens.setGpu"),
  variant = setter("variant", "wavelens.setVariant"),
  includer = setter("includer", "wavelens.setIncluder"),
  inline = require("wavelens.inline").toggle,
  heat = require("wavelens.pressure").toggle,
  report = report.open_page,
  restart = sources.restart,
}

function subcommands.compiler(buffer, typed)
  if typed == "settings" then
    return set(buffer, "wavelens.setCompiler", vim.NIL)
  end
  setter("compiler", "wavelens.setCompiler")(buffer, typed)
end

function subcommands.isa(buffer, kernel)
  isa.open(buffer, { kernel = kernel ~= "" and kernel or nil })
end

function subcommands.ir(buffer, kernel)
  isa.open(buffer, { kernel = kernel ~= "" and kernel or nil, ir = true })
end

function subcommands.diff(buffer, typed)
  local kind, rest = typed:match("^(%S*)%s*(.*)")
  if kind ~= "gpu" and kind ~= "compiler" and kind ~= "variant" then
    return isa.open(buffer, { against = kind == "" and "baseline" or kind })
  end
  pickers.pick(buffer, kind, rest, function(value)
    isa.open(buffer, { against = { [kind] = value } })
  end)
end

function subcommands.peak(buffer)
  server.ask(buffer, "wavelens/pressure", { position = server.cursor_line() }, function(answer)
    if type(answer.peak) ~= "table" then
      return vim.notify("Wavelens: no kernel here has compiled", vim.log.levels.WARN)
    end
    vim.lsp.util.show_document(answer.peak.location, server.client(buffer).offset_encoding)
    local message = ("%s peaks here, at %d live VGPRs"):format(
      answer.peak.kernel,
      answer.peak.vgprs
    )
    vim.notify(message .. marks.suffix(answer.peak.state))
  end)
end

function subcommands.compare(buffer, gpu)
  report.compare(buffer, gpu ~= "" and gpu or nil)
end

function subcommands.log()
  vim.cmd.tabnew(vim.fn.fnameescape(vim.lsp.log.get_filename()))
end

--- Builds the tree-sitter parser, for `vim.treesitter.start()`.
function subcommands.parser()
  local grammar = vim.fs.joinpath(server.repository, "grammar", "src")
  local folder = vim.fs.joinpath(vim.fn.stdpath("data"), "site", "parser")
  vim.fn.mkdir(folder, "p")
  local compile =
    { "cc", "-shared", "-fPIC", "-Os", "-I.", "parser.c", "-o", folder .. "/opencl.so" }
  local outcome = vim.system(compile, { cwd = grammar }):wait()
  vim.notify(outcome.code == 0 and "Wavelens: built the parser in " .. folder or outcome.stderr)
end

---@param words string[]
function M.run(words)
  local subcommand = subcommands[words[1] or "isa"]
  if not subcommand then
    local names = table.concat(M.complete("", "Wavelens "), ", ")
    return vim.notify("Wavelens: the subcommands are " .. names, vim.log.levels.ERROR)
  end
  subcommand(isa.subject(), table.concat(words, " ", 2))
end

---@param typed string
---@param line string
---@return string[]
function M.complete(typed, line)
  local before =
    table.concat(vim.split(line:sub(1, #line - #typed), "%s+", { trimempty = true }), " ", 2)
  local words = before == "" and vim.tbl_keys(subcommands)
    or before == "diff" and { "baseline", "compiler", "gpu", "variant" }
    or before == "diff compiler" and pickers.compiler_words(isa.subject(), typed)
    or before == "compiler" and { "settings", unpack(pickers.compiler_words(isa.subject(), typed)) }
    or {}
  table.sort(words)
  return vim.tbl_filter(function(word)
    return vim.startswith(word, typed)
  end, words)
end

return M
