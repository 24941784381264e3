-- Drives the plugin in a headless Neovim: nvim --clean -l neovim.lua SCENARIO, in a project.
local repository = vim.fn.fnamemodify(arg[0], ":p:h:h:h")
vim.g.wavelens_path = vim.env.WAVELENS
vim.opt.runtimepath:append(repository)
vim.cmd("filetype plugin on | runtime plugin/wavelens.lua")

local function await(what, condition)
  assert(vim.wait(60000, condition, 20), "timed out waiting for " .. what)
end

local function ask(method, params)
  params = params or { textDocument = { uri = vim.uri_from_bufnr(0) }, wait = true }
  local buffer = vim.api.nvim_get_current_buf()
  return require("wavelens.server")
    .client(buffer)
    :request_sync(method, params, 90000, buffer).result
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

local scenarios = {}

function scenarios.darktable()
  edit("basic.cl")
  await_lens(59, "VGPRs")
  assert(#titles() == 59 and #vim.diagnostic.get(0, { severity = "ERROR" }) == 0)
  move_to("exposure (")
  local hover = ask("textDocument/hover", vim.lsp.util.make_position_params(0, "utf-8"))
  assert(hover.contents.value:find("s_load"), hover.contents.value)

  local before = titles()
  move_to("pixel.xyz = ((pixel - black ) * scale).xyz;")
  vim.api.nvim_set_current_line("pixel = pixel / (pixel.wzyx * scale - black);")
  local compiled = ask("wavelens/status").compiled
  assert(vim.deep_equal(compiled, { "exposure" }), vim.inspect(compiled))
  await("one new lens", function()
    local changed = vim.tbl_filter(function(title)
      return not vim.list_contains(before, title)
    end, titles())
    return #changed == 1 and changed[1]:find("VGPRs %(%+")
  end)
  vim.api.nvim_set_current_line("pixel = pixle;")
  await("a diagnostic", function()
    return #vim.diagnostic.get(0, { severity = "ERROR" }) == 1
  end)
end

function scenarios.tuning()
  vim.fn.writefile({ ";;; Lisp.", "(defun f ())" }, "lisp.cl")
  vim.cmd.edit("lisp.cl")
  assert(vim.bo.filetype == "lisp")
  edit("blur.cl")
  local source = vim.api.nvim_get_current_buf()
  await("a diagnostic", function()
    return #vim.diagnostic.get(0) == 1
  end)
  move_to("0.8")
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:find("suffix")
    end,
  })
  await("the fix", function()
    return vim.api.nvim_get_current_line():find("0.8f", 1, true) and #vim.diagnostic.get(0) == 0
  end)

  vim.cmd("Wavelens gpu radeon vii")
  await_lens(1, "^gfx906 · 21 VGPRs")
  move_to("blur_rows")
  vim.lsp.codelens.run()
  local listing = await_window("blur_rows: gfx906")
  move_to("sum += in")
  assert(#marks(listing, "wavelens.linked") > 7)
  vim.cmd.wincmd("l")
  move_to("global_store")
  assert(vim.fn.getbufline(source, marks(source, "wavelens.linked")[1][2] + 1)[1]:find("out%[row"))
  vim.cmd.wincmd("h")

  vim.cmd(
    "%substitute/RADIUS 3/RADIUS 9/ | call append(line('$'), ['#if 0', 'int unused;', '#endif'])"
  )
  await_lens(1, "VGPRs %(%+")
  await("the ISA to follow", function()
    return not vim.fn.getbufline(listing, 1)[1]:find(" 21 VGPRs")
  end)
  move_to("sum += in")
  vim.cmd("Wavelens inline")
  vim.cmd("Wavelens heat")
  await("the overlays", function()
    return #marks(0, "wavelens.inline") == 1
      and #marks(0, "wavelens.heat") > 5
      and #marks(0, "wavelens.inactive") == 1
  end)
  move_to("blur_rows")
  vim.cmd("Wavelens peak")
  await("the peak", function()
    return vim.api.nvim_get_current_line():find("sum")
  end)
  vim.cmd("Wavelens diff")
  await_window("\n%+%s*global_load")
  vim.cmd("Wavelens compare rdna4")
  await_window("histogram +gfx1201")
  assert(
    vim.deep_equal(
      vim.fn.getcompletion("Wavelens i", "cmdline"),
      { "includer", "inline", "ir", "isa" }
    )
  )

  vim.cmd("Wavelens restart")
  await("a new server", function()
    return require("wavelens").status() == "gfx1100 · ready"
  end)
  vim.cmd("Wavelens parser")
  vim.opt.runtimepath:append(vim.fn.stdpath("data") .. "/site")
  vim.treesitter.start()
  assert(not vim.treesitter.get_parser():parse()[1]:root():has_error())
  vim.cmd("checkhealth wavelens")
  await_window("trial kernel")
end

scenarios[arg[1]]()
