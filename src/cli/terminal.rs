//! Messages to stderr and results to stdout.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, printable};

/// A closed stderr must not stop a render.
pub fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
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
    let announce = |path: &Path| say(format_args!("wrote {}", printable(&path.to_string_lossy())));
    let outcomes: Vec<_> =
        outputs.map(|(path, content)| write(path, content).map(|()| announce(path))).collect();
    outcomes.into_iter().collect()
}
