//! Messages to stderr and results to stdout.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use indicatif::ProgressBar;
use louver::measure::SCHEMA;
use louver::text::printable;
use louver::{Error, Result};
use serde_json::{Value, json};

#[derive(Clone)]
pub enum Voice {
    Text,
    /// Text, above this bar.
    Above(ProgressBar),
    /// An object on each line.
    Json,
    Silent,
}

static VOICE: Mutex<Voice> = Mutex::new(Voice::Text);
/// For a thread that may hold the lock above.
static IS_JSON: AtomicBool = AtomicBool::new(false);

pub fn speak_in(voice: Voice) {
    IS_JSON.store(matches!(voice, Voice::Json), Ordering::Relaxed);
    *VOICE.lock().unwrap_or_else(PoisonError::into_inner) = voice;
}

/// Says `text`, or else the event of this `name` with these `keys`.
pub fn event(name: &str, text: impl Display, keys: Value) {
    // A closed stderr must not stop a render.
    let write = |line: &dyn Display| _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    match VOICE.lock().unwrap_or_else(PoisonError::into_inner).clone() {
        Voice::Text => write(&text),
        Voice::Above(bar) => bar.suspend(|| write(&text)),
        Voice::Json => {
            let mut event = json!({ "schema": SCHEMA, "event": name });
            keys.as_object().into_iter().flatten().for_each(|(key, value)| event[key] = value.clone());
            write(&event);
        }
        Voice::Silent => {}
    }
}

pub fn summary(message: impl Display) {
    event("summary", &message, json!({ "message": message.to_string() }));
}

fn labelled(label: &str, message: impl Display) {
    event(label, format_args!("{label}: {message}"), json!({ "message": message.to_string() }));
}

pub fn note(message: impl Display) {
    labelled("note", message);
}

pub fn warn<T: Display>(warnings: impl IntoIterator<Item = T>) {
    warnings.into_iter().for_each(|warning| labelled("warning", warning));
}

pub fn error(message: impl Display) {
    labelled("error", message);
}

/// `message` must need no escaping in JSON.
pub fn error_without_allocating(message: std::fmt::Arguments) {
    let _ = match IS_JSON.load(Ordering::Relaxed) {
        true => writeln!(io::stderr(), r#"{{"schema":{SCHEMA},"event":"error","message":"{message}"}}"#),
        false => writeln!(io::stderr(), "error: {message}"),
    };
}

/// For the outputs that `--skip-existing` cannot judge.
pub fn warn_of_unrecorded(paths: &[PathBuf]) {
    let Some(first) = paths.first() else { return };
    let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
    warn([format_args!(
        "left alone, with no record of what made it: {}{more}; delete it or drop --skip-existing to render it again",
        printable(&first.to_string_lossy())
    )]);
}

pub fn wrote(path: &Path) {
    let name = path.to_string_lossy();
    event("wrote", format_args!("wrote {}", printable(&name)), json!({ "file": name }));
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(result: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{result}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::output(Path::new("standard output"), cause))
        }
        _ => Ok(()),
    }
}

/// Writes every output and says so. One failure does not lose the others.
pub fn write_each<'a, T>(
    outputs: impl Iterator<Item = (&'a PathBuf, T)>,
    write: impl Fn(&Path, T) -> Result<()>,
) -> Result<()> {
    let outcomes: Vec<_> =
        outputs.map(|(path, content)| write(path, content).map(|()| wrote(path))).collect();
    outcomes.into_iter().collect()
}
