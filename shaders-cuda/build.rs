//! Deflates the PTX, which would otherwise be a twelfth of the binary.

use std::fs::File;
use std::io;
use std::path::Path;

use flate2::Compression;
use flate2::write::DeflateEncoder;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=ptx");
    let out = std::env::var_os("OUT_DIR").expect("Cargo sets it");
    for entry in std::fs::read_dir("ptx")? {
        let entry = entry?;
        let file = File::create(Path::new(&out).join(entry.file_name()))?;
        let mut encoder = DeflateEncoder::new(file, Compression::default());
        io::copy(&mut File::open(entry.path())?, &mut encoder)?;
        encoder.finish()?;
    }
    Ok(())
}
