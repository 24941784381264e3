--- What is drawn on the source: inactive regions, the cursor line's ISA, and pressure.
local server = require("wavelens.server")

local M = {}

local inactive = vim.api.nvim_create_namespace("wavelens.inactive")
local inline = vim.api.nvim_create_namespace("wavelens.inline")
local heat = vim.api.nvim_create_namespace("wavelens.heat")

local MOST_INLINE = 12
local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

---@param buffer integer
---@param ranges lsp.Range[]
function M.dim(buffer, ranges)
  vim.api.nvim_buf_clear_namespace(buffer, inactive, 0, -1)
  for _, range in ipairs(vim.api.nvim_buf_is_loaded(buffer) and ranges or {}) do
    vim.api.nvim_buf_set_extmark(buffer, inactive, range.start.line, 0, {
      end_row = range["end"].line + math.min(range["end"].character, 1),
      hl_group = "WavelensInactive",
      priority = vim.hl.priorities.user,
      strict = false,
    })
  end
end

---@param buffer integer
function M.clear(buffer)
  for _, namespace in ipairs({ inactive, inline, heat }) do
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

---@param buffer integer
local function draw_inline(buffer)
  local position = server.cursor_line()
  server.ask(buffer, "wavelens/lineIsa", { position = position }, function(answer)
    vim.api.nvim_buf_clear_namespace(buffer, inline, 0, -1)
    if not (answer and vim.b[buffer].wavelens_inline) then
      return
    end
    local texts = vim.list_slice(answer.instructions, 1, MOST_INLINE)
    if #answer.instructions > MOST_INLINE then
      texts[#texts + 1] = ("… %d more"):format(#answer.instructions - MOST_INLINE)
    end
    local lines = vim.tbl_map(function(text)
      return { { "        │ " .. text, "WavelensInline" } }
    end, texts)
    vim.api.nvim_buf_set_extmark(
      buffer,
      inline,
      position.line,
      0,
      { virt_lines = lines, strict = false }
    )
  end, true)
end

---@param buffer integer
local function draw_heat(buffer)
  server.ask(buffer, "wavelens/pressure", {}, function(answer)
    vim.api.nvim_buf_clear_namespace(buffer, heat, 0, -1)
    local lines = vim.b[buffer].wavelens_heat and answer.lines or {}
    local peak = vim.iter(lines):fold(1, function(most, line)
      return math.max(most, line.vgprs)
    end)
    for _, line in ipairs(lines) do
      local share = line.vgprs / peak
      local group = share > 0.9 and "WavelensHot"
        or share > 0.6 and "WavelensWarm"
        or "WavelensCool"
      vim.api.nvim_buf_set_extmark(buffer, heat, line.line, 0, {
        sign_text = BARS[math.max(1, math.ceil(share * #BARS))],
        sign_hl_group = group,
        priority = 5,
        virt_text = { { (" %d VGPRs"):format(line.vgprs), group } },
        strict = false,
      })
    end
  end, true)
end

---@param buffer integer
function M.refresh(buffer)
  if vim.b[buffer].wavelens_heat then
    draw_heat(buffer)
  end
  if vim.b[buffer].wavelens_inline and buffer == vim.api.nvim_get_current_buf() then
    draw_inline(buffer)
  end
end

---@param buffer integer
function M.toggle_heat(buffer)
  vim.b[buffer].wavelens_heat = not vim.b[buffer].wavelens_heat
  vim.api.nvim_buf_clear_namespace(buffer, heat, 0, -1)
  M.refresh(buffer)
end

---@param buffer integer
function M.toggle_inline(buffer)
  vim.b[buffer].wavelens_inline = not vim.b[buffer].wavelens_inline
  vim.api.nvim_buf_clear_namespace(buffer, inline, 0, -1)
  local group = vim.api.nvim_create_augroup("wavelens.inline." .. buffer, {})
  if vim.b[buffer].wavelens_inline then
    vim.api.nvim_create_autocmd("CursorMoved", {
      group = group,
      buffer = buffer,
      callback = function()
        draw_inline(buffer)
      end,
    })
    M.refresh(buffer)
  end
end

return M
