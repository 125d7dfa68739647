//! Shows how far a job has come.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use super::terminal;

const BETWEEN_LINES: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, ValueEnum)]
pub enum Style {
    /// A bar on a terminal, plain lines elsewhere
    Auto,
    /// A bar with the time left
    Bar,
    /// A whole line now and then, for logs
    Plain,
    /// Nothing
    None,
}

pub struct Progress {
    verb: &'static str,
    bar: ProgressBar,
    /// When the next plain line is due, if lines are wanted.
    next_line: Option<Mutex<Instant>>,
}

impl Progress {
    pub fn new(style: Style, verb: &'static str, length: u64) -> Self {
        let on_terminal = std::io::stderr().is_terminal();
        let bar = ProgressBar::hidden();
        bar.set_length(length);
        bar.set_prefix(verb);
        if on_terminal && matches!(style, Style::Auto | Style::Bar) {
            let template = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%  {eta} left");
            bar.set_style(template.expect("the template is valid"));
            bar.set_draw_target(indicatif::ProgressDrawTarget::stderr());
            return Self { verb, bar, next_line: None };
        }
        Self {
            verb,
            bar,
            next_line: (!matches!(style, Style::None)).then(|| Mutex::new(Instant::now() + BETWEEN_LINES)),
        }
    }

    pub fn advance(&self, amount: u64) {
        self.bar.inc(amount);
        if let Some(Ok(mut due)) = self.next_line.as_ref().map(Mutex::try_lock)
            && Instant::now() >= *due
        {
            // Lines thin out as a job goes on, so that a day's log stays short.
            *due = Instant::now() + BETWEEN_LINES.max(self.bar.elapsed() / 10);
            let percent = (100 * self.bar.position() / self.bar.length().unwrap_or(1)).min(100);
            terminal::say(format_args!("{}: {percent}%, {} left", self.verb, HumanDuration(self.bar.eta())));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
