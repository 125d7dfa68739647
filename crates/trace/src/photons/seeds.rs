//! What a photon draws before it leaves its light. That is the same work for all, so it is done in lanes.

use glam::{Vec2, Vec3A};
use louver_kernel::data::KernelData;
use louver_kernel::in_lanes;
use louver_kernel::lights::environment;
use louver_kernel::sampler::{self, Dimension, Sampler};
use louver_kernel::simd::{Lanes, MAX_WIDTH, Mask, Scalar, Uint, WithLanes};

#[derive(Clone, Copy, Default)]
pub struct Seed {
    /// The index of its beam, and its own number there.
    pub beam: u32,
    pub number: u32,
    /// The rest is drawn.
    key: u32,
    /// In the unit square.
    pub within_beam: Vec2,
    /// For a photon from the environment.
    pub sky: Sky,
}

#[derive(Clone, Copy, Default)]
pub struct Sky {
    pub towards: Vec3A,
    /// The radiance over the pdf.
    pub weight: Vec3A,
    pub radiance: f32,
}

impl Seed {
    pub fn new(beam: u32, number: u32) -> Self {
        Self { beam, number, ..Self::default() }
    }

    pub fn sampler(&self) -> Sampler<Scalar> {
        let one = Scalar::default();
        Sampler::new(Uint::splat(one, self.number & 0xffff), Uint::splat(one, self.key))
    }
}

pub struct Draw<'a> {
    pub seeds: &'a mut [Seed],
    pub data: &'a KernelData<'a>,
    pub seed: u32,
    pub needs_sky: bool,
}

impl WithLanes for Draw<'_> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        let Self { seeds, data, seed, needs_sky } = self;
        in_lanes!(lanes, {
            for seeds in seeds.chunks_mut(L::WIDTH) {
                let (mut beams, mut numbers) = ([0; MAX_WIDTH], [0; MAX_WIDTH]);
                seeds
                    .iter()
                    .enumerate()
                    .for_each(|(lane, own)| (beams[lane], numbers[lane]) = (own.beam, own.number));
                let (beam, number) = (Uint::load(lanes, &beams), Uint::load(lanes, &numbers));
                let key = sampler::hash(sampler::hash((beam * sampler::GOLDEN) ^ seed) + (number >> 16));
                let ([x, y], keys) = (sampler::sobol(number & 0xffff, key), key.to_array());
                let (x, y) = (x.to_array(), y.to_array());
                for (lane, own) in seeds.iter_mut().enumerate() {
                    (own.key, own.within_beam) = (keys[lane], Vec2::new(x[lane], y[lane]));
                }
                if needs_sky {
                    let u = Sampler::new(number & 0xffff, key).get_2d(Dimension::Light);
                    let sample = environment::sample(data, u, Mask::splat(lanes, true));
                    let radiances = (sample.weight.mean() * sample.pdf).to_array();
                    for (lane, own) in seeds.iter_mut().enumerate() {
                        let (towards, weight) =
                            (sample.wi.lane(lane).into(), sample.weight.lane(lane).into());
                        own.sky = Sky { towards, weight, radiance: radiances[lane] };
                    }
                }
            }
        });
    }
}
