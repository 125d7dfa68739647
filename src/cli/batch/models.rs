//! Finds the models of a batch and its environments, and names the models' folders.

use std::path::{Component, Path, PathBuf};

use louver::{Error, Result, SceneFormat, files};
use walkdir::WalkDir;

pub struct Model {
    /// From the deepest folder that holds everything that was named. Its results go there within the output folder.
    pub name: PathBuf,
    pub file: PathBuf,
    /// In a folder, and not named by the user.
    pub is_found: bool,
    /// From a list.
    pub up: Option<[f64; 3]>,
}

/// A model or a folder, with the up axis that a list gives it.
pub type Input = (PathBuf, Option<[f64; 3]>);

/// In the order of their names, which is the same on every node. A folder that cannot be read comes with the cause.
pub fn find(inputs: &[Input], out_dir: &Path) -> Vec<(Model, Option<Error>)> {
    let folders = inputs.iter().map(|(input, _)| match input.is_dir() {
        true => located(input),
        false => located(input).parent().unwrap_or(Path::new("")).to_owned(),
    });
    let common = |root: PathBuf, folder: PathBuf| {
        root.ancestors().find(|root| folder.starts_with(root)).unwrap_or(Path::new("")).to_owned()
    };
    let (root, results) = (folders.reduce(common).unwrap_or_default(), out_dir.canonicalize().ok());
    let mut models = Vec::new();
    for (input, up) in inputs {
        let base = located(input);
        let mut add = |file: &Path, problem| {
            let place = base.join(file.strip_prefix(input).unwrap_or(file));
            let steps = place.strip_prefix(&root).unwrap_or(&place).components();
            let name = steps.filter(|step| matches!(step, Component::Normal(_))).collect();
            models.push((Model { name, file: file.to_owned(), is_found: file != input, up: *up }, problem));
        };
        if !input.is_dir() {
            add(input, None);
            continue;
        }
        let is_wanted = |entry: &walkdir::DirEntry| {
            let is_results = entry.file_type().is_dir() && entry.path().canonicalize().ok() == results;
            entry.depth() == 0 || !(is_hidden(entry) || is_results)
        };
        for entry in WalkDir::new(input).follow_links(true).into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if !entry.file_type().is_dir() && SceneFormat::holds_model(entry.path()) => {
                    add(entry.path(), None)
                }
                Err(cause) if cause.loop_ancestor().is_none() => {
                    let path = cause.path().unwrap_or(input);
                    if path.is_dir() || SceneFormat::of(path).is_some() {
                        add(
                            path,
                            cause
                                .io_error()
                                .map(|cause| Error::input(path, format_args!("cannot read it: {cause}"))),
                        );
                    }
                }
                _ => {}
            }
        }
    }
    models.sort_by(|(a, _), (b, _)| {
        (&a.name, a.is_found, a.up.is_none()).cmp(&(&b.name, b.is_found, b.up.is_none()))
    });
    models.dedup_by(|(a, _), (b, _)| a.name == b.name);
    models
}

/// The files that are named, and the HDRIs in the folders. Their order is the same on every node.
pub fn find_environments(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for input in inputs {
        let (known, entries) =
            (found.len(), WalkDir::new(input).follow_links(true).sort_by_file_name().into_iter());
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            let entry =
                entry.map_err(|cause| Error::input(input, format_args!("cannot read it: {cause}")))?;
            let is_wanted = entry.depth() == 0
                || matches!(files::extension(entry.path()).as_str(), "hdr" | "exr" | "pfm");
            found.extend((is_wanted && entry.file_type().is_file()).then(|| entry.into_path()));
        }
        if found.len() == known {
            return Err(Error::input(input, "there is no .hdr, .exr or .pfm file here"));
        }
    }
    Ok(found)
}

fn is_hidden(entry: &walkdir::DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// From the root, with no `..`. Links keep their own names.
fn located(path: &Path) -> PathBuf {
    let mut located = PathBuf::new();
    for step in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        match step {
            Component::ParentDir => _ = located.pop(),
            step => located.push(step),
        }
    }
    located
}
