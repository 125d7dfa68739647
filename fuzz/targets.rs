//! Every fuzz target, in one program so that they link once. `LOUVER_FUZZ` names the one to run.

#![no_main]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use louver::internals;

/// Takes the file that holds the input. Any error is a right answer; a panic is not.
type Target = fn(&Path) -> louver::Result<()>;

/// A target's name is the extension of its files, which are its seeds too.
const TARGETS: &[(&str, Target)] = &[
    ("toml", internals::render),
    ("obj", internals::render),
    ("mtl", |input| internals::render(&input.with_file_name("uses-input.obj"))),
    ("ply", internals::render),
    ("stl", internals::render),
    ("nff", internals::render),
    ("gltf", internals::render),
    ("glb", internals::render),
    ("pbrt", internals::render),
    // The content tells the format of a texture, so this stands for them all.
    ("pfm", internals::read_texture),
    ("ckpt", |input| internals::merge(with_checksum(input))),
    ("json", internals::read_cameras),
];

/// Makes a checkpoint's checksum right, or no input would get past it.
fn with_checksum(input: &Path) -> &Path {
    let mut bytes = fs::read(input).unwrap();
    if let Some((content, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = xxhash_rust::xxh3::xxh3_64(content).to_le_bytes();
    }
    fs::write(input, bytes).unwrap();
    input
}

/// The target, and its file in the current folder, which run.sh fills with files to refer to.
static CHOSEN: LazyLock<(Target, PathBuf)> = LazyLock::new(|| {
    let names = || TARGETS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(" ");
    let Ok(name) = std::env::var("LOUVER_FUZZ") else {
        println!("{}", names());
        std::process::exit(0);
    };
    let found = TARGETS.iter().find(|&&(own, _)| own == name);
    let &(_, target) = found.unwrap_or_else(|| panic!("there is no target {name}, only {}", names()));
    // On one thread, the coverage of an input is the same each time.
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    (target, format!("input.{name}").into())
});

libfuzzer_sys::fuzz_target!(init: LazyLock::force(&CHOSEN), |bytes: &[u8]| {
    let (target, input) = &*CHOSEN;
    fs::write(input, bytes).unwrap();
    let _ = target(input);
});
