#!/usr/bin/env bash
# Installs louver from its package and from the last commit, as a user would, and tries each binary far from the
# source. The dependencies that `make build` has compiled are used again.
set -euo pipefail
cd "$(dirname "$0")/.."
project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
standin=$(make --no-print-directory -s standin | tail -n 1)

fail() {
    echo "error: $*" >&2
    exit 1
}

install() {
    cargo install --quiet --locked --root "$work/$1" --target-dir "$project/target" "${@:2}"
}

try() (
    PATH=$work/$1/bin:$PATH
    mkdir "$work/$1/elsewhere" && cd "$work/$1/elsewhere"
    louver init
    louver render scene.toml --size 32x20 --spp 4 -o cpu.png
    # The stand-in runs the PTX that the binary carries.
    LD_LIBRARY_PATH=$standin louver render scene.toml --size 32x20 --spp 4 -o gpu.png --device cuda
    louver compare cpu.png gpu.png --tolerance 1 --min-share 0.98
    printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n' >model.obj
    louver render model.obj --size 32x32 2>&1 | tee said
    grep --silent studio said
    louver batch model.obj --out-dir set --views 2 --size 32x32

    strip --strip-debug -o stripped "$(command -v louver)"
    bytes=$(wc -c <stripped)
    ((bytes < 25000000)) || fail "the binary has $bytes bytes without debug information"
    echo "ok: from the $1, $bytes bytes without debug information"
)

cargo package --quiet --locked --no-verify --allow-dirty --workspace --exclude louver-benches --exclude louver-python --target-dir "$work"
mkdir "$work/source"
# A registry would serve the inner crates, from these same packages.
patches=()
for package in "$work"/package/louver-*.crate; do
    name=$(basename "${package%-*}")
    mkdir "$work/source/$name"
    tar -xzf "$package" -C "$work/source/$name" --strip-components 1
    [[ $name == louver ]] || patches+=(--config "patch.crates-io.$name.path='$work/source/$name'")
done
rm -r "$work/package"
(cd "$work/source/louver" && cargo update --quiet --workspace "${patches[@]}")
install package --path "$work/source/louver" "${patches[@]}"
rm -r "$work/source"
try package

git init --quiet --bare --initial-branch main "$work/louver.git"
git -C "$work/louver.git" fetch --quiet --update-shallow "$project" HEAD:main
install repository --git "file://$work/louver.git"
try repository
