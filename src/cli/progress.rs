//! Shows how far a job has come.

use std::io::IsTerminal;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use clap::ValueEnum;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde_json::json;

use super::terminal::{self, Voice};

const BETWEEN_LINES: Duration = Duration::from_secs(1);
const BAR_STEPS: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Style {
    /// A bar on a terminal; elsewhere plain lines, unless the job is short
    Auto,
    /// A bar with the time left
    Bar,
    /// Lines such as `Progress: 42%`, for logs and farm managers
    Plain,
    /// A JSON object on each line, for every other message too
    Json,
    /// Nothing
    None,
}

impl Style {
    /// Sets the form of all later messages.
    pub fn adopt(self) {
        terminal::speak_in(if self == Self::Json { Voice::Json } else { Voice::Text });
    }
}

pub struct Progress {
    verb: &'static str,
    length: u64,
    done: AtomicU64,
    start: Instant,
    /// Absent if nothing is shown.
    shown: Option<Mutex<Shown>>,
}

struct Shown {
    share: f64,
    /// The first report. What came before it, as in a resumed render, says nothing of the speed.
    first: Option<(Instant, f64)>,
    bar: Option<ProgressBar>,
    next_line: Instant,
    has_spoken: bool,
}

impl Progress {
    /// `length` is in the caller's units.
    pub fn new(style: Style, verb: &'static str, length: u64) -> Self {
        let (start, is_asked_for) = (Instant::now(), matches!(style, Style::Plain | Style::Json));
        let bar = (std::io::stderr().is_terminal() && matches!(style, Style::Auto | Style::Bar)).then(|| {
            let template = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {msg}");
            let bar = ProgressBar::with_draw_target(Some(BAR_STEPS), ProgressDrawTarget::stderr());
            bar.with_style(template.expect("the template is valid")).with_prefix(verb)
        });
        bar.iter().for_each(|bar| terminal::speak_in(Voice::Above(bar.clone())));
        let next_line = start + BETWEEN_LINES * if is_asked_for { 0 } else { 2 };
        let shown = Shown { share: 0.0, first: None, bar, next_line, has_spoken: is_asked_for };
        Self { verb, length, done: 0.into(), start, shown: (style != Style::None).then(|| shown.into()) }
    }

    pub fn advance(&self, amount: u64) {
        self.reach((self.done.fetch_add(amount, Ordering::Relaxed) + amount) as f64);
    }

    pub fn reach(&self, position: f64) {
        let Some(Ok(mut shown)) = self.shown.as_ref().map(Mutex::try_lock) else { return };
        let now = Instant::now();
        let share = (position / self.length as f64).clamp(shown.share, 1.0);
        let (then, before) = *shown.first.get_or_insert((now, share));
        let left =
            Duration::try_from_secs_f64((now - then).as_secs_f64() * (1.0 - share) / (share - before)).ok();
        shown.share = share;
        if now < shown.next_line {
            return shown.bar.iter().for_each(|bar| bar.set_position((share * BAR_STEPS as f64) as u64));
        }
        if let Some(bar) = &shown.bar {
            bar.set_message(left.map_or(String::new(), |left| format!("{:#} left", HumanDuration(left))));
            shown.next_line = now + BETWEEN_LINES;
        } else if share < 1.0 {
            // Lines thin out as a job goes on, so that a day's log stays short.
            (shown.next_line, shown.has_spoken) = (now + BETWEEN_LINES.max((now - self.start) / 20), true);
            self.say(share, left);
        }
    }

    /// The job is done, and was not stopped.
    pub fn finish(self) {
        let shown = self.shown.as_ref().map(|shown| shown.lock().unwrap_or_else(PoisonError::into_inner));
        if shown.is_some_and(|shown| shown.has_spoken) {
            self.say(1.0, Some(Duration::ZERO));
        }
    }

    fn say(&self, share: f64, left: Option<Duration>) {
        let (percent, verb) = ((100.0 * share) as u32, self.verb);
        let wait = left.filter(|_| share < 1.0).map(|left| format!(", {} left", HumanDuration(left)));
        let keys = json!({
            "stage": verb,
            "progress": share,
            "percent": percent,
            "elapsed_s": self.start.elapsed().as_secs_f64(),
            "remaining_s": left.map(|left| left.as_secs_f64()),
        });
        terminal::event(
            "progress",
            format_args!("Progress: {percent}% ({verb}{})", wait.unwrap_or_default()),
            keys,
        );
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Ok(Shown { bar: Some(bar), .. })) = self.shown.as_mut().map(Mutex::get_mut) {
            bar.finish_and_clear();
            terminal::speak_in(Voice::Text);
        }
    }
}
