local edits = require("wavelens.edits")
local guests = require("wavelens.guests")

--- Neovim reads this file at its start, whether or not an OpenCL file follows.
---@param module string
---@param name string
---@return lsp.Handler
local function lazily(module, name)
  return function(...)
    return require("wavelens." .. module)[name](...)
  end
end

--- With no compiler in the settings, WAVELENS_COMPILER applies.
---@param settings table?
local function drop_empty_compiler(settings)
  local section = settings and (settings.wavelens or settings) or {}
  if section.compiler == "" or vim.deep_equal(section.compiler, {}) then
    section.compiler = nil
  end
end

--- A server's copy of a captured text lies under no root. It belongs to the server that the user came from.
---@param client vim.lsp.Client
---@param config vim.lsp.ClientConfig
---@return boolean
local function reuse_client(client, config)
  if client.name ~= config.name or client:is_stopped() then
    return false
  elseif vim.api.nvim_buf_get_name(0):find("/wavelens%-%w+/captured%-[^/]+$") then
    local previous = vim.lsp.get_clients({ name = config.name, bufnr = vim.fn.bufnr("#") })[1]
    return previous == nil or previous == client
  end
  local has_root = vim.iter(client.workspace_folders or {}):any(function(folder)
    return folder.name == config.root_dir
  end)
  return has_root or client.root_dir == config.root_dir
end

---@type vim.lsp.Config
return {
  cmd = { require("wavelens.server").find(), "lsp" },
  filetypes = { "opencl" },
  root_markers = { { "wavelens.toml", "wavelens-builds.json" }, ".git" },
  reuse_client = reuse_client,
  capabilities = {
    experimental = { wavelens = true, wavelensFixesAsCommands = true },
    workspace = { codeLens = { refreshSupport = true }, workspaceEdit = { documentChanges = true } },
  },
  -- The analysis is quicker than the default delay.
  flags = { debounce_text_changes = 20 },
  before_init = function(params, config)
    drop_empty_compiler(params.initializationOptions)
    drop_empty_compiler(config.settings)
  end,
  on_init = function(client)
    require("wavelens.hosts").step_back(client)
    vim.schedule_wrap(guests.review)(client)
  end,
  on_attach = function(client, buffer)
    -- The server does not format its settings.
    if vim.bo[buffer].filetype == "toml" and vim.bo[buffer].formatexpr:find("vim.lsp") then
      vim.bo[buffer].formatexpr = ""
    end
    require("wavelens.sources").watch(client, buffer)
    require("wavelens.hidden").follow_disk(buffer)
    require("wavelens.annotations").show_lenses(buffer)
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
    ["workspace/codeLens/refresh"] = lazily("annotations", "on_lens_refresh"),
    ["workspace/inlayHint/refresh"] = lazily("annotations", "on_hint_refresh"),
    ["textDocument/inlayHint"] = lazily("annotations", "on_hints"),
    ["wavelens/status"] = lazily("sources", "on_status"),
    ["wavelens/inactiveRegions"] = function(_, regions)
      local buffer = vim.uri_to_bufnr(regions.uri)
      if require("wavelens.server").client(buffer) then
        require("wavelens.inactive").dim(buffer, regions.ranges)
      end
    end,
  },
}
