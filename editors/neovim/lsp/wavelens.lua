---@type vim.lsp.Config
return {
  cmd = { require("wavelens.server").find(), "lsp" },
  filetypes = { "opencl" },
  root_markers = { "wavelens.toml", ".git" },
  capabilities = {
    experimental = { wavelens = true },
    workspace = { codeLens = { refreshSupport = true } },
  },
  -- The analysis is quicker than the default delay.
  flags = { debounce_text_changes = 20 },
  on_attach = function(_, buffer)
    require("wavelens.lenses").attach(buffer)
  end,
  commands = {
    ["wavelens.showIsa"] = function(command, context)
      require("wavelens.isa").open(context.bufnr, { kernel = command.arguments[1].kernel })
    end,
  },
  handlers = {
    ["workspace/codeLens/refresh"] = function(...)
      return require("wavelens.lenses").on_refresh(...)
    end,
    ["wavelens/status"] = function(_, status)
      require("wavelens").on_status(status)
    end,
    ["wavelens/inactiveRegions"] = function(_, regions)
      require("wavelens.overlays").dim(vim.uri_to_bufnr(regions.uri), regions.ranges)
    end,
  },
}
