//! Several files as one scene.

use std::f32::consts::TAU;
use std::path::Path;
use std::time::Instant;

use glam::Vec3;

use super::{Assembly, Instance, Scene};
use crate::{Error, LoadOptions, Resolver, Result};

impl Scene {
    /// Reads files into one scene, each in its own coordinates, as the parts of an assembly are. The first gives the
    /// camera, the environment, the settings and the animation. If there are several, each that has no material or
    /// colours gets a colour of its own. Afterwards `resolver` knows the files of them all.
    pub fn load_together(
        paths: &[impl AsRef<Path>],
        options: &LoadOptions,
        resolver: &Resolver,
    ) -> Result<Self> {
        let (start, mut colors) = (Instant::now(), 0);
        let (first, others) = paths.split_first().ok_or_else(|| Error::usage("no file is named"))?;
        let mut first = Self::load_through(first, options, resolver)?;
        if others.is_empty() {
            return Ok(first);
        }
        let mut paint =
            |scene: &mut Self| colors += u32::from(scene.contents.paint_bare_parts(part_color(colors)));
        paint(&mut first);
        let (rig, mut sources) = (first.contents.rig.clone(), first.sources.clone());
        let (mut warnings, mut assembly) = (first.contents.warnings.clone(), Assembly::new(first));
        let mut options = options.clone();
        (options.choices.camera, options.choices.animation, options.choices.variant) = (None, None, None);
        for (path, number) in others.iter().zip(2..) {
            let own = Resolver::default();
            let loaded = Self::load_through(path, &options, &own);
            own.sources().files().chain([path.as_ref()]).for_each(|file| resolver.watch(file));
            let mut other = loaded?;
            paint(&mut other);
            other.warnings().iter().for_each(|warning| warnings.add(warning));
            sources.put(&format!("file {number}"), &other.sources);
            assembly.add(&other, Instance::IDENTITY)?;
        }
        let mut all = assembly.compose(None, None)?;
        // Nothing will move them apart, so they share a BVH.
        (all.contents.rig, all.contents.groups, all.contents.warnings) = (rig, Vec::new(), warnings);
        Ok(Self { sources, load_time: start.elapsed(), ..all })
    }
}

/// Steps of the golden angle keep any number of hues apart. The first is blue.
fn part_color(index: u32) -> Vec3 {
    let hue = 0.6 + 0.381_966 * index as f32 + 0.07 * f32::from(index > 0);
    let level = |channel: f32| 0.56 + 0.3 * ((hue - channel / 3.0) * TAU).cos();
    Vec3::new(level(0.0), level(1.0), level(2.0)).powf(2.2)
}
