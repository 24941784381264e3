-- What the scenarios do and see in Neovim.
local function await(what, condition)
  assert(vim.wait(60000, condition, 20), "timed out waiting for " .. what)
end

local function ask(method, params)
  params = params or { textDocument = { uri = vim.uri_from_bufnr(0) }, wait = true }
  local buffer = vim.api.nvim_get_current_buf()
  local client = require("wavelens.server").client(buffer)
  local response = assert(client:request_sync(method, params, 90000, buffer))
  assert(not response.err, vim.inspect(response.err))
  return response.result
end

local function edit(file)
  vim.cmd.edit(file)
  await("the server", function()
    return require("wavelens").status() ~= ""
  end)
end

local function titles()
  local lenses = vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)
  table.sort(lenses, function(a, b)
    return (a.lens or a).range.start.line < (b.lens or b).range.start.line
  end)
  return vim.tbl_map(function(entry)
    return (entry.lens or entry).command.title
  end, lenses)
end

local function await_lens(index, pattern)
  await("a lens with " .. pattern, function()
    return (titles()[index] or ""):find(pattern)
  end)
end

local function marks(buffer, name)
  return vim.api.nvim_buf_get_extmarks(
    buffer,
    vim.api.nvim_create_namespace(name),
    0,
    -1,
    { details = true }
  )
end

local function move_to(text)
  assert(vim.fn.search([[\V]] .. text, "cw") > 0, text)
  vim.api.nvim_exec_autocmds("CursorMoved", {})
end

local function await_window(pattern)
  local found
  await("a window with " .. pattern, function()
    found = vim.iter(vim.fn.tabpagebuflist()):find(function(buffer)
      return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n"):find(pattern)
    end)
    return found ~= nil
  end)
  return found
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

--- Whether there are texts, all with figures and none with a mark.
local function are_exact(texts)
  return #texts > 0
    and vim.iter(texts):all(function(shown)
      return not (
        shown:find("stale")
        or shown:find("provisional")
        or shown:find("compiling")
        or shown:find("no figures")
      )
    end)
end

local function signal_server(signal)
  local servers = vim.api.nvim_get_proc_children(vim.fn.getpid())
  assert(#servers == 1, vim.inspect(servers))
  assert(vim.uv.kill(servers[1], signal))
end

--- What `steps` sees is the plugin's doing, however quick the server is.
local function with_server_paused(steps)
  signal_server("sigstop")
  local is_fine, failure = pcall(steps)
  signal_server("sigcont")
  assert(is_fine, failure)
end

return {
  are_exact = are_exact,
  await = await,
  ask = ask,
  edit = edit,
  titles = titles,
  await_lens = await_lens,
  marks = marks,
  move_to = move_to,
  await_window = await_window,
  text = text,
  signal_server = signal_server,
  with_server_paused = with_server_paused,
}
