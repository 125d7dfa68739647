//! What to render of a scene.

use super::limits;
use crate::film::{Aov, Aovs, Shard};
use crate::picture::MAX_PIXELS;

/// Everything besides the scene and the camera that decides the value of a pixel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The width and height of the whole frame.
    pub size: [u32; 2],
    /// The part of the frame to render, or all of it.
    pub region: Option<Region>,
    /// How light is simulated.
    pub integrator: Integrator,
    /// Samples for each pixel; with a `noise`, the most.
    pub spp: u32,
    /// Each tile of 16 pixels of a row stops when its relative error is no more than this.
    pub noise: Option<f32>,
    /// Where in a pixel the samples lie.
    pub sampler: Sampler,
    /// How they are spread around its centre.
    pub filter: Filter,
    /// Chooses among the sampler's patterns.
    pub seed: u64,
    /// Scattering events on a path; for Whitted, generations of mirror and refracted rays.
    pub bounces: u32,
    /// The most that light which has bounced twice or more may add to a sample. It hides fireflies, and
    /// darkens the picture.
    pub clamp: Option<f32>,
    /// What camera rays see in place of the environment.
    pub background: Option<[f32; 3]>,
    /// What each pixel holds; by default, only its colour. With the alpha and no `background`, the background is transparent.
    pub aovs: Aovs,
    /// Of the rows of the window.
    #[doc(hidden)]
    pub shard: Shard,
    /// If so, a device need fill only the AOVs that come from the pixels' centres.
    #[doc(hidden)]
    pub wants_only_centres: bool,
}

/// What `names`, which has every value, calls `value`.
pub fn name_in<T: PartialEq>(names: &[(&'static str, T)], value: T) -> &'static str {
    names.iter().find(|(_, named)| *named == value).map_or("", |(name, _)| name)
}

/// A rectangle of pixels, counted from the top left of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

/// The part of the frame that a file asks for: its left and right, and its top and bottom, from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub struct Crop(pub [[f64; 2]; 2]);

impl Crop {
    /// Its edges are rounded up, as pbrt rounds them. Nothing if that is the whole frame.
    pub fn region(self, size: [u32; 2]) -> Option<Region> {
        let [[x, width], [y, height]] = [0, 1].map(|axis| {
            let [from, to] = self.0[axis].map(|share| (share * f64::from(size[axis]) - 1e-4).ceil() as u32);
            let from = from.min(size[axis] - 1);
            [from, to.max(from + 1) - from]
        });
        ([width, height] != size).then_some(Region { x, y, width, height })
    }
}

/// Where in a pixel the samples lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampler {
    /// Owen-scrambled Sobol points, for any number of samples.
    Sobol,
    /// The centres of a square grid. The number of samples must be a square.
    Grid,
}

impl Sampler {
    /// As the command line takes them.
    pub const NAMES: [(&'static str, Self); 2] = [("sobol", Self::Sobol), ("grid", Self::Grid)];
}

/// How light is simulated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Integrator {
    /// Unbiased path tracing, with physically based materials.
    #[default]
    Path,
    /// Phong shading with hard shadows, mirrors and glass.
    Whitted,
}

impl Integrator {
    /// As the command line takes them.
    pub const NAMES: [(&'static str, Self); 2] = [("path", Self::Path), ("whitted", Self::Whitted)];
}

/// How samples are spread around the centre of their pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Filter {
    /// Evenly over the pixel.
    Box,
    /// With a deviation of half a pixel, out to three deviations.
    Gaussian,
}

impl Filter {
    /// As the command line takes them.
    pub const NAMES: [(&'static str, Self); 2] = [("box", Self::Box), ("gaussian", Self::Gaussian)];
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(Integrator::default())
    }
}

impl Settings {
    /// The default size for an equirectangular camera.
    #[doc(hidden)]
    pub const PANORAMA: [u32; 2] = [1024, 512];

    /// The defaults for `integrator`.
    pub fn of(integrator: Integrator) -> Self {
        let (spp, bounces) = if integrator == Integrator::Path { (64, 8) } else { (16, 5) };
        Self {
            size: [512, 512],
            region: None,
            integrator,
            spp,
            noise: None,
            sampler: Sampler::Sobol,
            filter: Filter::Box,
            seed: 0,
            bounces,
            clamp: None,
            background: None,
            aovs: Aovs::default(),
            shard: Shard::WHOLE,
            wants_only_centres: false,
        }
    }

    /// The pixels that a render writes: the region, or else the whole frame.
    pub fn window(&self) -> Region {
        self.region.unwrap_or(Region { x: 0, y: 0, width: self.size[0], height: self.size[1] })
    }

    /// The number of floats that a render writes: those of the AOVs for each pixel of the window.
    pub fn buffer_len(&self) -> usize {
        let Region { width, height, .. } = self.window();
        (width as usize).saturating_mul(height as usize).saturating_mul(self.aovs.width())
    }

    #[doc(hidden)]
    pub fn is_transparent(&self) -> bool {
        self.aovs.has(Aov::Alpha) && self.background.is_none()
    }

    /// Its own, and those that adaptive sampling keeps.
    #[doc(hidden)]
    pub fn traced_aovs(&self) -> Aovs {
        self.noise.map_or(self.aovs, |_| self.aovs.with(Aov::Samples).with(Aov::HalfSum))
    }

    /// Says why the sampler cannot be used.
    #[doc(hidden)]
    pub fn sampler_misfit(&self) -> Option<String> {
        match self.sampler {
            Sampler::Grid if self.noise.is_some() => {
                Some("the grid sampler cannot stop at a level of noise".into())
            }
            Sampler::Grid if self.spp.isqrt().pow(2) != self.spp => {
                Some(format!("the grid sampler needs a square number of samples, not {}", self.spp))
            }
            _ => None,
        }
    }

    /// Says why a picture cannot have this size.
    pub fn check_size([width, height]: [u32; 2]) -> Result<(), String> {
        let side = limits::PICTURE_SIDE;
        if width.min(height) == 0
            || width.max(height) > side
            || u64::from(width) * u64::from(height) > MAX_PIXELS
        {
            return Err(format!(
                "the picture size {width}x{height} is outside the limit: 1 to {side} a side, and {MAX_PIXELS} pixels in all"
            ));
        }
        Ok(())
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), String> {
        Self::check_size(self.size)?;
        let Region { x, y, width, height } = self.window();
        let fits = |start: u32, length: u32, side: u32| length > 0 && start.saturating_add(length) <= side;
        let [frame_width, frame_height] = self.size;
        if !fits(x, width, frame_width) || !fits(y, height, frame_height) {
            return Err(format!(
                "the region {x},{y},{width},{height} is empty or outside the {frame_width}x{frame_height} frame"
            ));
        }
        if !(1..=limits::SAMPLES).contains(&self.spp) {
            return Err(format!(
                "{} samples a pixel is outside the limit of 1 to {}",
                self.spp,
                limits::SAMPLES
            ));
        }
        self.sampler_misfit().map_or(Ok(()), Err)?;
        if self.noise.is_some_and(|noise| !(noise > 0.0 && noise <= 1.0)) {
            return Err("the noise must be above 0 and at most 1".into());
        }
        if self.bounces > limits::BOUNCES {
            return Err(format!("{} bounces is past the limit of {}", self.bounces, limits::BOUNCES));
        }
        if self.clamp.is_some_and(|clamp| clamp.is_nan() || clamp <= 0.0) {
            return Err("the clamp must be above 0".into());
        }
        if !self.background.iter().flatten().all(|&value| (0.0..=limits::BRIGHTNESS).contains(&value.into()))
        {
            return Err(format!("the background must be within the limit of 0 to {:e}", limits::BRIGHTNESS));
        }
        Ok(())
    }
}
