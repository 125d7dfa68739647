//! Chooses an exposure, and judges one.

use super::histogram::LuminanceHistogram;

const MIDDLE_GREY: f64 = 0.18;
/// The pixels that are metered: neither deep shadows nor the lamps themselves.
const METERED: std::ops::Range<f64> = 0.25..0.95;
/// These are kept below white, so that a dark backdrop does not wash out its subject. A window may be brighter.
const HIGHLIGHTS: std::ops::Range<f64> = 0.85..0.90;
/// In stops. Its power of two fits an `f32`.
const LARGEST: f64 = 120.0;

/// The exposure, in stops, that shows the picture's logarithmic mean as middle grey.
pub fn meter(histogram: &LuminanceHistogram) -> f32 {
    let both = histogram.mean(METERED).zip(histogram.mean(HIGHLIGHTS));
    let stops = both.map_or(0.0, |(mean, highlights)| (MIDDLE_GREY.log2() - mean).min(-highlights));
    stops.clamp(-LARGEST, LARGEST) as f32
}

/// How many pixels `exposure` takes past white. A backdrop of just white is not among them.
pub fn pixels_past_white(histogram: &LuminanceHistogram, exposure: f32) -> u64 {
    let margin = 1.0 / LuminanceHistogram::BINS_IN_A_STOP as f64;
    histogram.bins().filter(|(stops, _)| stops + f64::from(exposure) > margin).map(|(_, count)| count).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::post::image::Image;
    use crate::simd::Simd;

    fn metered(greys: impl Iterator<Item = f32>) -> f32 {
        let values: Vec<f32> = greys.flat_map(|grey| [grey; 3]).collect();
        let image = Image { size: [values.len() / 3, 1], channels: 3, values: &values };
        meter(&LuminanceHistogram::of(Simd::best(), image))
    }

    #[test]
    fn the_subject_is_metered_and_not_the_backdrop_or_the_lamp() {
        let picture = |parts: &[(f32, usize)]| {
            metered(parts.iter().flat_map(|&(grey, pixels)| std::iter::repeat_n(grey, pixels)))
        };
        assert!((picture(&[(0.72, 1)]) + 2.0).abs() < 1e-3);
        assert!((picture(&[(0.0, 900), (0.72, 97), (1e6, 3)]) + 2.0).abs() < 1e-3);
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
