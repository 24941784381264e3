#!/usr/bin/env bash
# Packs both programs, shell completions, the manual and the Neovim plugin, and prints the archive's path.
set -euo pipefail
cd "$(dirname "$0")/.."
name=wavelens-$(target/release/wavelens --version | cut -d' ' -f2)-$(rustc -vV | sed -n 's/^host: //p')
folder=target/dist/$name
rm -rf "$folder"
mkdir -p "$folder"/{bin,completions,editors,grammar}
cp target/release/wavelens{,-worker} "$folder/bin"
for shell in bash zsh fish; do
  target/release/wavelens completions $shell >"$folder/completions/wavelens.$shell"
done
cp -R README.md CHANGELOG.md LICENSE docs examples plugin "$folder"
cp -RL editors/neovim "$folder/editors"
cp -R grammar/src "$folder/grammar"
tar -C target/dist -czf "$folder.tar.gz" "$name"
echo "$folder.tar.gz"
