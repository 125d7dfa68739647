//! Glow around bright light, as from scattering in a lens.
//!
//! The glow is the mean of six Gaussians an octave apart, each worked at a resolution that suits it. Their
//! widths are shares of the picture's, so a preview glows as the full size does. Every step keeps both the
//! picture's mean and a flat picture, at the borders too.

use louver_kernel::simd::Simd;
use louver_scene::error::Result;
use louver_scene::storage::Storage;
use rayon::prelude::*;

use super::gaussian::{Edges, Gaussian};
use super::image::Image;

const OCTAVES: u32 = 6;
/// The longer side of the coarsest level, and of the finest that glows.
const COARSEST: usize = 16;
const FINEST: usize = COARSEST << (OCTAVES - 1);
/// In a level's pixels: just enough to hide those of the next.
const SIGMA: f32 = 1.0;

/// Fills `out` with `image`, the share `amount` of whose light has spread. Runs on the current pool.
pub fn bloom(simd: Simd, image: Image, amount: f32, out: &mut [f32]) -> Result<()> {
    let longer = image.size[0].max(image.size[1]);
    let glow = glow(simd, image, longer, longer.next_power_of_two().max(FINEST))?;
    (out.par_iter_mut().zip(image.values).zip(&glow[..]).with_min_len(1 << 14))
        .for_each(|((out, value), glow)| *out = value * (1.0 - amount) + glow * amount);
    Ok(())
}

/// The glow of this level and all coarser ones. The level has `side` pixels along its longer side, unless the
/// picture, with `longer`, has fewer.
fn glow(simd: Simd, level: Image, longer: usize, side: usize) -> Result<Storage<f32>> {
    let sigma = SIGMA * (longer as f32 / side as f32).min(1.0);
    let kernel = Gaussian::new(if side > FINEST { SIGMA } else { sigma }, Edges::Mirror, level.size);
    let weight = if side > FINEST { 0.0 } else { 1.0 / OCTAVES as f32 };
    let [mut sum, mut spare] = [Storage::zeroed(level.values.len())?, Storage::zeroed(level.values.len())?];

    // Blurring before halving keeps a small light's glow centred on it.
    kernel.blur(simd, level, &mut sum);
    if side > COARSEST {
        let current = level.size[0].max(level.size[1]);
        let size = level.size.map(|len| (len * current.min(side / 2)).div_ceil(current));
        let mut halved = Storage::zeroed(size[0] * size[1] * level.channels)?;
        resample(Image { values: &sum, ..level }, size, &mut halved);
        let coarser = glow(simd, Image { size, values: &halved, ..level }, longer, side / 2)?;
        resample(Image { size, values: &coarser, ..level }, level.size, &mut spare);
    }
    (spare.par_iter_mut().zip(&sum[..]).with_min_len(1 << 14)).for_each(|(all, own)| *all += own * weight);
    kernel.blur(simd, Image { values: &spare, ..level }, &mut sum);
    Ok(sum)
}

/// Adds to each pixel of `out`, a picture of `size`, the mean of the area of `image` that it covers.
fn resample(image: Image, size: [usize; 2], out: &mut [f32]) {
    let channels = image.channels;
    let columns: Vec<_> =
        (0..size[0]).flat_map(|x| overlaps(x, size[0], image.size[0]).map(move |from| (x, from))).collect();
    out.par_chunks_mut(size[0] * channels).enumerate().for_each_init(Vec::new, |line, (y, out)| {
        line.clear();
        line.resize(image.row_len(), 0.0);
        for (from, share) in overlaps(y, size[1], image.size[1]) {
            line.iter_mut().zip(image.row(from)).for_each(|(sum, value)| *sum += value * share);
        }
        for &(x, (from, share)) in &columns {
            let values = &line[from * channels..][..channels];
            out[x * channels..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value * share);
        }
    });
}

/// Which of `sources` equal parts of an axis lie in part `index` of `len`, and the share that each covers.
fn overlaps(index: usize, len: usize, sources: usize) -> impl Iterator<Item = (usize, f32)> {
    let (start, end) = (index * sources, (index + 1) * sources);
    (start / len..end.div_ceil(len)).map(move |source| {
        (source, (end.min((source + 1) * len) - start.max(source * len)) as f32 / sources as f32)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bloomed(size: [usize; 2], values: &[f32], amount: f32) -> Vec<f32> {
        let mut out = vec![0.0; values.len()];
        bloom(Simd::best(), Image { size, channels: 3, values }, amount, &mut out).unwrap();
        out
    }

    fn point_of_light(size: [usize; 2], [x, y]: [usize; 2]) -> Vec<f32> {
        let mut values = vec![0.0; size[0] * size[1] * 3];
        values[(y * size[0] + x) * 3] = 1.0;
        values
    }

    #[test]
    fn light_is_kept_wherever_it_is_and_a_flat_picture_stays_flat() {
        for size in [[1, 1], [2, 3], [37, 101], [700, 1], [64, 64], [1031, 77]] {
            for at in [[0, 0], [size[0] / 2, size[1] / 2], [size[0] - 1, size[1] / 3]] {
                let out = bloomed(size, &point_of_light(size, at), 0.7);
                let total: f64 = out.iter().map(|&value| f64::from(value)).sum();
                assert!((total - 1.0).abs() < 1e-5, "{total} from {at:?} of {size:?}");
                assert!(out.iter().all(|&value| value >= 0.0));
            }
            let flat = bloomed(size, &vec![2.0; size[0] * size[1] * 3], 0.7);
            assert!(flat.iter().all(|value| (value - 2.0).abs() < 1e-5), "{size:?}");
        }
    }

    #[test]
    fn the_glow_falls_smoothly_and_reaches_as_far_at_any_resolution() {
        let beyond_a_tenth = [151, 601].map(|side: usize| {
            let (size, centre) = ([side; 2], side / 2);
            let out = bloomed(size, &point_of_light(size, [centre; 2]), 1.0);
            let row: Vec<f32> = out[centre * side * 3..][..side * 3].iter().step_by(3).copied().collect();
            assert!(row[..=centre].is_sorted() && row[centre..].iter().rev().is_sorted());
            let is_far = |pixel: &usize| (pixel % side).abs_diff(centre) > side / 10;
            (0..side * side).filter(is_far).map(|pixel| out[pixel * 3]).sum::<f32>()
        });
        let [small, large] = beyond_a_tenth;
        assert!(small > 0.03 && (small / large - 1.0).abs() < 0.05, "{beyond_a_tenth:?}");
    }
}
