SHELL := bash
export PATH := $(CURDIR)/.tools/editors/bin:$(PATH)
WAVELENS := target/release/wavelens
LUA := plugin editors/neovim tests/editors
SCRIPTS := editors/vscode/src tests/editors/*.mjs grammar/grammar.js eslint.config.mjs

# Runs $(2) where the program $(1) is installed. CI must have it.
given = if command -v $(1) >/dev/null || [ -n "$$CI" ]; then $(2); else echo "SKIPPED a check that needs $(1)"; fi

.NOTPARALLEL:
.PHONY: build setup tools demo install test lint format drift facts bless vsix release bench soak fuzz screenshot

build: setup
	cargo build --release --locked -p wavelens

setup:
	@scripts/setup.sh

tools:
	@scripts/setup.sh test

demo: build
	$(WAVELENS) check --gpu gfx1100 --gpu gfx906 examples
	$(WAVELENS) stats --gpu gfx1100 --gpu gfx906 examples

install: setup
	cargo install --locked --path lsp

test: tools lint drift vsix
	@$(call given,tree-sitter,cd grammar && tree-sitter test --overview-only)
	cargo test --locked --workspace --no-fail-fast

lint: tools
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cp Cargo.lock fuzz && cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	npx prettier --check $(SCRIPTS)
	npx eslint
	npx tsc -p editors/vscode
	@$(call given,stylua,stylua --check $(LUA))
	@$(call given,luacheck,luacheck --quiet $(LUA))

format: tools
	cargo fmt --all
	cargo fmt --manifest-path fuzz/Cargo.toml
	npx prettier --write --log-level warn $(SCRIPTS)
	stylua $(LUA)

# The committed parser and tables must be what their generators give.
drift: tools
	@$(call given,tree-sitter,cd grammar && tree-sitter generate --output ../target/parser && diff -q src/parser.c ../target/parser/parser.c)
	@$(call given,clang-22,mkdir -p target/facts && cargo run --locked -p wavelens-generator -- clang-22 target/facts && diff -r analysis/data/generated target/facts)

facts: tools
	cargo run -p wavelens-generator -- clang-22 analysis/data/generated

# Rewrites docs/rules.md, the settings' schema and the unit tests' expectations.
bless:
	UPDATE_EXPECT=1 cargo test --workspace --lib

vsix: tools build
	scripts/vsix.sh

release: build
	scripts/release.sh

bench: tools build
	cargo run --release --locked -p wavelens-tests --bin benchmark

soak: tools build
	WAVELENS_FULL=1 cargo test -p wavelens-tests --test suite soak -- --nocapture

fuzz:
	cp Cargo.lock fuzz && scripts/fuzz.sh

screenshot: vsix
	SCREENSHOTS=$(CURDIR)/target cargo test -p wavelens-tests --test suite vs_code
	cp target/vscode.png docs/vscode.png
