#!/usr/bin/env bash
# Compiles each kernel of shaders-cuda to shaders-cuda/ptx, assembles it, and prints its use of registers and memory.
# With --check it changes nothing, lints the GPU's code, and fails if the committed PTX or the table in docs/gpu.md
# is stale.
set -euo pipefail
cd "$(dirname "$0")/.."

# conda-forge's Rust comes with the source of `core`. The assembler is NVIDIA's, from PyPI.
RUST=1.95.0
PTXAS=nvidia-cuda-nvcc==13.0.88
# Four blocks of 128 threads to a multiprocessor leave a thread 128 registers.
BOUNDS='.maxntid 128, 1, 1\n.minnctapersm 4'
# LLVM takes PTX to have any number of registers. These keep values short-lived, so that the assembler spills few.
CODEGEN=(
    # All is inlined, but only after it has been simplified. Else an unset `Option` lives around the outer loops.
    -Zinline-mir=no -Cllvm-args=-inline-threshold=100000
    # Nothing is computed earlier than it is needed.
    -Cllvm-args={-opt-disable=licm,-disable-machine-licm,-disable-machine-cse} -Cpasses=sink
    -Cllvm-args={-phi-elim-split-all-critical-edges,-no-phi-elim-live-out-early-exit}
    # Plain branches, which are all that the stand-in follows.
    -Cjump-tables=no
    # For the `implicit-def` comments.
    -Zverbose-asm=yes
)
tools=$PWD/target/cuda-tools
rust=$tools/rust-$RUST

fail() {
    echo "error: $*" >&2
    exit 1
}

if [[ ! -e $rust/installed ]]; then
    command -v micromamba >/dev/null || fail "micromamba is needed, to install Rust for PTX"
    micromamba create -q -y -p "$rust" -c conda-forge rust=$RUST rust-src=$RUST
    touch "$rust/installed"
fi
if [[ ! -e $tools/$PTXAS/installed ]]; then
    python3 -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$tools/$PTXAS" $PTXAS
    touch "$tools/$PTXAS/installed"
fi

for_gpu() {
    env -u RUSTUP_TOOLCHAIN -u RUSTC -u CARGO PATH="$rust/bin:$PATH" RUSTC_BOOTSTRAP=1 \
        RUSTFLAGS="-Zunstable-options -Ctarget-cpu=sm_75 -Cpanic=immediate-abort" \
        cargo "$1" --quiet --locked --package louver-shaders-cuda --profile ptx --target nvptx64-nvidia-cuda \
        --target-dir "$tools/target" -Zbuild-std=core "${@:2}"
}

for kernel in path whitted whitted_aovs; do
    fresh=$tools/$kernel.ptx committed=shaders-cuda/ptx/$kernel.ptx
    # Cargo does not know of this output. A new name for it makes it compile.
    raw=$(mktemp)
    for_gpu rustc -- --cfg "kernel=\"$kernel\"" --emit "asm=$raw" "${CODEGEN[@]}"
    # The library's own functions are there too, but nothing calls them. A register that only some branches set gets a
    # zero where LLVM leaves it open, or the assembler would keep it alive from the start of the kernel.
    sed -E -e '/^\.visible \.func/,/^}/d' \
        -e 's|.*// implicit-def: (%p[0-9]+)|\tmov.pred \1, 0;|' -e 's|.*// implicit-def: (%rs[0-9]+)|\tmov.b16 \1, 0;|' \
        -e 's|.*// implicit-def: (%r[0-9]+)|\tmov.b32 \1, 0;|' -e 's|.*// implicit-def: (%rd[0-9]+)|\tmov.b64 \1, 0;|' \
        -e 's|[[:space:]]*//.*||' -e '/^[[:space:]]*$/d' -e "s|^\)\$|)\n$BOUNDS|" "$raw" >"$fresh"
    rm "$raw"
    ! grep -q '\.func\|call' "$fresh" || fail "a function was not inlined; see $fresh"
    if [[ ${1:-} == --check ]]; then
        cmp -s "$fresh" "$committed" || fail "$committed is stale; run make ptx"
    else
        cmp -s "$fresh" "$committed" || cp "$fresh" "$committed"
    fi

    for target in sm_75 sm_90 sm_120; do
        report=$("$tools/$PTXAS/nvidia/cu13/bin/ptxas" -v -arch=$target -o "$tools/$kernel.$target.cubin" "$fresh" 2>&1) ||
            fail "$report"
        figure() { grep -Eo "[0-9]+ $1" <<<"$report" | awk '{ sum += $1 } END { print sum + 0 }'; }
        spills=$(figure "bytes spill stores")
        row="| \`$kernel\` | $target | $(figure registers) | $(figure "bytes smem") | $(figure "bytes stack frame") | $spills |"
        echo "$row"
        [[ $kernel/$target != whitted/sm_90 || $spills == 0 ]] || fail "$kernel spills registers on $target"
        [[ ${1:-} != --check ]] || grep -qF "$row" docs/gpu.md || fail "docs/gpu.md lacks the row above"
    done
done
[[ ${1:-} != --check ]] || for_gpu clippy -- --cfg 'kernel="path"' -D warnings
