//! What a path carries from one bounce to the next.

use super::ShadowRays;
use super::media::{Media, MediumStack};
use crate::data::{Globals, KernelData};
use crate::layout::{feature, medium};
use crate::math::flag;
use crate::params::{KernelParams, mode};
use crate::ray::{Hit, Hits, Rays};
use crate::sampler::{Dimension, Sampler};
use crate::simd::{Column, Column3, Float, Lanes, Mask, Uint, Vector};
use crate::tile::Tile;
use crate::{columns, dispersion, in_lanes, motion};

columns! {
    /// A batch of paths. Each has its own depth, so a lane whose path has ended can take a new one.
    pub struct Paths {
        /// `source` is the sample that each belongs to.
        pub rays: Rays,
        pub hits: Hits,
        pub throughput: Column3,
        /// What it has gathered so far.
        pub radiance: Column3,
        /// With which its ray was scattered; 0 if no light could have been sampled that way.
        pub bsdf_pdf: Column,
        /// The normal for which an emitter was picked where the ray starts. For one that `ENTERS`, the colour there.
        pub context_normal: Column3,
        /// The guiding cell there, if any. For one that `ENTERS`, the material.
        pub context_cell: Column<u32>,
        /// From there to the ray's origin, if it has gone straight through surfaces since.
        pub passed: Column,
        /// 1 over the brightness that its pixel is expected to have. Only path guiding sets it.
        pub importance: Column,
        /// Of [`history`].
        pub history: Column<u32>,
        pub(super) media: MediumStack,
        pub samplers: Samplers,
    }
}

/// What has happened to a path.
pub mod history {
    /// The roughest tier that has scattered it. It is kept only where there are photons.
    pub const TIER: u32 = 7;
    /// The last lobe was sharper than that.
    pub const CAUSTIC: u32 = 1 << 3;
    /// It has only gone through glass, so the background lies behind it.
    pub const SEES_BACKGROUND: u32 = 1 << 4;
    /// It has met only mirrors and clear glass.
    pub const SEEKS_GUIDES: u32 = 1 << 5;
    /// It has the colour of its wavelength, besides its throughput.
    pub const DISPERSED: u32 = 1 << 6;
    /// It is beneath a surface; and it has yet to take its random walk there.
    pub const BENEATH: u32 = 1 << 7;
    pub const ENTERS: u32 = 1 << 8;
    /// It has met nothing but the edges of media.
    pub const UNTOUCHED: u32 = 1 << 9;
    /// The bits from here up count the surfaces that it has gone straight through.
    pub const PASSES_SHIFT: u32 = 16;
}

/// No ray goes straight through more surfaces than this.
pub const MOST_PASSES: u32 = 4096;

columns! {
    pub struct Samplers {
        key: Column<u32>,
        reversed: Column<u32>,
        /// The vertices that the path has left behind.
        pub depth: Column<u32>,
    }
}

impl Samplers {
    #[inline(always)]
    fn of_camera<L: Lanes>(&self, lanes: L, at: usize) -> Sampler<L> {
        Sampler { key: self.key.load(lanes, at), reversed: self.reversed.load(lanes, at) }
    }

    /// For each path's present depth.
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Sampler<L> {
        self.of_camera(lanes, at).at_depth(self.depth.load(lanes, at))
    }

    /// The moment of each path, from 0 to 1 over the exposure. It is the same at every depth, and since it follows
    /// from the sampler, it costs nothing to carry.
    #[inline(always)]
    pub fn time<L: Lanes>(&self, lanes: L, at: usize) -> Float<L> {
        self.of_camera(lanes, at).get_1d(Dimension::Time)
    }

    /// The lanes of `mask`, moved to the front, for [`Self::store`].
    #[inline(always)]
    pub(super) fn compressed<L: Lanes>(&self, at: usize, mask: Mask<L>) -> [Uint<L>; 3] {
        let mut all = [Uint::splat(mask.lanes(), 0); 3];
        for (packed, column) in all.iter_mut().zip([&self.key, &self.reversed, &self.depth]) {
            *packed = column.load(mask.lanes(), at).as_float().compress(mask).to_bits();
        }
        all
    }

    #[inline(always)]
    pub(super) fn store<L: Lanes>(&mut self, at: usize, [key, reversed, depth]: [Uint<L>; 3]) {
        self.key.store(at, key);
        self.reversed.store(at, reversed);
        self.depth.store(at, depth);
    }
}

impl Paths {
    /// From the camera.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn start<L: Lanes>(&mut self, globals: Globals<L>, tile: Tile) {
        let Globals { lanes, data, params } = globals;
        tile.generate_rays(lanes, params, &mut self.rays);
        let history = history::SEES_BACKGROUND
            | history::UNTOUCHED
            | flag(params.has(mode::GUIDES), history::SEEKS_GUIDES);
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                self.begin(data, at, tile.sampler(lanes, at, params.seed), history, params.media);
            }
            for at in self.rays.packets::<L>().filter(|_| params.has(mode::CAMERA_MOTION)) {
                let (ray, time) = (self.rays.load(lanes, at), self.samplers.time(lanes, at));
                let ray = motion::sweep(&params.sweeps, params.lens.position, ray, time);
                self.rays.store(at, ray, self.rays.t_max.load(lanes, at));
            }
        });
    }

    /// All but the rays of the packet at `at`.
    #[inline(always)]
    pub fn begin<L: Lanes>(
        &mut self,
        data: &KernelData,
        at: usize,
        sampler: Sampler<L>,
        history: u32,
        media: [u32; medium::DEPTH],
    ) {
        let lanes = sampler.key.as_float().lanes();
        self.samplers.store(at, [sampler.key, sampler.reversed, Uint::splat(lanes, 0)]);
        self.rays.source.store(at, Uint::lane_indices(lanes) + at as u32);
        self.throughput.store(at, Vector::splat(lanes, [1.0; 3]));
        self.radiance.store(at, Vector::splat(lanes, [0.0; 3]));
        self.bsdf_pdf.store(at, Float::splat(lanes, 0.0));
        self.passed.store(at, Float::splat(lanes, 0.0));
        self.history.store(at, Uint::splat(lanes, history));
        if data.features & feature::SOLID != 0 {
            self.media.store(at, Media::splat(lanes, media));
        }
    }

    /// The times that each has scattered. Going straight through a surface does not count.
    #[inline(always)]
    pub fn depth<L: Lanes>(&self, lanes: L, at: usize) -> Uint<L> {
        self.samplers.depth.load(lanes, at) - (self.history.load(lanes, at) >> history::PASSES_SHIFT)
    }

    /// Like the time.
    #[inline(always)]
    pub(super) fn wavelength<L: Lanes>(&self, lanes: L, at: usize) -> Float<L> {
        self.samplers.of_camera(lanes, at).get_1d(Dimension::Wavelength)
    }

    /// The throughput, with the colour of the wavelength where that has been dispersed, or `is_about_to` be.
    #[inline(always)]
    pub fn colored_throughput<L: Lanes>(
        &self,
        data: &KernelData,
        at: usize,
        is_about_to: Mask<L>,
    ) -> Vector<L> {
        let lanes = is_about_to.lanes();
        let throughput = self.throughput.load(lanes, at);
        if data.features & feature::DISPERSES == 0 {
            return throughput;
        }
        let is_dispersed = self.history.load(lanes, at).has(history::DISPERSED) | is_about_to;
        (throughput * self.wavelength_color(lanes, at)).where_else(is_dispersed, throughput)
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn wavelength_color<L: Lanes>(&self, lanes: L, at: usize) -> Vector<L> {
        in_lanes!(lanes, { dispersion::color(self.wavelength(lanes, at)) })
    }

    /// The most radiance that each takes from a light which it hits, if photons carry any.
    #[inline(always)]
    pub(super) fn ceiling<L: Lanes>(&self, lanes: L, at: usize, params: &KernelParams) -> Option<Float<L>> {
        if !params.has(mode::CAUSTICS) {
            return None;
        }
        Some(self.history.load(lanes, at).has(history::CAUSTIC).select(params.caustics.ceiling, f32::MAX))
    }

    /// Nothing if no instance moves.
    #[inline(always)]
    pub fn time<L: Lanes>(&self, globals: Globals<L>, at: usize) -> Option<Float<L>> {
        if globals.params.has(mode::MOTION) { Some(self.samplers.time(globals.lanes, at)) } else { None }
    }

    /// The lanes whose rays were on, and hit nothing.
    #[inline(always)]
    pub fn missed<L: Lanes>(&self, lanes: L, at: usize) -> Mask<L> {
        self.rays.t_max.load(lanes, at).ge(0.0) & !self.hits.found(lanes, at)
    }

    #[inline(always)]
    pub fn hit(&self, ray: usize) -> Hit {
        let Hits { object, primitive, u, v } = &self.hits;
        Hit {
            t: self.rays.t_max.get(ray),
            object: object.get(ray),
            primitive: primitive.get(ray),
            u: u.get(ray),
            v: v.get(ray),
        }
    }

    /// Adds `light`, which has been scattered as often as the path, in the lanes of `mask`.
    #[inline(always)]
    pub(super) fn add_light<L: Lanes>(
        &mut self,
        at: usize,
        mask: Mask<L>,
        mut light: Vector<L>,
        params: &KernelParams,
    ) {
        let lanes = mask.lanes();
        if params.clamp.is_finite() {
            let scale = light.x.like(params.clamp) / light.max_component().max(params.clamp);
            light = light * self.depth(lanes, at).signed_lt(2).select(1.0, scale);
        }
        // The comparison also keeps out NaN, which one degenerate triangle could spread over a pixel.
        let light = light.only(mask & light.mean().lt(1e30));
        self.radiance.store(at, self.radiance.load(lanes, at) + light);
    }

    /// From the shadow rays that are still on after they have been traced.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn add_direct_light<L: Lanes>(&mut self, globals: Globals<L>, shadows: &ShadowRays) {
        let Globals { lanes, params, .. } = globals;
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                let arrives = shadows.rays.t_max.load(lanes, at).ge(0.0);
                self.add_light(at, arrives, shadows.light.load(lanes, at), params);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::boxed::Box;

    use bytemuck::Zeroable;

    use super::*;
    use crate::simd::Scalar;

    #[test]
    fn times_are_stratified_and_last_through_a_path() {
        let (lanes, mut paths) = (Scalar::default(), Box::new(Paths::zeroed()));
        let tile = Tile { x: 3, y: 5, width: 1, height: 1, first_sample: 0, samples: 16 };
        paths.start(Globals { lanes, data: &Default::default(), params: &Zeroable::zeroed() }, tile);
        let mut strata = 0;
        for at in 0..16 {
            let time = paths.samplers.time(lanes, at).lane(0);
            paths.samplers.depth.set(at, 7);
            assert_eq!(paths.samplers.time(lanes, at).lane(0), time);
            strata |= 1 << (time * 16.0) as u32;
        }
        assert_eq!(strata, 0xffff);
    }
}
