//! Chooses an exposure, and judges one.

use louver_kernel::simd::Simd;
use louver_scene::scene::limits;

use super::histogram::LuminanceHistogram;
use super::image::Image;

const MIDDLE_GREY: f64 = 0.18;
/// What the highlights are brought up to at least.
const PALE: f64 = 0.6;
/// The pixels that are metered: neither deep shadows nor the lamps themselves.
const METERED: std::ops::Range<f64> = 0.25..0.95;
/// These are kept below white, so that a dark backdrop does not wash out its subject. A window may be brighter.
const HIGHLIGHTS: std::ops::Range<f64> = 0.85..0.90;
/// In stops. Its power of two fits an `f32`.
const LARGEST: f64 = 120.0;

/// A picture is blown out if half of it is brighter than this, and too dark if nearly all is below the other.
pub const BLOWN: f32 = 2.0;
pub const DARK: f32 = 0.02;

/// The exposure, in stops, that shows the picture's logarithmic mean as middle grey. If nothing is much brighter than
/// the mean, the picture is mostly of pale things in full light, and it is shown lighter (Reinhard 2002).
pub fn meter(histogram: &LuminanceHistogram) -> f32 {
    let stops = |(mean, highlights): (f64, f64)| {
        (PALE.log2() - highlights).max(MIDDLE_GREY.log2() - mean).min(-highlights)
    };
    histogram.mean(METERED).zip(histogram.mean(HIGHLIGHTS)).map_or(0.0, stops).clamp(-LARGEST, LARGEST) as f32
}

/// Likewise, to a tenth of a stop, so that machines which round differently agree.
pub fn meter_luminances(luminances: &[f32]) -> f32 {
    (meter(&histogram_of(luminances)) * 10.0)
        .round()
        .clamp(-10.0 * limits::EXPOSURE as f32, 10.0 * limits::EXPOSURE as f32)
        / 10.0
        + 0.0
}

/// 0, unless the picture of these colours would be blown out or too dark.
pub fn rescue(simd: Simd, colors: &[f32]) -> f32 {
    let histogram =
        LuminanceHistogram::of(simd, Image { size: [colors.len() / 3, 1], channels: 3, values: colors });
    let at = |quantiles| histogram.mean(quantiles).map(|stops| stops.exp2() as f32);
    let needs_it = at(0.45..0.55) > Some(BLOWN) || at(0.97..0.99).is_some_and(|bright| bright < DARK);
    if needs_it { (meter(&histogram) * 10.0).round() / 10.0 } else { 0.0 }
}

fn histogram_of(luminances: &[f32]) -> LuminanceHistogram {
    let values: Vec<_> = luminances.iter().flat_map(|&grey| [grey; 3]).collect();
    LuminanceHistogram::of(Simd::best(), Image { size: [luminances.len(), 1], channels: 3, values: &values })
}

/// How many pixels `exposure` takes past white. A backdrop of just white is not among them.
pub fn pixels_past_white(histogram: &LuminanceHistogram, exposure: f32) -> u64 {
    let margin = 1.0 / LuminanceHistogram::BINS_IN_A_STOP as f64;
    histogram.bins().filter(|(stops, _)| stops + f64::from(exposure) > margin).map(|(_, count)| count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metered(greys: impl Iterator<Item = f32>) -> f32 {
        meter(&histogram_of(&greys.collect::<Vec<_>>()))
    }

    #[test]
    fn the_subject_is_metered_and_not_the_backdrop_or_the_lamp() {
        let picture = |parts: &[(f32, usize)]| {
            metered(parts.iter().flat_map(|&(grey, pixels)| std::iter::repeat_n(grey, pixels)))
        };
        assert!((picture(&[(2.4, 1)]) + 2.0).abs() < 1e-3);
        assert!((picture(&[(0.0, 900), (2.4, 97), (1e6, 3)]) + 2.0).abs() < 1e-3);
        assert!((picture(&[(1e-4, 80), (0.5, 20)]) - 1.0).abs() < 1e-3);
        assert!(picture(&[(0.045, 91), (4.0, 9)]) > 1.5);
        assert_eq!(picture(&[(0.0, 10)]), 0.0);
    }

    #[test]
    fn scaling_the_light_shifts_the_exposure_by_just_as_much() {
        let mut random = fastrand::Rng::with_seed(5);
        let greys: Vec<f32> = (0..5000).map(|_| (random.f32() * 6.0 - 5.0).exp2().min(0.9)).collect();
        let plain = metered(greys.iter().copied());
        for scale in [1e-12, 1e-3, 1.03, 1e3, 1e12f32] {
            let scaled = metered(greys.iter().map(|grey| grey * scale));
            assert!((scaled + scale.log2() - plain).abs() < 1e-4, "{scale}");
        }
    }
}
