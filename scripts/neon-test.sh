#!/usr/bin/env bash
# Runs the tests of the crates that have SIMD code for 64-bit Arm, under qemu. It installs the emulator and the linker
# from Debian, as root, if they are missing.
set -euo pipefail
cd "$(dirname "$0")/.."
TARGET=aarch64-unknown-linux-gnu

if ! type qemu-aarch64 aarch64-linux-gnu-gcc >/dev/null 2>&1; then
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
fi
[[ -d $(rustc --print target-libdir --target $TARGET) ]] || rustup target add $TARGET

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
# The tests of the lobes would take minutes. A picture compares those with scalar code.
cargo test --locked --profile quick --config 'profile.quick.package."*".opt-level=0' --target $TARGET --lib \
    --package louver-kernel --package louver-post --package louver-trace -- --skip lobes::
