//! Finds the files that a model names, and collects what had to be left out.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::text::Words;
use crate::error::{Error, Result, Warnings, quoted};
use crate::files;
use crate::picture::{self, Texture};
use crate::scene::limits;

/// The outer error stops the load. The inner one is a reason to do without the texture.
type Fetched = Result<std::result::Result<Arc<Texture>, String>>;

#[derive(Default)]
pub struct Assets {
    pub warnings: Warnings,
    textures: HashMap<(PathBuf, String), Fetched>,
    texel_bytes: usize,
}

impl Assets {
    /// The texture that the file `owner` calls `name`, read once. One that cannot be had is a warning, unless
    /// it is past the limit.
    pub fn texture(&mut self, owner: &Path, name: &str) -> Result<Option<Arc<Texture>>> {
        self.read_ahead(owner, [name].into_iter())?;
        Ok(self.textures[&(owner.to_owned(), name.to_owned())]
            .clone()?
            .map_err(|cause| self.warnings.add(format_args!("{cause}; the plain colour is used")))
            .ok())
    }

    /// Decodes in parallel the textures that are about to be asked for.
    pub fn read_ahead<'a>(&mut self, owner: &Path, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let key = |name: &str| (owner.to_owned(), name.to_owned());
        let names: HashSet<_> = names.filter(|name| !self.textures.contains_key(&key(name))).collect();
        let bytes = |path: PathBuf| picture::texture_bytes(Some(&path), &files::read(&path).ok()?);
        let total = names.par_iter().filter_map(|name| bytes(locate(owner, name)?)).sum();
        self.count_texels(total).map_err(|cause| Error::input(owner, cause))?;
        self.textures.par_extend(names.into_par_iter().map(|name| (key(name), fetch(owner, name))));
        Ok(())
    }

    /// Fails if `bytes` more take the scene's textures past the limit.
    pub fn count_texels(&mut self, bytes: usize) -> std::result::Result<(), String> {
        self.texel_bytes += bytes;
        limits::check(self.texel_bytes, limits::TEXEL_BYTES, "bytes of textures")
    }
}

fn fetch(owner: &Path, name: &str) -> Fetched {
    let Some(path) = locate(owner, name) else {
        return Ok(Err(format!("{}: cannot find the texture {}", owner.display(), quoted(name))));
    };
    match files::read(&path).map(|bytes| picture::decode_texture(Some(&path), &bytes)) {
        Ok(Ok(texture)) => Ok(Ok(Arc::new(texture))),
        Ok(Err(cause)) if cause.is::<picture::TooLarge>() => Err(Error::input(&path, cause)),
        Ok(Err(cause)) => Ok(Err(Error::input(&path, cause).to_string())),
        Err(error) => Ok(Err(error.to_string())),
    }
}

/// The file that `owner` calls `name`.
///
/// Models come from other machines, so the name may have backslashes, quotes, the wrong case, or folders
/// that did not travel with it.
pub fn locate(owner: &Path, name: &str) -> Option<PathBuf> {
    let folder = owner.parent().unwrap_or(Path::new(""));
    let name = name.trim_matches('"').replace("\\ ", " ").replace('\\', "/");
    let mut tails =
        std::iter::once(name.as_str()).chain(name.rmatch_indices('/').take(2).map(|(i, _)| &name[i + 1..]));
    tails.find_map(|tail| {
        let exact = Some(folder.join(tail)).filter(|path| path.is_file());
        exact.or_else(|| {
            tail.split('/').try_fold(folder.to_owned(), child_ignoring_case).filter(|path| path.is_file())
        })
    })
}

/// The rest of `line` as a file name, with a `#` and what follows if that file exists.
pub fn file_name<'a>(line: &mut Words<'a>) -> &'a str {
    let [whole, before_comment] = line.name_readings();
    if whole != before_comment && locate(line.text.path, whole).is_some() { whole } else { before_comment }
}

fn child_ignoring_case(folder: PathBuf, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|path| path.exists()).or_else(|| {
        let names = folder.join(".").read_dir().ok()?.flatten().map(|entry| entry.file_name());
        names.filter(|entry| entry.eq_ignore_ascii_case(name)).min().map(|entry| folder.join(entry))
    })
}
