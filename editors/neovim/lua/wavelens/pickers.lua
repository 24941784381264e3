--- Choosing a GPU, a variant or an includer, through `vim.ui.select`.
local server = require("wavelens.server")

local M = {}

---@alias wavelens.Kind "gpu"|"variant"|"includer"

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

--- `typed` narrows the choices; a single match is taken without asking.
---@param buffer integer
---@param kind wavelens.Kind
---@param typed string
---@param on_choice fun(value: string)
function M.pick(buffer, kind, typed, on_choice)
  server.ask(buffer, "wavelens/choices", {}, function(choices)
    local matches = {}
    for _, item in ipairs(items[kind](choices)) do
      if item.value == typed then
        return on_choice(typed)
      elseif item.label:lower():find(typed:lower(), 1, true) then
        matches[#matches + 1] = item
      end
    end
    if #matches == 0 then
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

return M
