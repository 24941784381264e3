--- Choosing a GPU, a compiler, a variant or an includer, through `vim.ui.select`.
local server = require("wavelens.server")

local M = {}

--- Completion blocks the editor while it waits for the server.
local COMPLETION_MS = 2000

---@alias wavelens.Kind "gpu"|"compiler"|"variant"|"includer"

---@type table<wavelens.Kind, fun(choices: table): { value: any, label: string }[]>
local items = {
  gpu = function(choices)
    return vim.tbl_map(function(gpu)
      local label = ("%-16s %s  %s"):format(
        gpu.name,
        gpu.family_title,
        table.concat(gpu.products, ", ")
      )
      return { value = gpu.name, label = label }
    end, choices.gpus)
  end,
  compiler = function(compilers)
    return vim.tbl_map(function(compiler)
      local label = ("%-24s %s"):format(compiler.name, compiler.choice)
      local problem = type(compiler.problem) == "string"
        and "  " .. compiler.problem:gsub("%s+", " ")
      return { value = compiler.choice, label = label .. (problem or "") }
    end, compilers)
  end,
  variant = function(choices)
    return vim.tbl_map(function(name)
      return { value = name, label = name }
    end, choices.variants)
  end,
  includer = function(choices)
    return vim.tbl_map(function(uri)
      return { value = uri, label = vim.fn.fnamemodify(vim.uri_to_fname(uri), ":~:.") }
    end, choices.includers)
  end,
}

--- `typed` narrows the choices; a single match is taken without asking. A compiler need not be
--- among them, so a path or an unknown name is left for the server to judge.
---@param buffer integer
---@param kind wavelens.Kind
---@param typed string
---@param on_choice fun(value: string)
function M.pick(buffer, kind, typed, on_choice)
  local method, params = "wavelens/choices", {}
  if kind == "compiler" then
    if typed:find("/") then
      return on_choice(vim.fs.normalize(vim.fs.abspath(typed), { expand_env = false }))
    end
    method, params = "wavelens/compilers", nil
  end
  server.ask(buffer, method, params, function(choices)
    local matches = {}
    for _, item in ipairs(items[kind](choices)) do
      if item.value == typed then
        return on_choice(typed)
      elseif item.label:lower():find(typed:lower(), 1, true) then
        matches[#matches + 1] = item
      end
    end
    if #matches == 0 and kind == "compiler" then
      return on_choice(typed)
    elseif #matches == 0 then
      return vim.notify(("Wavelens: there is no %s %s"):format(kind, typed), vim.log.levels.WARN)
    elseif #matches == 1 and typed ~= "" then
      return on_choice(matches[1].value)
    end
    vim.ui.select(matches, {
      prompt = "Wavelens " .. kind,
      format_item = function(item)
        return item.label
      end,
    }, function(item)
      return item and on_choice(item.value)
    end)
  end)
end

--- The compilers that may complete `typed`, escaped for the command line.
---@param buffer integer
---@param typed string
---@return string[]
function M.compiler_words(buffer, typed)
  local client = server.client(buffer)
  local response = client and client:request_sync("wavelens/compilers", nil, COMPLETION_MS, buffer)
  local words = { auto = true, llvm = true }
  for _, compiler in ipairs(response and response.result or {}) do
    words[compiler.choice] = true
  end
  for _, path in ipairs(typed:find("/") and vim.fn.getcompletion(typed, "file") or {}) do
    words[vim.startswith(typed, "~") and vim.fn.fnamemodify(path, ":~") or path] = true
  end
  return vim.tbl_map(function(word)
    return vim.fn.escape(word, " \\")
  end, vim.tbl_keys(words))
end

return M
