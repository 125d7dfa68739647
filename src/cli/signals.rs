//! SIGINT, SIGTERM and SIGHUP end the process at once, with 128 plus their number, unless there is work to save first.
//!
//! A second signal does no more than the first, since schedulers and `timeout` often send two.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::{consts, flag};

struct Signals {
    /// 0 until one comes.
    exit_code: Arc<AtomicUsize>,
    cancel: Arc<AtomicBool>,
    may_exit: Arc<AtomicBool>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| Signals {
    exit_code: Arc::default(),
    cancel: Arc::default(),
    may_exit: Arc::new(true.into()),
});

/// Where a handler cannot be set, its signal ends the process as it would any other.
pub fn install() {
    #[cfg(unix)]
    let hang_up = Some(consts::SIGHUP).filter(|&signal| !is_ignored(signal));
    #[cfg(not(unix))]
    let hang_up = None;
    for signal in [consts::SIGINT, consts::SIGTERM].into_iter().chain(hang_up) {
        let _ = flag::register_usize(signal, SIGNALS.exit_code.clone(), 128 + signal as usize);
        let _ = flag::register(signal, SIGNALS.cancel.clone());
        let _ = flag::register_conditional_shutdown(signal, 128 + signal, SIGNALS.may_exit.clone());
    }
    // A write past `ulimit -f` then fails like one to a full disk.
    #[cfg(unix)]
    let _ = flag::register(consts::SIGXFSZ, Arc::new(AtomicBool::new(false)));
}

/// As SIGHUP is under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "FFI")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// If a signal has come.
pub fn exit_code() -> Option<u8> {
    Some(SIGNALS.exit_code.load(SeqCst) as u8).filter(|&code| code != 0)
}

/// A signal sets it.
pub fn cancel_flag() -> Arc<AtomicBool> {
    SIGNALS.cancel.clone()
}

/// Undoes [`defer`] or [`allow`] when it is dropped.
#[must_use]
pub struct Restore(bool);

impl Drop for Restore {
    fn drop(&mut self) {
        SIGNALS.may_exit.store(self.0, SeqCst);
    }
}

/// From now on a signal only cancels renders. The caller must then look at [`exit_code`].
pub fn defer() -> Restore {
    Restore(SIGNALS.may_exit.swap(false, SeqCst))
}

/// For slow work that cannot be cancelled, in a part that defers signals.
pub fn allow() -> Restore {
    let restore = Restore(SIGNALS.may_exit.swap(true, SeqCst));
    exit_code().map_or(restore, |code| std::process::exit(code.into()))
}
