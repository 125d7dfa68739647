//! A finished picture, and the files that are made of it.

use std::io::Write;
use std::path::Path;

use louver_post::LuminanceHistogram;
use louver_scene::files;
use louver_scene::picture::{self, Extras, Picture, Pixels, Rgba};
use louver_scene::scene::Look;
use serde_json::json;

use crate::measure::SCHEMA;
use crate::{Aov, Error, Result};

/// What [`Film::finish`](crate::Film::finish) makes. Pixels run row by row from the top left.
pub struct Finished(pub(crate) louver_post::Finished);

/// How a picture is written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WriteOptions {
    /// An EXR gets these as more channels.
    pub aovs: Vec<Aov>,
    /// Leaves an EXR uncompressed, which is many times quicker.
    pub is_hurried: bool,
    /// The length that one level of a 16-bit PNG of depths or distances stands for, where many pictures must share it.
    /// See [`Finished::depth_scale`].
    pub depth_scale: Option<f64>,
}

impl Finished {
    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.film.size
    }

    /// Red, green and blue after the denoiser, the blur and the bloom, but with no exposure or tone map. They are
    /// premultiplied by any alpha.
    pub fn linear(&self) -> Vec<f32> {
        self.0.linear()
    }

    /// Red, green and blue as a PNG would hold them, unless only [`Wanted::Linear`](crate::Wanted::Linear) was made.
    pub fn levels(&self) -> Option<&[u8]> {
        match &self.0.shown.as_ref()?.picture.pixels {
            Pixels::Levels(levels) => Some(levels),
            Pixels::Linear(_) => None,
        }
    }

    /// Likewise with an alpha after each pixel's three, if the background is transparent.
    pub fn levels_with_alpha(&self) -> Option<Vec<u8>> {
        Some(picture::with_alpha(self.levels()?, &self.alpha()?))
    }

    /// Likewise with an alpha in any case, for a [`Movie`](picture::Movie) or a [`ContactSheet`](picture::ContactSheet).
    pub fn rgba(&self) -> Option<Rgba> {
        let opaque =
            || Some(self.levels()?.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect());
        let pixels = self.levels_with_alpha().map(|levels| levels.as_chunks().0.to_vec()).or_else(opaque)?;
        Some(Rgba { size: self.size(), pixels })
    }

    /// If the background is transparent.
    pub fn alpha(&self) -> Option<Vec<f32>> {
        self.0.alpha()
    }

    /// As the film had it.
    pub fn aov(&self, aov: Aov) -> Option<Vec<f32>> {
        self.0.film.aov(aov)
    }

    /// What went wrong or looks wrong.
    pub fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    /// Writes the picture in the [`Format`](picture::Format) that `path` names, whole or not at all, and makes its
    /// folder.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_with(path, &WriteOptions::default())
    }

    /// Likewise, with a choice of how.
    pub fn write_with(&self, path: impl AsRef<Path>, options: &WriteOptions) -> Result<()> {
        let (path, mut channels) = (path.as_ref(), Vec::new());
        for &aov in options.aovs.iter().filter(|_| picture::Format::of(path) == Ok(picture::Format::Exr)) {
            let values = self.require(aov)?;
            let channel = |first: usize| values.iter().skip(first).step_by(aov.width()).copied().collect();
            let is_new = aov > Aov::Alpha && channels.iter().all(|(name, _)| name != aov.channels()[0]);
            channels.extend(
                aov.channels()
                    .iter()
                    .zip(0..)
                    .filter(|_| is_new)
                    .map(|(&name, first)| (String::from(name), channel(first))),
            );
        }
        let (alpha, look) = (self.alpha(), self.0.look.map(Look::to_text));
        let extras = Extras {
            alpha: alpha.as_deref(),
            channels: &channels,
            look: look.as_deref(),
            is_hurried: options.is_hurried,
        };
        let picture = match &self.0.shown {
            Some(shown) if !picture::holds_floats(path) => &shown.picture,
            _ => &Picture { size: self.size(), pixels: Pixels::Linear(self.linear()) },
        };
        picture::write_with(path, picture, extras)
    }

    /// Writes the histograms as a chart if `path` ends in `.svg`, and else as JSON. That of the luminances needs
    /// [`Wanted::Histograms`](crate::Wanted::Histograms).
    pub fn write_histogram(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let shown =
            self.0.shown.as_ref().ok_or_else(|| Error::usage("a histogram needs the 8-bit picture"))?;
        if files::extension(path) == "svg" {
            return files::write(path, |out| out.write_all(shown.chart(false).as_bytes()));
        }
        let [red, green, blue] = shown.levels.0.each_ref().map(|bins| &bins[..]);
        let luminance = shown.luminances.as_ref().map(|histogram| {
            let step = 1.0 / LuminanceHistogram::BINS_IN_A_STOP as f64;
            let used = histogram.counts.iter().rposition(|&count| count > 0).map_or(0, |darkest| darkest + 1);
            let counts: Vec<_> = histogram.counts[..used].iter().rev().collect();
            json!({ "from": histogram.top - used as f64 * step, "step": step, "counts": counts })
        });
        let report = json!({
            "schema": SCHEMA,
            "size": shown.picture.size,
            "exposure": shown.tone.exposure,
            "red": red,
            "green": green,
            "blue": blue,
            "log2_luminance": luminance,
        });
        files::write(path, |out| writeln!(out, "{report}"))
    }

    pub(super) fn require(&self, aov: Aov) -> Result<Vec<f32>> {
        self.aov(aov).ok_or_else(|| Error::usage(format_args!("the {} AOV was not rendered", aov.name())))
    }
}
