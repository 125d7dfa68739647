//! From linear light to 8-bit levels: exposure, tone map and transfer curve.

mod aces;
mod agx;
mod neutral;

use bytemuck::Zeroable;
use glam::Vec3;
use louver_kernel::simd::{BATCH, Column3, Lanes, Simd, Vector, WithLanes};
use louver_scene::picture::color::{Quantizer, Transfer, srgb_to_linear};
use louver_scene::scene::ToneMap;
use rayon::prelude::*;

use super::image::{Image, straight_color};
use super::lanes::in_lanes;

/// Every map shows this as white, and its square is finite.
const BRIGHTEST: f32 = 1e12;
const ROUNDING: f32 = 1e-4;
const PIXELS_IN_A_TASK: usize = 32 * BATCH;

#[derive(Clone, Copy)]
pub struct Tone {
    /// In stops.
    pub exposure: f32,
    pub map: ToneMap,
    pub transfer: Transfer,
}

impl Tone {
    /// Fills `levels` with red, green and blue, with any alpha divided out. Runs on the current pool.
    pub fn apply(self, simd: Simd, image: Image, levels: &mut [u8]) {
        let is_encoded = self.map == ToneMap::Agx && self.transfer == Transfer::Srgb;
        let quantizer = &Quantizer::new(if is_encoded { Transfer::Linear } else { self.transfer });
        let (gain, tasks) = (self.exposure.exp2(), levels.par_chunks_mut(3 * PIXELS_IN_A_TASK));
        image.values.par_chunks(image.channels * PIXELS_IN_A_TASK).zip(tasks).for_each(|(values, levels)| {
            match (image.channels, self.map) {
                (3, ToneMap::None) => {
                    levels.iter_mut().zip(values).for_each(|(level, x)| *level = quantizer.level(x * gain));
                }
                (3, _) => self.map_pixels::<3>(simd, quantizer, values, levels),
                _ => self.map_pixels::<4>(simd, quantizer, values, levels),
            }
        });
    }

    /// For an `image` with alpha that holds the `backdrop` too. Only what lies before that is exposed and mapped.
    pub fn apply_over(self, simd: Simd, image: Image, backdrop: [f32; 3], levels: &mut [u8]) {
        let (quantizer, gain) = (&Quantizer::new(self.transfer), self.exposure.exp2());
        let is_encoded = self.map == ToneMap::Agx && self.transfer == Transfer::Srgb;
        let backdrop = Vec3::from(backdrop);
        let batches = image.values.as_chunks::<4>().0.par_chunks(BATCH).zip(levels.par_chunks_mut(3 * BATCH));
        batches.with_min_len(PIXELS_IN_A_TASK / BATCH).for_each(|(pixels, levels)| {
            let (mut colors, mut weights) = (Column3::zeroed(), [0.0; BATCH]);
            for (at, &[r, g, b, alpha]) in pixels.iter().enumerate() {
                let own = (Vec3::new(r, g, b) - backdrop * (1.0 - alpha)).max(Vec3::ZERO);
                // The sum of many samples of the backdrop is not quite a multiple of it.
                let own = own.map(|value| {
                    if alpha < 1.0 && value < ROUNDING * backdrop.max_element() { 0.0 } else { value }
                });
                // A glow has no alpha of its own.
                weights[at] = alpha.max(own.max_element() * gain).min(1.0);
                colors.set(at, (own / weights[at].max(1e-6)).into());
            }
            in_lanes(simd, Batch { tone: self, colors: &mut colors });
            for (at, (levels, pixel)) in levels.as_chunks_mut().0.iter_mut().zip(pixels).enumerate() {
                let mapped = Vec3::from(colors.get(at)).min(Vec3::ONE);
                let linear =
                    if is_encoded { mapped.map(|value| srgb_to_linear(value.into()) as f32) } else { mapped };
                let shown = linear * weights[at] + backdrop.min(Vec3::ONE) * (1.0 - pixel[3]).max(0.0);
                *levels = shown.to_array().map(|value| quantizer.level(value));
            }
        });
    }

    fn map_pixels<const N: usize>(self, simd: Simd, quantizer: &Quantizer, values: &[f32], out: &mut [u8]) {
        let mut colors = Column3::zeroed();
        let batches = values.as_chunks::<N>().0.chunks(BATCH);
        for (pixels, levels) in batches.zip(out.as_chunks_mut().0.chunks_mut(BATCH)) {
            pixels.iter().enumerate().for_each(|(at, pixel)| colors.set(at, straight_color(pixel)));
            in_lanes(simd, Batch { tone: self, colors: &mut colors });
            for (at, levels) in levels.iter_mut().enumerate() {
                *levels = colors.get(at).map(|value| quantizer.level(value));
            }
        }
    }
}

struct Batch<'a> {
    tone: Tone,
    colors: &'a mut Column3,
}

impl WithLanes for Batch<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let gain = self.tone.exposure.exp2();
        for at in (0..BATCH).step_by(L::WIDTH) {
            for channel in &mut self.colors.0 {
                let value = channel.load(lanes, at) * gain;
                channel.store(at, value.only(value.gt(0.0)).min(BRIGHTEST));
            }
            let color = self.colors.load(lanes, at);
            let mapped = match self.tone.map {
                ToneMap::None => color,
                ToneMap::Neutral => neutral::map(color),
                ToneMap::Soft => neutral::shoulder(color),
                ToneMap::Aces => aces::map(color),
                ToneMap::Agx => {
                    let (encoded, gamma) = (agx::map(color), color.x.like(agx::GAMMA));
                    match self.tone.transfer {
                        Transfer::Srgb => encoded,
                        Transfer::Linear => {
                            Vector::new(encoded.x.pow(gamma), encoded.y.pow(gamma), encoded.z.pow(gamma))
                        }
                    }
                }
            };
            self.colors.store(at, mapped);
        }
    }
}

#[inline(always)]
fn transform<L: Lanes>([a, b, c]: [[f32; 3]; 3], color: Vector<L>) -> Vector<L> {
    let lanes = color.lanes();
    color.by_rows(&[Vector::splat(lanes, a), Vector::splat(lanes, b), Vector::splat(lanes, c)])
}

#[cfg(test)]
mod tests;
