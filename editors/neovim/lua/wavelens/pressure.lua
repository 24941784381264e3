--- A bar in the sign column and a figure after each line, for its live VGPRs.
local Feed = require("wavelens.feed")
local marks = require("wavelens.marks")

local M = {}

local namespace = vim.api.nvim_create_namespace("wavelens.heat")
local BARS = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }

---@type table<integer, wavelens.Feed>
local feeds = {}

---@param buffer integer
local function mark_stale(buffer)
  marks.restyle(buffer, namespace, function(details)
    local text = details.virt_text[1][1]
    details.virt_text = { { marks.as_stale(text), "WavelensInexact" } }
    details.sign_hl_group = "WavelensInexact"
    return details.virt_text[1][1] ~= text
  end)
end

---@param buffer integer
---@param lines { line: integer, vgprs: integer, state: wavelens.State }[]
---@param is_final boolean
local function draw(buffer, lines, is_final)
  if is_final then
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  else
    mark_stale(buffer)
  end
  local peak = vim.iter(lines):fold(1, function(most, line)
    return math.max(most, line.vgprs)
  end)
  for _, line in ipairs(lines) do
    local share = line.vgprs / peak
    local group = line.state ~= "exact" and "WavelensInexact"
      or share > 0.9 and "WavelensHot"
      or share > 0.6 and "WavelensWarm"
      or "WavelensCool"
    vim.api.nvim_buf_clear_namespace(buffer, namespace, line.line, line.line + 1)
    vim.api.nvim_buf_set_extmark(buffer, namespace, line.line, 0, {
      sign_text = BARS[math.max(1, math.ceil(share * #BARS))],
      sign_hl_group = group,
      priority = 5,
      virt_text = { { (" %d VGPRs%s"):format(line.vgprs, marks.suffix(line.state)), group } },
      strict = false,
    })
  end
end

---@param buffer integer
function M.hide(buffer)
  if feeds[buffer] then
    feeds[buffer]:close()
    feeds[buffer] = nil
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

---@param buffer integer
function M.toggle(buffer)
  if feeds[buffer] then
    return M.hide(buffer)
  end
  feeds[buffer] = Feed.new(buffer, {
    method = "wavelens/pressure",
    buffer = buffer,
    outlasts_errors = true,
    params = vim.empty_dict,
    show = function(answer, is_final)
      draw(buffer, answer.lines, is_final)
    end,
    mark_stale = function()
      mark_stale(buffer)
    end,
  })
  feeds[buffer]:refresh()
end

return M
