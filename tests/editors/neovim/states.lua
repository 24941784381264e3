-- No view shows a figure that is not exact without a mark.
local helpers = require("neovim.helpers")
local await, await_window, edit = helpers.await, helpers.await_window, helpers.edit
local move_to, status = helpers.move_to, require("wavelens").status
local signal_server, with_server_paused = helpers.signal_server, helpers.with_server_paused

local scenarios = {}

local function heading(buffer)
  return vim.fn.getbufline(buffer, 1)[1]
end

--- The figures that are drawn on a buffer, in the namespaces whose names start with `prefix`.
local function drawn(buffer, prefix)
  vim.cmd.redraw()
  local texts = {}
  for name in pairs(vim.api.nvim_get_namespaces()) do
    for _, extmark in ipairs(vim.startswith(name, prefix) and helpers.marks(buffer, name) or {}) do
      local chunks = vim.iter(extmark[4].virt_text or extmark[4].virt_lines[1])
      local text = chunks:fold("", function(start, chunk)
        return start .. chunk[1]
      end)
      texts[#texts + 1] = not text:find(": $") and text or nil
    end
  end
  return texts
end

--- Opens every view of first/k.cl. Returns the function that gives each view's texts, by its name.
local function open_views()
  vim.o.wrap = false
  vim.lsp.inlay_hint.enable()
  edit("first/k.cl")
  local source = vim.api.nvim_get_current_buf()
  move_to("] = sum")
  vim.cmd("Wavelens isa")
  local listing = await_window("; scale: gfx1100")
  vim.cmd("Wavelens compare")
  local comparison = await_window("gather +gfx1100")
  -- Hints are drawn only where the source is in sight, and a script cannot enlarge the screen.
  vim.api.nvim_win_set_height(vim.fn.bufwinid(comparison), 1)
  vim.cmd("Wavelens inline")
  vim.cmd("Wavelens heat")
  return function()
    return {
      isa = { heading(listing) },
      isa_name = { vim.api.nvim_buf_get_name(listing) },
      comparison = { heading(comparison) },
      inline = drawn(source, "wavelens.inline"),
      heat = drawn(source, "wavelens.heat"),
      lenses = drawn(source, "nvim.lsp.codelens"),
      hints = drawn(source, "nvim.lsp.inlayhint"),
    }
  end,
    listing,
    comparison
end

local function await_views(views, what, holds)
  local function is_reached()
    return vim.iter(pairs(views())):all(holds)
  end
  assert(vim.wait(60000, is_reached, 20), what .. " was not reached: " .. vim.inspect(views()))
end

local function await_exact(views)
  await_views(views, "exact", function(_, texts)
    return helpers.are_exact(texts) and status():find("ready")
  end)
  return views()
end

--- Only the views that are named in `may_be_empty` may show nothing.
local function await_stale(views, may_be_empty)
  await_views(views, "stale", function(name, texts)
    return (#texts > 0 or vim.list_contains(may_be_empty or {}, name))
      and vim.iter(texts):all(function(text)
        return text:find("stale")
      end)
  end)
end

local function await_heading(buffer, pattern)
  local function has_pattern()
    return heading(buffer):find(pattern) ~= nil
  end
  assert(vim.wait(60000, has_pattern, 20), pattern .. " is not in " .. heading(buffer))
end

--- Counts the requests for ISA from now on.
local function count_isa_requests()
  local counter = { count = 0 }
  vim.api.nvim_create_autocmd("LspRequest", {
    callback = function(event)
      local request = event.data.request
      if request.method == "wavelens/isa" and request.type == "pending" then
        counter.count = counter.count + 1
      end
    end,
  })
  return counter
end

local function substitute(old, new)
  local row = vim.fn.search([[\V]] .. old, "cnw")
  local first, last = vim.fn.getline(row):find(old, 1, true)
  vim.api.nvim_buf_set_text(0, row - 1, first - 1, row - 1, last, { new })
end

function scenarios.typing()
  local views, listing, comparison = open_views()
  local before, table_before = await_exact(views), helpers.text(comparison)
  local isa_requests = count_isa_requests()
  with_server_paused(function()
    for width = 2, 6 do
      substitute("; tap++", (" + %d; tap++"):format(width))
    end
    assert(status():find("^gfx1100 · LLVM 22[%d.]* · narrow · compiling$"), status())
    await_stale(views)
    assert(#views().heat == #before.heat and vim.api.nvim_buf_line_count(listing) > 10)
    assert(isa_requests.count <= 1, "keystrokes were not coalesced")
  end)
  local after = await_exact(views)
  assert(after.isa[1] ~= before.isa[1] and helpers.text(comparison) ~= table_before)

  substitute("= sum;", "= smu;")
  await_heading(listing, "VGPRs.* · stale: .")
  await_views(views, "an error's marks", function(name, texts)
    local is_marked = vim.iter(texts):all(function(text)
      return not helpers.are_exact({ text })
    end)
    return status():find("errors") and #texts > 0 and (name == "comparison" or is_marked)
      or name == "hints" and is_marked
  end)
  await("the table to give the reason", function()
    return helpers.text(comparison):find("scale[^\n]*no figures")
  end)
  substitute("= smu;", "= sum;")
  assert(vim.deep_equal(await_exact(views).isa, after.isa))

  substitute("void scale", "void renamed")
  await_heading(listing, "no figures: the program has no kernel of this name")
  assert(vim.api.nvim_buf_line_count(listing) == 1)
  assert(vim.endswith(vim.api.nvim_buf_get_name(listing), "(absent)"))
  substitute("void renamed", "void scale")
  await_exact(views)

  for _, command in ipairs({ "Wavelens ir", "Wavelens diff variant wide" }) do
    local name = vim.api.nvim_buf_get_name(listing)
    vim.cmd(command)
    await("another listing", function()
      return vim.api.nvim_buf_get_name(listing) ~= name
    end)
    with_server_paused(function()
      substitute("; tap++", " - 1; tap++")
      await_stale(views)
    end)
    await_exact(views)
  end

  -- A view that is out of sight is marked, and asks for nothing until it is back.
  vim.cmd("tab split")
  isa_requests.count = 0
  substitute("; tap++", " - 1; tap++")
  -- This tab shows more lines, whose hints are not drawn again once it is closed.
  await("the lenses and hints", function()
    local shown = views()
    return status():find("ready")
      and helpers.are_exact(shown.lenses)
      and helpers.are_exact(shown.hints)
  end)
  assert(isa_requests.count == 0 and heading(listing):find("stale"))
  vim.cmd.tabclose()
  await_exact(views)
end

function scenarios.switching()
  local views, listing = open_views()
  local before = await_exact(views)
  local function await_other_figures(what)
    await_views(views, what, function(name, texts)
      local may_stay = name ~= "isa" and name ~= "hints" and name ~= "heat" and name ~= "lenses"
      return helpers.are_exact(texts) and (may_stay or not vim.deep_equal(texts, before[name]))
    end)
    before = await_exact(views)
  end
  vim.cmd("Wavelens gpu gfx906")
  await_other_figures("another GPU")
  assert(before.isa[1]:find("gfx906") and before.isa_name[1]:find("gfx906"))
  -- The hints on the screen are the server's last.
  local range = { start = { line = 0, character = 0 }, ["end"] = { line = 9, character = 0 } }
  local params = { textDocument = { uri = vim.uri_from_bufnr(0) }, range = range }
  local labels = vim.iter(helpers.ask("textDocument/inlayHint", params)):map(function(hint)
    return not hint.kind and " " .. hint.label or nil
  end)
  assert(vim.deep_equal(labels:totable(), before.hints), vim.inspect(before.hints))

  vim.cmd("Wavelens variant wide")
  await_other_figures("another variant")
  vim.fn.writefile({ "#define TAPS 5" }, "first/taps.h")
  await_other_figures("a change on disk")

  vim.cmd("Wavelens gpu cayman")
  await("the kernel that has no figures", function()
    return status():find("^cayman · LLVM 22[%d.]* · wide · 1 without figures · unavailable: .")
  end)
  await_heading(listing, "scale: cayman · %d+ GPRs")
  helpers.await_lens(2, "^cayman · no figures: .")
  await_window("gather[^\n]*crashed")
end

--- The figures of the buffer's first kernel by the command line, as a lens has them.
local function figures_by(compiler)
  vim.fn.writefile(vim.fn.getline(1, "$"), "first/copy.cl")
  local options = { "stats", "--format", "json", "--compiler", compiler, "first/copy.cl" }
  local stats = vim.system({ vim.env.WAVELENS, unpack(options) }):wait()
  assert(stats.code == 0, stats.stderr)
  local row = vim.json.decode(stats.stdout)[1]
  return ("gfx1100 · %d VGPRs[^·]*· %d SGPRs"):format(row.vgprs, row.sgprs)
end

local function await_compiler(name)
  await("the compiler " .. name, function()
    return status():find("^gfx1100 · " .. name .. ".* · ready$")
  end)
end

function scenarios.compilers()
  local comgr = vim.env.COMGR
  local views, listing, comparison = open_views()
  await_exact(views)
  await_compiler("LLVM 22")
  local function await_figures(pattern)
    helpers.await_lens(1, pattern)
    local shown = await_exact(views)
    assert(shown.lenses[1]:find(pattern) and shown.isa[1]:find(pattern), vim.inspect(shown))
  end
  local function switch(typed, name)
    with_server_paused(function()
      vim.cmd.Wavelens("compiler", typed)
      await_stale(views)
    end)
    await_compiler(name)
  end
  assert(vim.deep_equal(vim.fn.getcompletion("Wavelens compiler l", "cmdline"), { "llvm" }))
  local paths = vim.fn.getcompletion("Wavelens diff compiler first/t", "cmdline")
  assert(vim.deep_equal(paths, { "first/taps.h" }), vim.inspect(paths))

  local said
  vim.notify = function(message)
    said = message
  end
  vim.cmd("Wavelens compiler no-such-clang")
  await("the refusal", function()
    return said and said:find("no-such-clang", 1, true)
  end)
  await_exact(views)

  switch(comgr, "comgr")
  local before = figures_by(comgr)
  await_figures(before)
  assert(helpers.text(comparison):find("comgr"), helpers.text(comparison))
  substitute("TAPS * WIDTH", "TAPS * 9")
  local by_comgr, by_llvm = figures_by(comgr), figures_by("llvm")
  assert(by_comgr ~= before and by_comgr ~= by_llvm)
  await_figures(by_comgr)

  switch("settings", "LLVM 22")
  await_figures(by_llvm)
  vim.cmd.Wavelens("diff", "compiler", comgr)
  assert(await_window("\n%-[^\n]*" .. by_comgr) == listing)
  await_window("\n%+[^\n]*" .. by_llvm)

  switch(comgr, "comgr")
  vim.cmd("Wavelens restart")
  await_compiler("LLVM 22")
end

function scenarios.compiler_settings()
  local function start_with(compiler)
    vim.lsp.enable("wavelens", false)
    vim.cmd("%bwipeout")
    vim.lsp.config("wavelens", { settings = { wavelens = { compiler = compiler } } })
    vim.lsp.enable("wavelens")
    edit("second/k.cl")
  end
  vim.env.WAVELENS_COMPILER = vim.env.COMGR
  start_with({})
  await_compiler("comgr")
  start_with("")
  await_compiler("comgr")
  start_with({ "llvm", vim.env.COMGR })
  await_compiler("LLVM 22")
  vim.cmd("Wavelens compare")
  await_window("scale.*scale.*comgr")
  vim.ui.select = function(items, _, on_choice)
    on_choice(vim.iter(items):find(function(item)
      return vim.uv.fs_realpath(item.value) == vim.uv.fs_realpath(vim.env.COMGR)
    end))
  end
  vim.cmd("Wavelens compiler")
  await_compiler("comgr")
end

function scenarios.includer()
  edit("body.cl")
  vim.cmd("Wavelens includer one.cl")
  await("the first includer", function()
    return vim.endswith(tostring(helpers.ask("wavelens/status").includer), "one.cl")
  end)
  vim.cmd("Wavelens isa")
  local listing = await_window("; one: gfx1100 · %d+ VGPRs")
  vim.cmd("Wavelens includer two.cl")
  await_heading(listing, "one: gfx1100 · no figures")
end

function scenarios.leaving()
  local views, listing, comparison = open_views()
  local first = await_exact(views)
  signal_server("sigkill")
  await_stale(views, { "lenses", "hints" })
  await_heading(listing, "stale: the server has stopped$")
  assert(status() == "stopped", status())
  vim.cmd("Wavelens restart")
  assert(vim.deep_equal(await_exact(views), first))
  vim.cmd("Wavelens restart")
  assert(status() == "stopped", status())
  assert(vim.deep_equal(await_exact(views), first))

  local source = vim.api.nvim_get_current_buf()
  edit("second/k.cl")
  vim.cmd.bwipeout(source)
  await_heading(listing, "stale: the source is closed$")
  await_heading(comparison, "stale: the source is closed$")
  edit("first/k.cl")
  await("the listing to follow again", function()
    return heading(listing) == first.isa[1]
  end)

  edit("second/k.cl")
  vim.cmd("Wavelens isa")
  await_window("; k.cl:1 [^\n]*second")
  assert(first.isa_name[1]:find("first/k.cl/scale", 1, true))
  assert(vim.api.nvim_buf_get_name(listing):find("second/k.cl/scale", 1, true))

  local page
  vim.ui.open = function(path)
    page = table.concat(vim.fn.readfile(path), "\n")
  end
  vim.cmd("Wavelens report")
  await("the page", function()
    return page ~= nil
  end)
  assert(page:find("does not follow later changes") and page:find("<svg"))
end

return scenarios
