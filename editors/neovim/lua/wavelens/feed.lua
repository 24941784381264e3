--- Keeps a view up to date with its source, and has it marked whenever it is not. One question is
--- open at a time, so answers cannot overtake each other.
local server = require("wavelens.server")

--- How long typing must pause before a view asks again.
local PAUSE_MS = 100

--- An answer that is not final lacks what is being compiled, so `show` keeps that, marked.
--- `mark_stale` is given a reason where no answer is on its way.
---@class wavelens.View
---@field method string
---@field buffer integer Where it is drawn. Nothing is asked while that is out of sight.
---@field skips_previews boolean? For what is costly to make, or has no preview.
---@field outlasts_errors boolean? For an overlay, which would blink if each half-typed statement gave a final answer.
---@field params fun(): table
---@field show fun(answer: any, is_final: boolean)
---@field mark_stale fun(reason: string?)

---@class wavelens.Feed
---@field source integer
---@field view wavelens.View
---@field private uri string
---@field private is_due boolean?
---@field private question { cancel: function? }?
---@field private pause { reason: string? }?
---@field private is_marking boolean?
local Feed = {}
Feed.__index = Feed

---@type table<wavelens.Feed, true>
local feeds = {}

---@param source integer
---@param view wavelens.View
---@return wavelens.Feed
function Feed.new(source, view)
  local feed =
    setmetatable({ source = source, uri = vim.uri_from_bufnr(source), view = view }, Feed)
  feeds[feed] = true
  return feed
end

--- The feeds of one source, or all.
---@param source integer?
---@return wavelens.Feed[]
function Feed.of(source)
  local uri = source and vim.api.nvim_buf_is_valid(source) and vim.uri_from_bufnr(source)
  local found = {}
  for feed in pairs(feeds) do
    if not vim.api.nvim_buf_is_valid(feed.view.buffer) then
      feed:close()
    elseif not source or feed.source == source then
      found[#found + 1] = feed
    elseif feed.uri == uri then
      -- A file that was wiped out comes back under another number.
      feed.source = source
      found[#found + 1] = feed
    end
  end
  return found
end

function Feed:refresh()
  self.is_due = true
  self:resume()
end

--- For when the view's parameters have changed.
function Feed:restart()
  self:cancel()
  self:refresh()
end

---@param reason string?
function Feed:outdate(reason)
  self:cancel()
  local pause = { reason = reason }
  self.pause = pause
  -- No buffer may be changed while another tells of its edit, which it may do line by line.
  if not self.is_marking then
    self.is_marking = true
    vim.schedule(function()
      self.is_marking = false
      if feeds[self] and vim.api.nvim_buf_is_loaded(self.view.buffer) then
        self.view.mark_stale(self.pause and self.pause.reason)
      end
    end)
  end
  vim.defer_fn(function()
    if self.pause == pause then
      self.pause = nil
      self:refresh()
    end
  end, PAUSE_MS)
end

--- Asks if an answer is due.
function Feed:resume()
  local status = server.statuses[self.source]
  if not (feeds[self] and self.is_due and status) or self.question or self.pause then
    return
  end
  local is_early = status.state == "compiling" and self.view.skips_previews
  if not is_early and vim.fn.bufwinid(self.view.buffer) ~= -1 then
    self:ask(status)
  end
end

function Feed:close()
  self:cancel()
  feeds[self] = nil
end

---@private
function Feed:cancel()
  local question = self.question
  self.question = nil
  if question and question.cancel then
    question.cancel()
  end
end

--- The last question waits, since a view may need a build that no status tells of.
---@private
---@param status wavelens.Status
function Feed:ask(status)
  local question, view, wait = {}, self.view, status.state ~= "compiling"
  local is_final = wait and not (status.state == "errors" and view.outlasts_errors)
  self.question, self.is_due = question, false
  local function unless_cancelled(draw)
    return function(outcome)
      if self.question == question and vim.api.nvim_buf_is_loaded(view.buffer) then
        self.question = nil
        draw(outcome)
        self:resume()
      end
    end
  end
  local function show(answer)
    view.show(answer, is_final)
  end
  local params = vim.tbl_extend("force", view.params(), { wait = wait })
  question.cancel = server.ask(
    self.source,
    view.method,
    params,
    unless_cancelled(show),
    unless_cancelled(view.mark_stale)
  )
end

vim.api.nvim_create_autocmd({ "BufWinEnter", "TabEnter" }, {
  group = vim.api.nvim_create_augroup("wavelens.feed", {}),
  callback = function()
    vim.iter(Feed.of()):each(Feed.resume)
  end,
})

return Feed
