local edits = require("wavelens.edits")
local guests = require("wavelens.guests")

---@type vim.lsp.Config
return {
  cmd = { require("wavelens.server").find(), "lsp" },
  filetypes = { "opencl" },
  root_markers = { "wavelens.toml", ".git" },
  capabilities = {
    experimental = { wavelens = true, wavelensFixesAsCommands = true },
    workspace = { codeLens = { refreshSupport = true }, workspaceEdit = { documentChanges = true } },
  },
  -- The analysis is quicker than the default delay.
  flags = { debounce_text_changes = 20 },
  on_init = vim.schedule_wrap(guests.review),
  on_attach = function(_, buffer)
    -- The server does not format its settings.
    if vim.bo[buffer].filetype == "toml" and vim.bo[buffer].formatexpr:find("vim.lsp") then
      vim.bo[buffer].formatexpr = ""
    end
    require("wavelens.lenses").attach(buffer)
  end,
  commands = {
    ["wavelens.showIsa"] = function(command, context)
      require("wavelens.isa").open(context.bufnr, { kernel = command.arguments[1].kernel })
    end,
  },
  handlers = {
    ["textDocument/rename"] = edits.on_rename,
    ["textDocument/formatting"] = edits.on_format,
    ["textDocument/rangeFormatting"] = edits.on_format,
    ["workspace/applyEdit"] = edits.on_apply,
    ["wavelens/includesChanged"] = function(_, _, context)
      guests.review(vim.lsp.get_client_by_id(context.client_id))
    end,
    ["workspace/codeLens/refresh"] = function(...)
      return require("wavelens.lenses").on_refresh(...)
    end,
    ["wavelens/status"] = function(_, status)
      require("wavelens").on_status(status)
    end,
    ["wavelens/inactiveRegions"] = function(_, regions)
      local buffer = vim.uri_to_bufnr(regions.uri)
      if require("wavelens.server").client(buffer) then
        require("wavelens.overlays").dim(buffer, regions.ranges)
      end
    end,
  },
}
