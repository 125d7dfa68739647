//! Long jobs, sequences, batches and shards: whatever happens to the process, the pixels are an unbroken render's.

mod batch;
mod cameras;
mod checkpoints;
mod datasets;
mod movies;
mod overwriting;
mod sequences;
mod shards;
mod skipping;
mod stopping;
mod stored;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{Folder, Outcome};

/// With odd sides, so that the last pair of rows is cut.
const SMALL: &str = "--size 61x43";

impl Folder {
    fn start(&self, subcommand: &str, file: &str, flags: &str) -> Running {
        let mut command = self.command();
        Running(
            command
                .args([subcommand, file])
                .args(flags.split_whitespace())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn assert_same(&self, one: &str, other: &str) {
        assert!(self.read(one) == self.read(other), "{one} differs from {other}");
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn wait_for(&self, name: &str) {
        wait_until(name, || self.path(name).exists());
    }
}

#[track_caller]
fn wait_until(what: &str, has_happened: impl Fn() -> bool) {
    let start = Instant::now();
    while !has_happened() {
        assert!(start.elapsed() < Duration::from_secs(120), "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Killed when it is dropped, so that a failing test leaves nothing behind.
struct Running(Child);

impl Running {
    fn signal(self, name: &str) -> Outcome {
        self.send(name);
        self.finish()
    }

    fn send(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }

    fn finish(mut self) -> Outcome {
        let stderr =
            BufReader::new(self.0.stderr.take().unwrap()).lines().map(|line| line.unwrap() + "\n").collect();
        Outcome { code: self.0.wait().unwrap().code(), stdout: String::new(), stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}
