//! Builds the stand-in driver, and runs programs with it in place of NVIDIA's.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::support::{Folder, Outcome, Picture, in_project};

/// The settings under which the stand-in must give the same bits again. Large pictures would take too long.
pub fn other_ways(pixels: usize) -> &'static [&'static str] {
    if pixels <= 64 * 64 { &["REVERSE=1"] } else { &[] }
}

/// Straight to stderr, which the test harness does not capture.
pub fn skip(what: &str) {
    std::io::stderr().write_all(format!("SKIPPED {what}\n").as_bytes()).unwrap();
}

/// The folder of third-party files. Without it, `test` is skipped.
pub fn data(test: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("LOUVER_DATA").map(|folder| std::fs::canonicalize(folder).unwrap());
    if folder.is_none() {
        skip(&format!("{test} on the stand-in: LOUVER_DATA is not set"));
    }
    folder
}

fn build() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("standin");
    std::fs::create_dir_all(&folder).unwrap();
    // Some test runners give each test a process.
    let lock = std::fs::File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    // Relative where it can be, since make cannot take a path with spaces.
    let out = folder.strip_prefix(in_project("")).unwrap_or(&folder);
    let mut make = Command::new("make");
    make.current_dir(in_project("")).args(["-j2", "-f", "tests/standin/Makefile"]);
    Outcome::of(make.arg(format!("OUT={}", out.display()))).ok();
    folder
}

/// `settings` are words such as `DEVICES=2`, which set `STANDIN_DEVICES`.
pub fn with_standin(mut command: Command, settings: &str) -> Command {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    command.env("LD_LIBRARY_PATH", FOLDER.get_or_init(build));
    for (name, value) in settings.split_whitespace().map(|word| word.split_once('=').unwrap()) {
        command.env(format!("STANDIN_{name}"), value);
    }
    command
}

impl Folder {
    /// `flags` are split at spaces.
    pub fn run_on_standin(&self, settings: &str, arguments: &[&str], flags: &str) -> Outcome {
        Outcome::of(with_standin(self.command(), settings).args(arguments).args(flags.split_whitespace()))
    }

    /// The linear picture of a scene. Its stats go to gpu.json.
    #[track_caller]
    pub fn render_on_standin(&self, settings: &str, scene: &str, flags: &str) -> Picture {
        let flags = format!("--device cuda -o gpu.pfm --stats gpu.json {flags}");
        let stderr =
            self.run_on_standin(settings, &["render", scene], &flags).exits(0, &["not a GPU"]).stderr;
        assert!(!stderr.contains("stand-in:"), "{stderr}");
        Picture::from_pfm(&self.read("gpu.pfm"))
    }
}
