//! What the operating system says that the process has used.

use std::time::Duration;

/// Since the process started, summed over its threads.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// User and system time.
    pub cpu: Duration,
    pub peak_rss_bytes: u64,
    pub context_switches: u64,
    pub page_faults: u64,
}

impl Usage {
    #[cfg(unix)]
    #[allow(unsafe_code, reason = "FFI")]
    pub fn now() -> Option<Self> {
        let mut usage = std::mem::MaybeUninit::<libc::rusage>::zeroed();
        // SAFETY: the pointer is valid for one `rusage`, and all zeros is a valid value of it.
        let usage = unsafe {
            (libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr()) == 0).then(|| usage.assume_init())
        }?;
        let time = |t: libc::timeval| Duration::new(t.tv_sec as u64, t.tv_usec as u32 * 1000);
        let rss_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
        Some(Self {
            cpu: time(usage.ru_utime) + time(usage.ru_stime),
            peak_rss_bytes: usage.ru_maxrss as u64 * rss_unit,
            context_switches: (usage.ru_nvcsw + usage.ru_nivcsw) as u64,
            page_faults: (usage.ru_minflt + usage.ru_majflt) as u64,
        })
    }

    #[cfg(not(unix))]
    pub fn now() -> Option<Self> {
        None
    }
}
