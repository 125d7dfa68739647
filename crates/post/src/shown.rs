//! The picture for a display, and what its histograms say of it.

use std::cell::LazyCell;

use louver_kernel::simd::Simd;
use louver_scene::picture::{Picture, Pixels};
use louver_scene::scene::{Display, ToneMap};

use super::exposure;
use super::histogram::{LevelHistogram, LuminanceHistogram};
use super::image::Image;
use super::tone::Tone;

/// Lamps and windows may burn out, but seldom fill this much of a picture.
const TOLERATED_CLIPPING: f64 = 0.1;

pub struct Shown {
    /// Any alpha is divided out.
    pub picture: Picture,
    pub tone: Tone,
    pub levels: LevelHistogram,
    /// Of the picture before the exposure. It is kept only on request.
    pub luminances: Option<LuminanceHistogram>,
    is_overexposed: bool,
}

impl Shown {
    pub fn new(simd: Simd, image: Image, display: &Display, keeps_luminances: bool) -> Self {
        let backdrop = display.backdrop.filter(|_| image.channels == 4);
        let luminances = LazyCell::new(|| match backdrop {
            Some(backdrop) => {
                LuminanceHistogram::of(simd, Image { values: &without(backdrop, image), ..image })
            }
            None => LuminanceHistogram::of(simd, image),
        });
        let metered = if display.auto_exposure { exposure::meter(&luminances) } else { 0.0 };
        let map = display.tone_map.unwrap_or(ToneMap::None);
        let tone = Tone { exposure: display.exposure + metered, map, transfer: display.transfer };
        let pixels = image.size[0] * image.size[1];
        let mut values = vec![0; 3 * pixels];
        match backdrop {
            Some(backdrop) => tone.apply_over(simd, image, backdrop, &mut values),
            None => tone.apply(simd, image, &mut values),
        }

        let levels = LevelHistogram::of(&values);
        let is_overexposed = levels.share_at_top() > TOLERATED_CLIPPING
            && exposure::pixels_past_white(&luminances, tone.exposure) as f64
                > TOLERATED_CLIPPING * pixels as f64;
        Self {
            picture: Picture { size: image.size.map(|len| len as u32), pixels: Pixels::Levels(values) },
            tone,
            levels,
            luminances: keeps_luminances.then(|| LuminanceHistogram::clone(&luminances)),
            is_overexposed,
        }
    }

    pub fn warning(&self) -> Option<String> {
        let or_map = if self.tone.map == ToneMap::None { ", or a --tone-map" } else { "" };
        let percent = 100.0 * self.levels.share_at_top();
        self.is_overexposed.then(|| {
            format!(
                "{percent:.0}% of the 8-bit picture is clipped; try --exposure auto or a lower one{or_map}"
            )
        })
    }
}

/// The pixels of `image` as they would be over a transparent background.
fn without(backdrop: [f32; 3], image: Image) -> Vec<f32> {
    let own = |&[r, g, b, alpha]: &[f32; 4]| {
        let [x, y, z] = backdrop.map(|value| value * (1.0 - alpha));
        [r - x, g - y, b - z, alpha]
    };
    image.values.as_chunks().0.iter().flat_map(own).collect()
}
