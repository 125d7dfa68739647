//! The folders that a model may read from.

use std::path::{Path, PathBuf};

use louver_scene::files;

/// Folders beside a model's own, where downloads and modelling programs keep its pictures.
pub const PICTURE_FOLDERS: [&str; 7] =
    ["textures", "texture", "tex", "maps", "images", "img", "sourceimages"];

/// Every path in it has its links resolved.
#[derive(Debug)]
pub enum Reach {
    /// That of a TOML scene which the user has named.
    Anywhere,
    Within {
        /// The model's folder, and if the model is a link, that of its target.
        own: Vec<PathBuf>,
        allowed: Vec<PathBuf>,
    },
}

impl Reach {
    pub fn of(model: &Path, allowed: &[PathBuf]) -> Self {
        let of_target = model.canonicalize().map(|target| files::folder_of(&target).to_owned());
        let own = [files::folder_of(model).canonicalize(), of_target].into_iter().flatten().collect();
        Self::Within { own, allowed: allowed.to_vec() }
    }

    /// `place` must have its links resolved.
    pub fn includes(&self, place: &Path, is_picture: bool) -> bool {
        let Self::Within { own, allowed } = self else { return true };
        let is_beside = |folder: &PathBuf| {
            let step =
                folder.parent().and_then(|parent| place.parent()?.strip_prefix(parent).ok()?.iter().next());
            step.is_some_and(|step| PICTURE_FOLDERS.iter().any(|name| step.eq_ignore_ascii_case(name)))
        };
        own.iter().chain(allowed).any(|folder| place.starts_with(folder))
            || (is_picture && own.iter().any(is_beside))
    }

    /// For a file that exists. A chain of links too long for the system to resolve is refused.
    pub fn admits(&self, path: &Path, is_picture: bool) -> bool {
        matches!(self, Self::Anywhere)
            || path.canonicalize().is_ok_and(|place| self.includes(&place, is_picture))
    }
}
