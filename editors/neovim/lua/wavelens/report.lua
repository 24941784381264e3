--- The table that compares GPUs, and the page of charts.
local Feed = require("wavelens.feed")
local marks = require("wavelens.marks")
local server = require("wavelens.server")
local window = require("wavelens.window")

local M = {}

--- The table follows its source.
---@param source integer
---@param gpu string?
function M.compare(source, gpu)
  if not server.client(source) then
    return server.warn_unserved(source)
  end
  local path = vim.api.nvim_buf_get_name(source)
  local heading = vim.fn.fnamemodify(path, ":~:."):gsub("%c", " ")
    .. " on "
    .. (gpu or "the chosen GPUs")
  local buffer, table_text = window.open("below"), nil
  local function draw(first_line, state)
    window.fill(buffer, first_line .. "\n" .. (table_text or ""))
    window.name(buffer, ("%s/%s.%d"):format(path, gpu or "GPUs", buffer), state)
  end
  draw(heading .. " · compiling", "absent")
  Feed.new(source, {
    method = "wavelens/report",
    buffer = buffer,
    skips_previews = true,
    params = function()
      return { gpu = gpu }
    end,
    show = function(report)
      table_text = report.text
      draw(heading, "exact")
    end,
    mark_stale = function(reason)
      if table_text or reason then
        draw(marks.as_stale(heading, reason), "stale")
      end
    end,
  }):refresh()
end

--- A browser cannot be told of an edit, so the page says that it does not follow them.
---@param source integer
function M.open_page(source)
  server.ask(source, "wavelens/report", { pressure = true }, function(report)
    local notice =
      "<body><p><strong>As of %s. This page does not follow later changes.</strong></p>"
    local html = report.html:gsub("<body>", notice:format(os.date("%Y-%m-%d %H:%M:%S")), 1)
    local path = vim.fn.tempname() .. ".html"
    vim.fn.writefile(vim.split(html, "\n"), path)
    vim.ui.open(path)
  end)
end

return M
