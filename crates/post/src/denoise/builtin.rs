//! The built-in denoiser: non-local means make a first estimate, which weights a regression on the guides.
//!
//! The constants here and in the two filters were fitted to seven scenes at 16 samples, and checked on others.

use louver_kernel::simd::Simd;
use louver_scene::error::Result;
use louver_scene::film::Aov;
use louver_scene::storage::Storage;
use rayon::prelude::*;

use super::means::Pass;
use super::noisy::Noisy;
use super::regression;
use super::tile::{Estimate, VARIANCE};
use crate::exposure;
use crate::gaussian::{Edges, Gaussian};
use crate::histogram::LuminanceHistogram;
use crate::image::Image;

const GRAIN: usize = 1 << 12;
/// After the gain. Its square over the least variance is still finite.
const BRIGHTEST: f32 = 1e9;
/// Added to the albedo that a colour is divided by, since black surfaces still reflect and emit.
const LEAST_TINT: f32 = 0.15;

const PASSES: [Pass; 2] = [
    Pass { step: 1, patch: 1.0, pixel: 0.06, normal: 2.0, albedo: 2.5, pooling: 0.6 },
    Pass { step: 2, patch: 0.5, pixel: 0.4, normal: 8.0, albedo: 10.0, pooling: 0.25 },
];

/// Fills the first three floats of each pixel of `out`, which has `channels`.
pub fn denoise(simd: Simd, noisy: &Noisy, out: &mut [f32], channels: usize) -> Result<()> {
    let buffer = || Storage::<Estimate>::zeroed(noisy.size[0] * noisy.size[1]);
    let (mut light, mut pilot, mut spare) = (buffer()?, buffer()?, buffer()?);
    let gain = gain(simd, noisy, &mut spare);
    demodulate(noisy, gain, &mut light);
    if noisy.samples < 2 || noisy.offset(Aov::Moment).is_none() {
        guess_variance(noisy.size, &light, &mut spare);
        std::mem::swap(&mut light, &mut spare);
    }
    share_variance(simd, noisy, &mut light, &mut spare);

    PASSES[0].run(simd, noisy, &light, &mut spare);
    PASSES[1].run(simd, noisy, &spare, &mut pilot);
    drop(spare);
    regression::refine(simd, noisy, &light, &mut pilot)?;

    out.par_chunks_mut(channels).zip(&pilot[..]).enumerate().with_min_len(GRAIN).for_each(
        |(pixel, (out, light))| {
            out.iter_mut()
                .zip(light)
                .zip(tint(noisy, pixel))
                .for_each(|((out, light), tint)| *out = light * tint / gain);
        },
    );
    Ok(())
}

/// The factor that exposes the picture well, so that the filter does the same whatever the unit of light.
pub fn gain(simd: Simd, noisy: &Noisy, room: &mut [Estimate]) -> f32 {
    room.par_iter_mut().enumerate().with_min_len(GRAIN).for_each(|(pixel, opaque)| {
        let [red, green, blue] = noisy.get(Aov::Color, pixel).unwrap_or([0.0; 3]);
        *opaque = [red, green, blue, 1.0];
    });
    let image = Image { size: noisy.size, channels: 4, values: room.as_flattened() };
    exposure::meter(&LuminanceHistogram::of(simd, image)).exp2()
}

/// Divides the textures out of the colours, and finds how far each may be from its limit.
fn demodulate(noisy: &Noisy, gain: f32, out: &mut [Estimate]) {
    out.par_iter_mut().enumerate().with_min_len(GRAIN).for_each(|(pixel, out)| {
        let exposed = |value: f32| if value > 0.0 { (value * gain).min(BRIGHTEST) } else { 0.0 };
        let (color, tint) =
            (noisy.get(Aov::Color, pixel).unwrap_or([0.0; 3]).map(exposed), tint(noisy, pixel));
        let [moment] = noisy.get(Aov::Moment, pixel).unwrap_or([0.0]);
        let square = mean(color).powi(2);
        let variance =
            (exposed(moment.sqrt()).powi(2) - square).max(0.0) / (noisy.samples_in(pixel) - 1.0).max(1.0);
        *out = [color[0] / tint[0], color[1] / tint[1], color[2] / tint[2], variance / mean(tint).powi(2)];
    });
}

/// For pixels whose samples cannot tell. An edge leaves a second difference across it, but noise both ways.
fn guess_variance([width, height]: [usize; 2], pixels: &[Estimate], out: &mut [Estimate]) {
    let grey = |x: usize, y: usize| {
        let [red, green, blue, _] = pixels[y.min(height - 1) * width + x.min(width - 1)];
        mean([red, green, blue])
    };
    out.par_iter_mut().enumerate().with_min_len(GRAIN).for_each(|(pixel, out)| {
        let (x, y) = (pixel % width, pixel / width);
        let across = grey(x, y) - 0.5 * (grey(x.saturating_sub(1), y) + grey(x + 1, y));
        let down = grey(x, y) - 0.5 * (grey(x, y.saturating_sub(1)) + grey(x, y + 1));
        *out = pixels[pixel];
        out[VARIANCE] = 1.5 * (across * down).abs();
    });
}

/// A pixel whose samples all missed the light has no variance, but is no surer than its neighbours. What they
/// lend it is capped, so that a lamp's edge does not make its surroundings look noisy.
fn share_variance(simd: Simd, noisy: &Noisy, pixels: &mut [Estimate], room: &mut [Estimate]) {
    const SIGMA: f32 = 2.5;
    const SHARE: f32 = 0.7;
    let (own, rest) = room.as_flattened_mut().split_at_mut(pixels.len());
    let shared = &mut rest[..pixels.len()];
    own.par_iter_mut()
        .zip(&*pixels)
        .enumerate()
        .with_min_len(GRAIN)
        .for_each(|(index, (own, pixel))| *own = pixel[VARIANCE].min(noisy.samples_in(index).recip()));
    let image = Image { size: noisy.size, channels: 1, values: own };
    Gaussian::new(SIGMA, Edges::Mirror, noisy.size).blur(simd, image, shared);
    pixels
        .par_iter_mut()
        .zip(&*shared)
        .with_min_len(GRAIN)
        .for_each(|(pixel, shared)| pixel[VARIANCE] = pixel[VARIANCE].max(shared * SHARE));
}

fn tint(noisy: &Noisy, pixel: usize) -> [f32; 3] {
    noisy.get(Aov::Albedo, pixel).unwrap_or([0.0; 3]).map(|albedo| albedo.clamp(0.0, 1.0) + LEAST_TINT)
}

fn mean(color: [f32; 3]) -> f32 {
    (color[0] + color[1] + color[2]) * (1.0 / 3.0)
}
