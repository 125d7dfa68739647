//! Keeps an output from replacing an input or another output.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use louver::files::FileId;
use louver::{Aov, Error, Result, files};

/// What a command writes to a file. Two names for one file clash unless they would get the same content.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Picture,
    Aov(Aov),
    Histogram,
    Stats,
    /// Or a part. One that is resumed counts too.
    Checkpoint,
    /// The flag that asks for it.
    Of(&'static str),
}

#[derive(Clone)]
pub struct Output {
    pub path: PathBuf,
    pub content: Content,
    pub frame: Option<u32>,
}

impl Content {
    pub fn at(self, path: impl Into<PathBuf>) -> Output {
        Output { path: path.into(), content: self, frame: None }
    }
}

/// Without its path.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.content {
            Content::Picture => write!(f, "the picture"),
            Content::Aov(aov) => write!(f, "the {} AOV", aov.name()),
            Content::Histogram => write!(f, "the histogram"),
            Content::Stats => write!(f, "the stats"),
            Content::Checkpoint => write!(f, "the checkpoint"),
            Content::Of(flag) => write!(f, "the file of {flag}"),
        }?;
        self.frame.map_or(Ok(()), |frame| write!(f, " of frame {frame}"))
    }
}

/// Refuses `outputs` that clash, and else clears away what killed writers have left beside them.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = Output>,
) -> Result<()> {
    let inputs: HashMap<_, _> = inputs.into_iter().map(|path| (FileId::of(path), path)).collect();
    let mut seen = HashMap::<_, Output>::new();
    for output in outputs.into_iter().filter(|output| !files::is_stream(&output.path)) {
        let id = FileId::of(&output.path);
        let refusal = |lost: &dyn fmt::Display| {
            let path = output.path.display();
            Err(Error::usage(format_args!(
                "{path}: {output} needs a name of its own; it would replace {lost}"
            )))
        };
        if let Some(input) = inputs.get(&id) {
            return refusal(&format_args!("the input {}", input.display()));
        }
        match seen.get(&id) {
            Some(other) if (other.content, other.frame) != (output.content, output.frame) => {
                return refusal(other);
            }
            Some(_) => {}
            None if output.content != Content::Checkpoint && files::is_checkpoint(&output.path) => {
                return refusal(&"a checkpoint");
            }
            None => _ = seen.insert(id, output),
        }
    }
    files::remove_leftovers(seen.values().map(|output| &output.path));
    Ok(())
}

/// Also creates their folders, and checks that they can be written.
pub fn prepare<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = Output>,
) -> Result<()> {
    let outputs = Vec::from_iter(outputs);
    check(inputs, outputs.iter().cloned())?;
    outputs.iter().try_for_each(|output| files::check_writable(&output.path))
}
