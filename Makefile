SHELL := bash
export PATH := $(CURDIR)/.tools/editors/bin:$(PATH)
# The tests run this, in place of a debug build, so each target that runs them needs `build`.
export WAVELENS := $(CURDIR)/target/release/wavelens
# A driver on this machine must not change what is tested.
test bench soak screenshot: export WAVELENS_COMPILER := llvm
LUA := plugin editors/neovim tests/editors
C_STYLE := --style='{ColumnLimit: 100}'
SCRIPTS := editors/vscode/src tests/editors/*.mjs grammar/grammar.js eslint.config.mjs

.NOTPARALLEL:
.PHONY: build setup tools demo install test lint format drift facts bless vsix release bench soak fuzz screenshot

build: setup
	cargo build --release --locked -p wavelens

setup:
	@scripts/setup.sh

tools:
	@scripts/setup.sh test

demo: build
	"$$WAVELENS" check --gpu gfx1100 --gpu gfx906 examples
	"$$WAVELENS" stats --gpu gfx1100 --gpu gfx906 examples

install: setup
	cargo install --locked --path lsp

test: tools lint drift build
	cd grammar && tree-sitter test --overview-only
	cargo test --locked --workspace --no-fail-fast

lint: tools
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cp Cargo.lock fuzz && cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	npx prettier --check $(SCRIPTS)
	npx eslint
	npx tsc -p editors/vscode
	clang-format-22 --dry-run --Werror $(C_STYLE) tests/*.c
	stylua --check $(LUA)
	luacheck --quiet $(LUA)

format: tools
	cargo fmt --all
	cargo fmt --manifest-path fuzz/Cargo.toml
	npx prettier --write --log-level warn $(SCRIPTS)
	clang-format-22 -i $(C_STYLE) tests/*.c
	stylua $(LUA)

# The committed parser and tables must be what their generators give.
drift: tools
	cd grammar && tree-sitter generate --output ../target/parser && diff -q src/parser.c ../target/parser/parser.c
	mkdir -p target/facts && cargo run --locked -p wavelens-generator -- clang-22 target/facts && diff -r analysis/data/generated target/facts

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

screenshot: tools build
	SCREENSHOTS=$(CURDIR)/target cargo test -p wavelens-tests --test suite vs_code
	cp target/vscode.png docs/vscode.png
