#!/usr/bin/env bash
# Fails if a program that was written for the released library could stop compiling.
set -euo pipefail
cd "$(dirname "$0")/.."
RELEASE=6d246cc
CHECKER=0.51.0
tools=$PWD/target/semver
work=$tools/sources

if ! git cat-file -e $RELEASE 2>/dev/null; then
    [[ $(git rev-parse --is-shallow-repository) == true ]] || { echo "error: $RELEASE is not in the history" >&2; exit 1; }
    git fetch --quiet --unshallow || { echo "SKIPPED the check of the API: this clone lacks $RELEASE" >&2; exit 0; }
fi
if [[ ! -x $tools/$CHECKER/bin/cargo-semver-checks ]]; then
    # Its own profile optimises every dependency, which takes minutes to save seconds.
    cargo install --quiet --locked --debug --config profile.dev.debug=false --config 'profile.dev.package."*".opt-level=0' \
        --root "$tools/$CHECKER" cargo-semver-checks@$CHECKER
fi

rm -rf "$work"
mkdir -p "$work"/{released,current}
git archive $RELEASE | tar -x -C "$work/released"
echo '[workspace]' >>"$work/released/Cargo.toml"

# The checker does not follow `pub use` into other crates, so this copy has each of ours as a module.
cp -R Cargo.lock src "$work/current"
for folder in crates/* shaders-cuda; do
    name=louver_$(basename "$folder" | tr - _)
    module=$work/current/src/$name
    cp -R "$folder/src" "$module"
    mv "$module/lib.rs" "$module/mod.rs"
    find "$module" -name '*.rs' -exec sed -i "s/\bcrate::/$name::/g" {} +
    { grep -rh -A1 '^#\[macro_export\]' "$module" || true; } | sed -n 's/^macro_rules! \(\w*\).*/pub use crate::\1;/p' >"$work/macros"
    cat "$work/macros" >>"$module/mod.rs"
    echo "mod $name;" >>"$work/current/src/lib.rs"
done
find "$work/current/src" -name '*.rs' -exec sed -i -E 's/\blouver_[a-z_]+::/crate::&/g' {} +
{
    sed -e '/^louver-/d' -e '/^only-avx2/d' -e '/members = /d' -e '/^readme/d' -e '/^\[profile/,$d' Cargo.toml
    echo "[target.'cfg(all())'.dependencies]"
    cat crates/*/Cargo.toml | grep -E '^[a-z0-9_-]+\.workspace' | grep -vE '^(louver-|version|edition|rust-version|license)' | sort -u
} >"$work/current/Cargo.toml"

# The copy has no build script, and any bytes will do for the PTX.
for version in released current; do
    OUT_DIR=$PWD/shaders-cuda/ptx RUSTC_BOOTSTRAP=1 CARGO_PROFILE_DEV_OPT_LEVEL=0 \
        cargo rustdoc --quiet --lib --manifest-path "$work/$version/Cargo.toml" \
        --target-dir "$tools/target" -- -Zunstable-options --output-format json --cap-lints allow \
        --document-private-items --document-hidden-items
    mv "$tools/target/doc/louver.json" "$work/$version.json"
done
"$tools/$CHECKER/bin/cargo-semver-checks" semver-checks --release-type minor \
    --baseline-rustdoc "$work/released.json" --current-rustdoc "$work/current.json"
