//! `--watch`: renders again whenever a file of the scene changes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use louver::{ErrorKind, Resolver, Result};

use crate::cli::{signals, terminal};

/// Polling also sees changes on network file systems, and files that an editor replaces.
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);

/// Until a signal comes. A change cancels the render in progress.
pub fn repeat(resolver: &Resolver, mut render: impl FnMut() -> Result<()>) -> Result<()> {
    let cancel = signals::cancel_flag();
    loop {
        let is_over = AtomicBool::new(false);
        let outcome = thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    thread::sleep(BETWEEN_LOOKS);
                    cancel.fetch_or(resolver.has_any_changed(), Ordering::Relaxed);
                }
            });
            let outcome = render();
            is_over.store(true, Ordering::Relaxed);
            outcome
        });
        match outcome {
            Err(error) if error.kind() == ErrorKind::Input => terminal::error(error),
            outcome => outcome?,
        }
        if signals::exit_code().is_some() {
            return Ok(());
        }
        terminal::note("waiting for the scene to change");
        while !resolver.has_any_changed() {
            thread::sleep(BETWEEN_LOOKS);
        }
        // An editor may write in several steps.
        thread::sleep(BETWEEN_LOOKS);
        resolver.forget();
        cancel.store(false, Ordering::Relaxed);
    }
}
