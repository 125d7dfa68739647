//! Runs the worker in a process of its own, so that a model that hangs, crashes or fills the memory costs only itself.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use louver::{Error, ErrorKind, Result};
use serde_json::{Value, json};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::order::Order;
use super::worker::Answer;
use crate::cli::signals;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// Of the memory that is free at the start.
const DEFAULT_MEMORY_SHARE: f64 = 0.9;

/// What one model may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub time: Duration,
    pub bytes: u64,
}

impl Allowance {
    pub fn default_bytes() -> u64 {
        let mut system = System::new();
        system.refresh_memory();
        let group = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
        let free = Some(system.available_memory().min(group)).filter(|&free| free > 0);
        free.map_or(u64::MAX, |free| (free as f64 * DEFAULT_MEMORY_SHARE) as u64)
    }
}

pub enum Outcome {
    Done(Value),
    /// `reason` is a word for the manifest.
    Failed {
        reason: &'static str,
        cause: String,
    },
    /// By a signal.
    Stopped,
}

pub struct Worker {
    process: Child,
    answers: Receiver<Answer>,
    system: System,
    /// What it said when it started.
    pub note: Option<String>,
}

impl Worker {
    /// With this process's own flags. Nothing if a signal comes first.
    pub fn start() -> Result<Option<Self>> {
        let failure = |cause: &dyn std::fmt::Display| {
            Error::new(ErrorKind::Device, format_args!("cannot start a worker: {cause}"))
        };
        let crate::cli::Invocation { launcher, arguments } = crate::cli::INVOCATION.wait();
        let program = launcher.first().map_or_else(std::env::current_exe, |program| Ok(program.into()));
        let mut command = Command::new(program.map_err(|cause| failure(&cause))?);
        command.args(launcher.iter().skip(1)).args(["batch", "--worker"]).args(&arguments[2..]);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().map_err(|cause| failure(&cause))?;
        let (lines, (sender, answers)) =
            (BufReader::new(process.stdout.take().expect("it is piped")).lines(), mpsc::channel());
        std::thread::spawn(move || {
            // A driver or a denoiser may print too.
            let mut answers =
                lines.map_while(std::io::Result::ok).filter_map(|line| serde_json::from_str(&line).ok());
            answers.try_for_each(|answer| sender.send(answer))
        });
        let mut worker = Self { process, answers, system: System::new(), note: None };
        while signals::exit_code().is_none() {
            match worker.answers.recv_timeout(BETWEEN_LOOKS) {
                Ok(Answer::Ready(note)) => {
                    worker.note = note;
                    return Ok(Some(worker));
                }
                Ok(Answer::Failed { exit_code, cause }) => {
                    return Err(Error::verbatim(crate::cli::kind_of(exit_code), cause));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return worker.ending().map_or(Ok(None), |(_, cause)| Err(failure(&cause)));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// It comes back if it can take another model. Meanwhile it loads the `next`; there is no outcome if it has crashed
    /// or filled the memory since it began that.
    pub fn render(
        self,
        order: &Order,
        next: Option<&Order>,
        allowance: Allowance,
        on_share: impl Fn(f64),
    ) -> (Option<Outcome>, Option<Self>) {
        let mut has_two = false;
        match self.follow(order, next, allowance, on_share, &mut has_two) {
            (Outcome::Failed { reason: "crash" | "memory" | "device", .. }, None) if has_two => (None, None),
            (outcome, worker) => (Some(outcome), worker),
        }
    }

    fn follow(
        mut self,
        order: &Order,
        next: Option<&Order>,
        allowance: Allowance,
        on_share: impl Fn(f64),
        has_two: &mut bool,
    ) -> (Outcome, Option<Self>) {
        // If it is gone, that shows below.
        let _ = self
            .process
            .stdin
            .as_mut()
            .map(|input| input.write_all(format!("{}\n", json!((order, next))).as_bytes()));
        let (start, file) = (Instant::now(), order.file.display());
        let failed = |reason, cause: String| {
            (
                Outcome::Failed { reason, cause: Error::usage(format_args!("{file}: {cause}")).to_string() },
                None,
            )
        };
        let mut next_look = start + BETWEEN_LOOKS;
        while signals::exit_code().is_none() {
            match self.answers.recv_timeout(next_look.saturating_duration_since(Instant::now())) {
                Ok(Answer::Done(entry)) => return (Outcome::Done(entry), Some(self)),
                Ok(Answer::Failed { exit_code, cause }) => {
                    let kind = crate::cli::kind_of(exit_code);
                    let reason = match kind {
                        ErrorKind::Usage => "usage",
                        ErrorKind::Input => "input",
                        ErrorKind::Output => "output",
                        _ => "device",
                    };
                    // A GPU that has failed stays so for the life of its process.
                    return (Outcome::Failed { reason, cause }, (kind != ErrorKind::Device).then_some(self));
                }
                Ok(Answer::Progress(share)) => on_share(share),
                Ok(Answer::LoadsNext) => *has_two = true,
                Err(RecvTimeoutError::Disconnected) => {
                    return self
                        .ending()
                        .map_or((Outcome::Stopped, None), |(reason, cause)| failed(reason, cause));
                }
                Ok(Answer::Ready(_)) | Err(RecvTimeoutError::Timeout) => {}
            }
            if start.elapsed() > allowance.time {
                return failed(
                    "timeout",
                    format!("it took more than --timeout, {} s", allowance.time.as_secs_f64()),
                );
            }
            if Instant::now() >= next_look {
                next_look = Instant::now() + BETWEEN_LOOKS;
                if self.resident_bytes() > allowance.bytes {
                    return failed(
                        "memory",
                        format!("it took more than --max-memory, {} MiB", allowance.bytes >> 20),
                    );
                }
            }
        }
        (Outcome::Stopped, None)
    }

    fn resident_bytes(&mut self) -> u64 {
        let (id, wanted) =
            (Pid::from_u32(self.process.id()), ProcessRefreshKind::nothing().without_tasks().with_memory());
        self.system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), true, wanted);
        self.system.process(id).map_or(0, |process| process.memory())
    }

    /// The reason for the manifest and the cause, unless it ended by a signal to the whole batch.
    fn ending(&mut self) -> Option<(&'static str, String)> {
        let status = self.process.wait();
        // Such a signal may reach the worker first.
        std::thread::sleep(4 * BETWEEN_LOOKS);
        signals::exit_code()
            .is_none()
            .then(|| status.map_or_else(|cause| ("crash", cause.to_string()), explain))
    }
}

fn explain(status: ExitStatus) -> (&'static str, String) {
    const PANIC: i32 = 101;
    #[cfg(unix)]
    if std::os::unix::process::ExitStatusExt::signal(&status) == Some(libc::SIGKILL) {
        return ("crash", "the worker was killed by SIGKILL, as the system does when memory runs out".into());
    }
    match status.code() {
        Some(PANIC) => {
            ("crash", "the worker panicked, which is a bug in louver; its message is on stderr".into())
        }
        Some(code) if code == i32::from(crate::cli::exit_code(ErrorKind::Device)) => {
            ("device", "the worker ran out of memory".into())
        }
        _ => ("crash", format!("the worker ended with {status}")),
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_not_called_a_lack_of_memory() {
        let ending = |script| explain(Command::new("sh").args(["-c", script]).status().unwrap());
        let (reason, cause) = ending("exit 101");
        assert!(reason == "crash" && cause.contains("panicked") && !cause.contains("memory"), "{cause}");
        assert_eq!(ending("exit 4"), ("device", "the worker ran out of memory".into()));
    }
}
