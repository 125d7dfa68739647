//! Finds the model in a zip archive, as download sites deliver them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use louver_scene::error::{Error, Result, quoted};
use louver_scene::files;

use crate::assets::Assets;
use crate::formats::{Format, advice};
use crate::resolver::{Archive, entry_name};

/// Lower is better. A TOML scene is the user's own instruction, so none is taken from an archive.
fn rank(name: &str) -> Option<usize> {
    let format = Format::of(name.as_ref()).filter(|format| !["TOML", "zip"].contains(&format.name))?;
    Format::all().iter().position(|other| other.name == format.name)
}

/// Going by its list of files alone.
pub fn may_hold_model(path: &Path) -> bool {
    let Some(zip) = std::fs::File::open(path).ok().and_then(|file| zip::ZipArchive::new(file).ok()) else {
        return true;
    };
    zip.file_names()
        .filter_map(entry_name)
        .any(|name| Format::of(name.as_ref()).is_some_and(|own| own.name != "TOML"))
}

/// Of the richest format; then the one nearest the top, one named after its folder, and the largest.
pub fn find_model(path: &Path, assets: &mut Assets) -> Result<PathBuf> {
    let has_none = |archive: &Archive| archive.files.iter().all(|(name, _)| rank(name).is_none());
    let archive = assets.resolver.mount(path, has_none)?;
    let candidate = |(name, bytes): &'_ (String, std::sync::Arc<Vec<u8>>)| {
        let own = path.join(name);
        let is_namesake = own.file_stem() == own.parent().and_then(Path::file_stem);
        Some(((rank(name)?, name.matches('/').count(), !is_namesake), Reverse(bytes.len()), name.clone()))
    };
    let mut models: Vec<_> = archive.files.iter().filter_map(candidate).collect();
    models.sort();
    let Some((standing, _, name)) = models.first() else {
        let foreign = archive
            .files
            .iter()
            .find_map(|(name, _)| Some((name, advice(&files::extension(name.as_ref()))?)));
        let hint =
            foreign.map(|(name, advice)| format!("; for {}, {advice}", quoted(name))).unwrap_or_default();
        return Err(Error::input(path, format_args!("it holds no model that louver reads{hint}")));
    };
    let equals = models.iter().filter(|(other, ..)| other == standing).count();
    if equals > 1 {
        let (file, name) = (path.display(), quoted(name));
        assets
            .warnings
            .add(format_args!("{file}: it holds {equals} models, and only the largest, {name}, is shown"));
    }
    Ok(path.join(name))
}
