#!/usr/bin/env bash
# Compiles each shaders-cuda/*.cu to shaders-cuda/ptx, assembles it, and prints its use of registers and stack.
# With --check it changes nothing, and fails if the committed PTX or the table in docs/gpu.md is stale.
set -euo pipefail
cd "$(dirname "$0")/.."

# The oldest compiler that we can use, since drivers refuse PTX newer than themselves; and a recent assembler.
NVRTC=nvidia-cuda-nvrtc-cu12==12.0.140
PTXAS=nvidia-cuda-nvcc==13.0.88
tools=$PWD/target/cuda-tools

fail() {
    echo "error: $*" >&2
    exit 1
}

install() {
    [[ -e $tools/$1/installed ]] && return
    python3 -m pip install --quiet --disable-pip-version-check --no-deps --upgrade --target "$tools/$1" "$1"
    touch "$tools/$1/installed"
}

install $NVRTC
install $PTXAS
nvrtc=$tools/$NVRTC/nvidia/cuda_nvrtc
if [[ scripts/nvrtc.cpp -nt $tools/nvrtc ]]; then
    "${CXX:-c++}" -std=c++17 -I"$nvrtc/include" -o "$tools/nvrtc" scripts/nvrtc.cpp "$nvrtc/lib/libnvrtc.so.12"
fi

for source in shaders-cuda/*.cu; do
    kernel=$(basename "$source" .cu)
    fresh=$tools/$kernel.ptx committed=shaders-cuda/ptx/$kernel.ptx
    # Contraction would open gaps between triangles, and round differently from the CPU.
    LD_LIBRARY_PATH=$nvrtc/lib "$tools/nvrtc" "$kernel.cu" -Ishaders-cuda --std=c++17 \
        --gpu-architecture=compute_75 --fmad=false >"$fresh"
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
        row="| \`$kernel\` | $target | $(figure registers) | $(figure "bytes stack frame") | $spills |"
        echo "$row"
        [[ $kernel/$target != whitted/sm_90 || $spills == 0 ]] || fail "$kernel spills registers on $target"
        [[ ${1:-} != --check ]] || grep -qF "$row" docs/gpu.md || fail "docs/gpu.md lacks the row above"
    done
done
