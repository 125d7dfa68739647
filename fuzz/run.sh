#!/usr/bin/env bash
# Fuzzes the named targets, or all, one after another. docs/fuzzing.md describes it.
set -euo pipefail
cd "$(dirname "$0")/.."
project=$PWD
work=$project/target/fuzz
host=$(rustc --print host-tuple)
fuzzer=$work/$host/fuzz/examples/fuzz

build() {
    local flags="--cfg fuzzing -Cpasses=sancov-module" option
    for option in level=4 inline-8bit-counters pc-table trace-compares; do
        flags+=" -Cllvm-args=-sanitizer-coverage-$option"
    done
    # Naming the target keeps the flags from build scripts.
    RUSTFLAGS=$flags cargo build --examples --profile fuzz --manifest-path fuzz/Cargo.toml \
        --target "$host" --target-dir "$work"
}

gather_seeds() {
    rm -rf "$work/gathering"
    env -u LOUVER_DATA LOUVER_SEEDS="$work/gathering" \
        cargo test --release --locked --test louver -- \
        bad_input:: exporters:: formats:: gltf:: imports:: pbrt:: scattering:: scene_format:: textures:: jobs::cameras
    mkdir -p "$work"/gathering/{ckpt,json}
    cp tests/stored/*/*.{ckpt,part} "$work/gathering/ckpt"
    cp tests/stored/*/*.json "$work/gathering/json"
    cp scenes/*.toml "$work/gathering/toml"
    for extension in exr jpg pfm png ppm; do
        target/release/louver render scenes/classic.toml --size 9x7 -o "$work/gathering/pfm/a.$extension"
    done
    cp "$work"/gathering/{dds,gif,hdr,png,tif}/* "$work/gathering/pfm"
    cp -R fuzz/seeds/. "$work/gathering"
    mv "$work/gathering" "$work/seeds"
}

# The words that the parser's source has in quotes, and numbers at the edges of their types.
dictionary() {
    local source=crates/import/src/${1/glb/gltf}
    case $1 in
    json | txt | bin) source=crates/import/src/cameras ;;
    usda) source=crates/import/src/usd ;;
    model) source=crates/import/src/three_mf ;;
    xyz | pcd | las) source=crates/import/src/clouds ;;
    nvdb) source=crates/import/src/vdb ;;
    esac
    source=${source/import\/src\/ckpt/scene/src/film}
    [[ -e $source ]] || source=$source.rs
    [[ -e $source ]] || source=crates/scene/src/picture
    grep -rohE '"[A-Za-z_-][A-Za-z0-9_.-]*"' "$source" | sort -u
    printf '"%s"\n' -1 0.0 1e-30 1e-320 1e12 -1e12 1e38 1e308 nan inf 255 65535 65536 16777216 2147483647 4294967295
}

fuzz() {
    mkdir -p "$work"/{corpus,seeds,faults}/"$1"
    # One node of a grid is larger than any other input needs to be.
    local longest=8192
    [[ $1 != *vdb ]] || longest=320000
    dictionary "$1" >"$work/$1.dict"
    (
        cd "$scratch"
        # That of a worker thread, on which scenes are loaded.
        ulimit -s 2048
        LOUVER_FUZZ=$1 "$fuzzer" -dict="$work/$1.dict" -artifact_prefix="$work/faults/$1/" -max_len=$longest -len_control=20 \
            -max_total_time="${FUZZ_SECONDS:-300}" -timeout=10 -rss_limit_mb=2048 -print_final_stats=1 \
            "$work"/{corpus,seeds}/"$1" >"$work/$1.log" 2>&1
    ) || {
        tail -n 40 "$work/$1.log"
        return 1
    }
    echo "$1: $(grep DONE "$work/$1.log")"
}

build
[[ -d $work/seeds ]] || gather_seeds

# Each input is written to a file, which is many times quicker in memory.
scratch=$(mktemp -d /dev/shm/louver-XXXXXX 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$work/seeds/named/." scenes/meshes scenes/textures "$scratch"
cp scenes/textures/checker.png "$scratch/t.png"

status=0
for target in ${*:-$("$fuzzer")}; do
    fuzz "$target" || status=1
done
exit $status
