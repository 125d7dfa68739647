//! `--aov`: the AOVs of the film besides the colour, as files or as channels of an EXR.

use std::path::{Path, PathBuf};

use clap::Args;
use louver::picture::Format;
use louver::{Aov, files};

/// With its file, if it has one of its own.
type Request = (Aov, Option<PathBuf>);

#[derive(Args)]
pub struct AovFlags {
    /// Also write depth, distance, normal, albedo, id, mask, position, flow or samples: to FILE, or else into
    /// the EXR, or else beside the picture; may be repeated
    #[arg(long, value_name = "NAME[=FILE]", value_parser = request)]
    aov: Vec<Request>,
}

fn request(text: &str) -> std::result::Result<Request, &'static str> {
    let (name, file) =
        text.split_once('=').map_or((text, None), |(name, file)| (name, Some(PathBuf::from(file))));
    let aov = Aov::NAMES.into_iter().find(|&(own, _)| own == name);
    let (_, aov) =
        aov.ok_or("expected depth, distance, normal, albedo, id, mask, position, flow or samples")?;
    file.as_deref().map(Format::of).transpose()?;
    Ok((aov, file))
}

/// Where each AOV goes: to a file, or else into the EXR outputs.
#[derive(Clone, Default)]
pub struct AovFiles(Vec<Request>);

impl AovFlags {
    pub fn has(&self, wanted: Aov) -> bool {
        self.aov.iter().any(|&(aov, _)| aov == wanted)
    }

    pub fn name_files(&self) -> bool {
        self.aov.iter().any(|(_, file)| file.is_some())
    }

    pub fn renamed(&self, rename: impl Fn(&Path) -> PathBuf) -> Self {
        Self { aov: self.aov.iter().map(|(aov, file)| (*aov, file.as_deref().map(&rename))).collect() }
    }

    /// With those of `aovs` that no flag names.
    pub fn and(&self, aovs: &[Aov]) -> Self {
        let others = aovs.iter().filter(|&&aov| self.aov.iter().all(|request| request.0 != aov));
        Self { aov: self.aov.iter().cloned().chain(others.map(|&aov| (aov, None))).collect() }
    }

    pub fn beside(&self, pictures: &[PathBuf]) -> AovFiles {
        let has_exr = pictures.iter().any(|path| Format::of(path) == Ok(Format::Exr));
        let picture = pictures.first().filter(|_| !has_exr);
        self.placed(|aov, file| {
            file.cloned().or(picture.map(|picture| named_after(picture, aov, usual_format(aov))))
        })
    }

    /// Each in a file that is named after `picture`. A flag's file gives only its format.
    pub fn apart_from(&self, picture: &Path) -> AovFiles {
        self.placed(|aov, file| {
            Some(named_after(
                picture,
                aov,
                &file.map_or(usual_format(aov).into(), |file| files::extension(file)),
            ))
        })
    }

    fn placed(&self, place: impl Fn(Aov, Option<&PathBuf>) -> Option<PathBuf>) -> AovFiles {
        let mut places: Vec<_> =
            self.aov.iter().map(|(aov, file)| (*aov, place(*aov, file.as_ref()))).collect();
        places.sort();
        places.dedup();
        AovFiles(places)
    }
}

/// Other programs read a mask with a library for plain pictures.
fn usual_format(aov: Aov) -> &'static str {
    if aov == Aov::Mask { "png" } else { "exr" }
}

fn named_after(picture: &Path, aov: Aov, extension: &str) -> PathBuf {
    picture.with_extension(format!("{}.{extension}", aov.name()))
}

impl AovFiles {
    pub fn kinds(&self) -> impl Iterator<Item = Aov> {
        self.0.iter().map(|&(aov, _)| aov)
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.with_files().map(|(file, _)| file)
    }

    pub fn with_files(&self) -> impl Iterator<Item = (&PathBuf, Aov)> {
        self.0.iter().filter_map(|(aov, file)| Some((file.as_ref()?, *aov)))
    }

    /// Those that go to a 16-bit PNG.
    pub fn with_depth_scale(&self) -> impl Iterator<Item = (&PathBuf, Aov)> {
        self.with_files().filter(|(file, aov)| {
            matches!(aov, Aov::Depth | Aov::Distance) && Format::of(file) == Ok(Format::Png)
        })
    }

    /// Without the files that `is_kept` refuses.
    pub fn only(&self, is_kept: impl Fn(&Path) -> bool) -> Self {
        Self(self.0.iter().filter(|(_, file)| file.as_deref().is_none_or(&is_kept)).cloned().collect())
    }

    pub fn without_files(self) -> Self {
        Self(self.kinds().map(|aov| (aov, None)).collect())
    }

    /// Those that have no file of their own.
    pub fn within_exr(&self) -> Vec<Aov> {
        self.0.iter().filter(|(_, file)| file.is_none()).map(|&(aov, _)| aov).collect()
    }
}
