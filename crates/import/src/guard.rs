//! Keeps a panic in another project's parser from ending the program.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use louver_scene::error::{Error, Result, printable};

/// While any is at work, a panic is not printed: its message goes into the error.
static READERS: AtomicUsize = AtomicUsize::new(0);

pub fn guarded<T>(file: &Path, read: impl FnOnce() -> Result<T>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if READERS.load(Relaxed) == 0 {
                usual(info)
            }
        }));
    });
    READERS.fetch_add(1, Relaxed);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    READERS.fetch_sub(1, Relaxed);
    outcome.unwrap_or_else(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        let message = printable(message.unwrap_or("no reason given"));
        Err(Error::input(
            file,
            format_args!("it is damaged in a way that its reader did not expect: {message}"),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_error_that_names_the_file() {
        let error = guarded::<()>(Path::new("a.usd"), || panic!("index {}", 7)).unwrap_err().to_string();
        assert!(error.contains("a.usd") && error.contains("index 7"), "{error}");
    }
}
