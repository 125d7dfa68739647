//! The camera rays of one batch.

use crate::counting::{self, Stage};
use crate::distortion::model;
use crate::params::{KernelParams, mode};
use crate::ray::{ENDLESS, OFF, Rays};
use crate::sampler::{self, Dimension, Sampler};
use crate::simd::{Float, Lanes, Uint};
use crate::{camera, in_lanes};

/// Some samples of some pixels, column by column. Both `height` and `samples` are powers of two.
#[derive(Clone, Copy)]
pub struct Tile {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
    pub first_sample: u32,
    pub samples: u32,
}

impl Tile {
    /// The column, the row and the sample of the rays from `at` on.
    #[inline(always)]
    pub fn locate<L: Lanes>(self, lanes: L, at: usize) -> [Uint<L>; 3] {
        let index = Uint::lane_indices(lanes) + at as u32;
        let (pixel, sample) =
            (index >> self.samples.ilog2(), (index & (self.samples - 1)) + self.first_sample);
        [(pixel >> self.height.ilog2()) + self.x, (pixel & (self.height - 1)) + self.y, sample]
    }

    #[inline(always)]
    pub fn sampler<L: Lanes>(self, lanes: L, at: usize, seed: u32) -> Sampler<L> {
        let [x, y, sample] = self.locate(lanes, at);
        Sampler::new(sample, sampler::pixel_key(x, y, seed))
    }

    #[inline(always)]
    pub fn ray_count(self) -> u32 {
        self.width * self.height * self.samples
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn generate_rays<L: Lanes>(self, lanes: L, params: &KernelParams, rays: &mut Rays) {
        in_lanes!(lanes, {
            let (count, lens) = (self.ray_count(), &params.lens);
            rays.set_len(count as usize);
            for at in rays.packets::<L>() {
                let [x, y, sample] = self.locate(lanes, at);
                let mut within: [Float<L>; 2] = if params.has(mode::GRID) {
                    sampler::grid(sample, params.grid_side)
                } else {
                    sampler::sobol(sample, sampler::pixel_key(x, y, params.seed))
                };
                if params.has(mode::GAUSSIAN) {
                    within = camera::gaussian(within);
                }
                let ray = lens.ray(x.signed_to_float(), y.signed_to_float(), within);
                let used = (Uint::lane_indices(lanes) + at as u32).signed_lt(count);
                rays.store(at, ray, used.select(ENDLESS, OFF));
                counting::step(Stage::CameraRays, at, used);
            }
            if lens.distortion.model != model::NONE {
                lens.undistort(lanes, rays);
            }
            // Two short loops overlap better than a long one.
            if lens.orthographic == 0 {
                for at in rays.packets::<L>() {
                    rays.direction.store(at, rays.direction.load(lanes, at).normalize());
                }
            }
            if lens.aperture > 0.0 {
                for at in rays.packets::<L>() {
                    let u = self.sampler(lanes, at, params.seed).get_2d(Dimension::Lens);
                    rays.store(at, lens.defocus(rays.load(lanes, at), u), rays.t_max.load(lanes, at));
                }
            }
        });
    }
}
