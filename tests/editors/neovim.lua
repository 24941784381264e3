-- Drives the plugin in a headless Neovim: nvim --clean -l neovim.lua SCENARIO, in a project.
local repository = vim.fn.fnamemodify(arg[0], ":p:h:h:h")
vim.g.wavelens_path = vim.env.WAVELENS
vim.opt.runtimepath:append(repository)
vim.cmd("filetype plugin on | runtime plugin/wavelens.lua")

package.path = repository .. "/tests/editors/?.lua;" .. package.path
local helpers = require("neovim.helpers")
local ask, await, await_lens = helpers.ask, helpers.await, helpers.await_lens
local await_window, edit, marks = helpers.await_window, helpers.edit, helpers.marks
local move_to, text, titles = helpers.move_to, helpers.text, helpers.titles
local with_server_paused = helpers.with_server_paused

local scenarios = require("neovim.states")

function scenarios.darktable()
  edit("basic.cl")
  await("59 exact lenses", function()
    return #titles() == 59 and helpers.are_exact(titles())
  end)
  assert(#vim.diagnostic.get(0, { severity = "ERROR" }) == 0)
  move_to("exposure (")
  local hover = ask("textDocument/hover", vim.lsp.util.make_position_params(0, "utf-8"))
  assert(hover.contents.value:find("s_load"), hover.contents.value)

  local before = titles()
  move_to("pixel.xyz = ((pixel - black ) * scale).xyz;")
  vim.api.nvim_set_current_line("pixel = pixel / (pixel.wzyx * scale - black);")
  local compiled = ask("wavelens/status").compiled
  assert(vim.deep_equal(compiled, { "exposure" }), vim.inspect(compiled))
  await("one new lens, once the exact build has ended", function()
    local changed = vim.tbl_filter(function(title)
      return not vim.list_contains(before, title)
    end, titles())
    return #changed == 1 and changed[1]:find("VGPRs %(%+") and helpers.are_exact(titles())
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
    return require("wavelens").status():find("^gfx1100 · LLVM 22[%d.]* · ready$")
  end)
  vim.cmd("Wavelens parser")
  vim.opt.runtimepath:append(vim.fn.stdpath("data") .. "/site")
  vim.treesitter.start()
  assert(not vim.treesitter.get_parser():parse()[1]:root():has_error())
  vim.cmd("checkhealth wavelens")
  await_window("trial kernel")
  await_window("The active compiler is LLVM 22")
end

local function is_served(buffer)
  return require("wavelens.server").client(buffer) ~= nil
end

local function load(file)
  vim.cmd.edit(file)
  return vim.api.nvim_get_current_buf()
end

local said = ""
local function listen()
  vim.notify = function(message)
    said = said .. message .. "\n"
  end
end

local function await_message(pattern)
  await("a message with " .. pattern, function()
    return said:find(pattern)
  end)
  said = ""
end

--- Offers the fixes at the cursor, and gives the function that takes the first.
local function offer_fix()
  local take
  vim.ui.select = function(items, _, on_choice)
    take = function()
      on_choice(items[1])
    end
  end
  await("a diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  vim.lsp.buf.code_action()
  await("the fixes", function()
    return take ~= nil
  end)
  return take
end

function scenarios.headers()
  local host, later = load("host/colour.h"), load("later.h")
  edit("colour.h")
  local header = vim.api.nvim_get_current_buf()
  assert(vim.bo.filetype ~= "opencl" and not is_served(host) and not is_served(later))
  move_to("twice")
  local hover = ask("textDocument/hover", vim.lsp.util.make_position_params(0, "utf-8"))
  assert(hover.contents.value:find("twice"))
  vim.fn.setline(3, "    return 2 * y;")
  await("a diagnostic in the header", function()
    return #vim.diagnostic.get(header) == 1
  end)
  vim.bo.filetype = "c"
  await("the header, under another type", function()
    return is_served(header)
  end)

  edit("table.txt")
  edit("k.cl")
  vim.fn.append(0, '#include "later.h"')
  await("a header that is now included", function()
    return require("wavelens").status(later) ~= ""
  end)
  vim.api.nvim_buf_set_lines(later, 0, 0, false, { "constant int broken = nothing;" })
  await("its diagnostic", function()
    return #vim.diagnostic.get(later) == 1
  end)
  vim.cmd("1delete")
  await("it to be let go", function()
    return not is_served(later) and #vim.diagnostic.get(later) == 0
  end)
  assert(require("wavelens").status(later) == "" and is_served(header))
  assert(not is_served(host) and #vim.diagnostic.get(host) == 0)
end

function scenarios.hidden()
  edit("k.cl")
  edit("colour.h")
  local header = vim.api.nvim_get_current_buf()
  vim.cmd.buffer("k.cl")
  await_lens(1, "VGPRs")
  local old = vim.fn.readfile("colour.h")
  local function has_errors()
    return #vim.diagnostic.get(0) > 0
  end
  -- As git does it.
  local function check_out(lines)
    assert(vim.fn.delete("colour.h") == 0 and vim.fn.writefile(lines, "colour.h") == 0)
  end
  local function await_header(lines)
    await("the header to be reread, and still served", function()
      return text(header) == table.concat(lines, "\n") and is_served(header)
    end)
  end
  with_server_paused(function()
    check_out({ "// Another branch." })
    await_header({ "// Another branch." })
  end)
  await("the other branch's errors", has_errors)
  check_out(old)
  await_header(old)
  await("the errors to go", function()
    return not has_errors()
  end)

  vim.api.nvim_buf_set_lines(header, 0, 0, false, { "// Unsaved." })
  -- The server may not yet have read that the header is open again.
  ask("wavelens/status")
  check_out({ "// A third branch." })
  assert(not vim.wait(1000, has_errors) and vim.bo[header].modified, "unsaved text is kept")
end

function scenarios.unsaved()
  vim.lsp.enable("wavelens", false)
  local header = load("colour.h")
  vim.fn.append(0, { "// One.", "// Two.", "// Three." })
  local settings = load("wavelens.toml")
  vim.fn.append(1, "# Unsaved.")
  local expected = text(header):gsub("twice", "doubled")
  vim.wait(100)
  assert(#vim.lsp.get_clients({ _uninitialized = true }) == 0)
  vim.lsp.enable("wavelens")

  edit("k.cl")
  await("the header and the settings", function()
    return is_served(header) and is_served(settings)
  end)
  local marked = table.concat(vim.fn.readfile("marked.cl", "b"), "\n")
  move_to("twice")
  vim.lsp.buf.rename("doubled")
  await("the rename", function()
    return text(0):find("doubled")
  end)
  assert(text(header) == expected, text(header))
  load("marked.cl")
  vim.cmd.write()
  assert(table.concat(vim.fn.readfile("marked.cl", "b"), "\n") == marked:gsub("twice", "doubled"))

  edit("lost.cl")
  offer_fix()()
  await("the setting", function()
    return text(settings) == '# Ours.\n# Unsaved.\ninclude_paths = ["inc"]'
      and #vim.diagnostic.get(0) == 0
  end)
  assert(vim.deep_equal(vim.fn.readfile("wavelens.toml"), { "# Ours." }))
end

function scenarios.stale()
  listen()
  local header = load("colour.h")
  edit("k.cl")
  local source, before = vim.api.nvim_get_current_buf(), text(0)
  await("the header", function()
    return is_served(header)
  end)
  move_to("twice")
  local client = require("wavelens.server").client(source)
  local params = vim.lsp.util.make_position_params(0, "utf-8")
  params.newName = "doubled"
  --- Changes a buffer between the server's answer and its use.
  local function answer_late(method, arguments, change)
    client:request(method, arguments, function(...)
      change()
      client.handlers[method](...)
    end, source)
  end
  answer_late("textDocument/rename", params, function()
    vim.api.nvim_buf_set_lines(header, 0, 0, false, { "" })
  end)
  await_message("colour.h has changed")
  -- Neovim holds an edit back for a while, unless a request is made for its buffer.
  client:request_sync(
    "wavelens/status",
    { textDocument = { uri = vim.uri_from_bufnr(header) } },
    90000,
    header
  )
  answer_late("textDocument/rename", params, function()
    local marked = vim.fn.bufadd("marked.cl")
    vim.fn.bufload(marked)
    vim.api.nvim_buf_set_lines(marked, 0, 0, false, { "" })
  end)
  await_message("marked.cl is not as it is on disk")
  assert(text(source) == before and not text(header):find("doubled"))
  answer_late("textDocument/formatting", vim.lsp.util.make_formatting_params(), function()
    vim.fn.append(0, "")
  end)
  await_message("has changed since it was formatted")

  -- Neovim takes any edit for a buffer that was unchanged when the edit was made.
  vim.fn.writefile({ "int f(int count) { return cuont; }" }, "typo.cl")
  edit("typo.cl")
  local take = offer_fix()
  vim.fn.append(0, "// A line that is longer than the one below it, to be damaged.")
  before = text(0)
  take()
  await_message("typo.cl has changed")
  assert(text(0) == before)
end

function scenarios.capture()
  edit("k.cl")
  await_lens(1, "^gfx906.* 32 B LDS")
  vim.cmd("Wavelens variant N=64")
  await_lens(1, "^gfx1100.* 64 B LDS")
  local symbols
  await("the kernel that has no file", function()
    symbols = ask("workspace/symbol", { query = "generated" })
    return #symbols == 1
  end)
  vim.lsp.util.show_document(symbols[1].location, "utf-8", { focus = true })
  await_lens(1, "^gfx906.* 16 B LDS")
  assert(#vim.lsp.get_clients() == 1 and #vim.diagnostic.get(0) == 0)
end

function scenarios.race()
  edit("k.cl")
  await("the race", function()
    local found = vim.diagnostic.get(0)
    return #found == 1 and found[1].code == "data-race" and found[1].lnum == 5
  end)
  ask("wavelens/status")
  move_to("127")
  vim.lsp.buf.code_action({ apply = true, context = { only = { "quickfix" } } })
  await("the barrier", function()
    return vim.fn.getline(6) == "  barrier(CLK_LOCAL_MEM_FENCE);"
  end)
  ask("wavelens/status")
  move_to("reverse")
  local hover = ask("textDocument/hover", vim.lsp.util.make_position_params(0, "utf-8"))
  assert(hover.contents.value:find("It found no fault"), hover.contents.value)
  assert(#vim.diagnostic.get(0) == 0)
end

function scenarios.host()
  vim.cmd.edit("plain.c")
  vim.wait(500)
  assert(#vim.lsp.get_clients({ _uninitialized = true }) == 0)
  local plain = vim.api.nvim_get_current_buf()
  edit("host.c")
  await_lens(1, "^gfx1100 · %d+ VGPRs")
  assert(#vim.lsp.get_clients({ bufnr = plain }) == 0)
  assert(#vim.lsp.get_clients({ bufnr = 0, method = "textDocument/formatting" }) == 0)
  assert(vim.bo.filetype == "c" and not vim.bo.formatexpr:find("vim.lsp"))
  await("colours in the string", function()
    return #(vim.lsp.semantic_tokens.get_at_pos(0, 3, 8) or {}) == 1
  end)
  vim.cmd("%substitute/float gain/double gain/")
  await("a warning on the call", function()
    return vim.iter(vim.diagnostic.get(0)):any(function(found)
      return found.code == "host-argument" and found.lnum == 12
    end)
  end)
  move_to('scale"')
  vim.lsp.buf.rename("amplify")
  await("both names", function()
    return select(2, text(0):gsub("amplify", "")) == 2
  end)
  move_to("*= gain")
  vim.cmd("Wavelens isa")
  local listing = await_window("amplify: gfx1100")
  move_to("*= gain")
  assert(#marks(listing, "wavelens.linked") > 0)
end

scenarios[arg[1]]()
