//! Finds which denoiser leaves the smaller error in a picture, by Stein's unbiased risk estimate. Its divergence
//! comes from a second run on perturbed colours (Ramani, Blu and Unser 2008).

use louver_kernel::sampler::hash;
use louver_kernel::simd::{Scalar, Simd, Uint};
use louver_scene::error::Result;
use louver_scene::film::{Aov, Film};
use louver_scene::scene::Denoiser;

use super::noisy::Noisy;
use super::{builtin, oidn};

/// A larger picture is judged on this many tiles along each side.
const TILES: usize = 3;
const TILE_SIDE: usize = 64;
/// In standard deviations. Much more, and Open Image Denoise sees a noisier picture and smooths it more.
const PERTURBATION: f32 = 0.1;
/// Errors are relative, but in pixels that are darker than this after the exposure.
const DARK: f32 = 0.1;

/// With no variance to go by, that is Open Image Denoise.
pub fn better_denoiser(film: &Film, samples: u32, simd: Simd) -> Result<Denoiser> {
    if samples < 2 || !film.aovs.has(Aov::Moment) {
        return Ok(Denoiser::Oidn);
    }
    let plain = mosaic(film)?;
    let (perturbed, steps) = perturb(&Noisy::new(&plain, samples))?;
    let inputs = [&plain, &perturbed].map(|film| Noisy::new(film, samples));
    let [mut ours, mut theirs] = [(); 2].map(|()| [(); 2].map(|()| vec![[0.0; 3]; steps.len()]));
    for ((noisy, ours), theirs) in inputs.iter().zip(&mut ours).zip(&mut theirs) {
        builtin::denoise(simd, noisy, ours.as_flattened_mut(), 3)?;
        // It will fail on the picture too, and is reported then.
        if oidn::denoise(noisy, theirs.as_flattened_mut(), 3).is_err() {
            return Ok(Denoiser::Oidn);
        }
    }

    let dark = f64::from(DARK / builtin::gain(simd, &inputs[0], &mut vec![[0.0; 4]; steps.len()]));
    let risk = |[clean, moved]: &[Vec<[f32; 3]>; 2]| -> f64 {
        let of_value = |index: usize| {
            let (pixel, at) = (index / 3, |image: &[[f32; 3]]| f64::from(image.as_flattened()[index]));
            let noisy = f64::from(inputs[0].get::<3>(Aov::Color, pixel).unwrap_or_default()[index % 3]);
            let step = noisy * f64::from(steps[pixel].size);
            let covariance = step * (at(moved) - at(clean)) * f64::from(steps[pixel].weight);
            let level = at(&ours[0]).min(at(&theirs[0]));
            ((at(clean) - noisy).powi(2) + 2.0 * covariance) / (level * level + dark * dark)
        };
        (0..3 * steps.len()).map(of_value).sum()
    };
    Ok(if risk(&ours) < risk(&theirs) { Denoiser::Builtin } else { Denoiser::Oidn })
}

fn mosaic(film: &Film) -> Result<Film> {
    let [columns, rows] = film.size.map(|length| {
        let (length, most) = (length as usize, TILES * TILE_SIDE);
        let start = |tile: usize| (2 * tile + 1) * length / (2 * TILES) - TILE_SIDE / 2;
        let source = |at: usize| if length <= most { at } else { start(at / TILE_SIDE) + at % TILE_SIDE };
        Vec::from_iter((0..length.min(most)).map(source))
    });
    let (mut mosaic, width) =
        (Film::new([columns.len() as u32, rows.len() as u32], film.aovs)?, film.aovs.width());
    let sources = rows.iter().flat_map(|y| columns.iter().map(move |x| y * film.size[0] as usize + x));
    for (pixel, source) in mosaic.values.chunks_mut(width).zip(sources) {
        pixel.copy_from_slice(&film.values[source * width..][..width]);
    }
    Ok(mosaic)
}

#[derive(Clone, Copy, Default)]
struct Step {
    /// As a share of the pixel's colour.
    size: f32,
    /// The pixel's variance, over the square of the step.
    weight: f32,
}

/// Moves each colour up or down at random, and keeps its variance.
fn perturb(noisy: &Noisy) -> Result<(Film, Vec<Step>)> {
    let (mut film, moment) =
        (Film::new(noisy.film.size, noisy.film.aovs)?, noisy.offset(Aov::Moment).unwrap_or(0));
    film.values.copy_from_slice(&noisy.film.values);
    let pixels = film.values.chunks_mut(film.aovs.width()).zip(0u32..);
    let steps = pixels.map(|(pixel, index)| {
        let grey = (pixel[0] + pixel[1] + pixel[2]) / 3.0;
        let deviation =
            ((pixel[moment] / (grey * grey) - 1.0) / (noisy.samples_in(index as usize) - 1.0)).sqrt();
        if !deviation.is_normal() {
            return Step::default();
        }
        let is_up = hash(Uint::splat(Scalar::default(), index)).lane(0) >> 31 == 0;
        let size = deviation.min(1.0) * if is_up { PERTURBATION } else { -PERTURBATION };
        pixel[..3].iter_mut().for_each(|value| *value *= 1.0 + size);
        pixel[moment] += grey * grey * size * (2.0 + size);
        Step { size, weight: (deviation / size).powi(2) }
    });
    let steps = steps.collect();
    Ok((film, steps))
}
