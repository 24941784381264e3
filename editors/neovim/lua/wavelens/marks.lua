--- How a figure that is not exact is marked.
local M = {}

---@alias wavelens.State "exact"|"provisional"|"stale"|"absent"

--- What follows a figure, as in a lens.
---@param state wavelens.State
---@return string
function M.suffix(state)
  return state == "exact" and "" or " · " .. state
end

--- The line with a stale mark in place of any other, unless the server's mark says more.
---@param line string
---@param reason string?
---@return string
function M.as_stale(line, reason)
  if
    not reason
    and (line:find(" · stale") or line:find(" · no figures") or line:find(" · compiling"))
  then
    return line
  end
  local bare = line:gsub(" · provisional", ""):gsub(" · stale.*", "")
  return bare .. " · stale" .. (reason and ": " .. reason:gsub("%s+", " ") or "")
end

--- Changes a buffer's extmarks in place, so that nothing moves. `change` edits an extmark's
--- details, and returns whether it did.
---@param buffer integer
---@param namespace integer
---@param change fun(details: table): boolean?
function M.restyle(buffer, namespace, change)
  for _, extmark in
    ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, { details = true }))
  do
    local id, row, column, details = unpack(extmark)
    if not details.invalid and change(details) then
      details.id, details.ns_id, details.strict = id, nil, false
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, column, details)
    end
  end
end

return M
