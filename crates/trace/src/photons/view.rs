//! What a camera sees, from a small picture: how bright it is, and where light would show in it.

use std::f32::consts::TAU;

use glam::Vec3A;
use louver_kernel::camera::Lens;
use louver_kernel::data::KernelData;
use louver_kernel::layout::{Caustics, feature, tier};
use louver_kernel::lights::photons;
use louver_kernel::math::NONE;
use louver_kernel::params::{KernelParams, mode};
use louver_kernel::path::{Paths, Vertices, history};
use louver_kernel::simd::{BATCH, Simd, baseline};
use louver_kernel::tile::Tile;
use rayon::prelude::*;

use super::map::{PhotonMap, Point, Spread};
use crate::Launch;
use crate::cpu::Surveyor;
use crate::world::{InPlace, brightness};

const PIXELS: f64 = 4096.0;
/// It sees this much more than the camera, so that photons thin out only beyond the frame. Their radii grow there.
const WIDER: f32 = 1.1;
const BOUNCES: u32 = 8;
/// Light that shows only after a rough bounce needs fewer photons.
pub const INDIRECT_WEIGHT: f32 = 0.25;
/// The brightest share of the samples, which are lamps and fireflies, counts as no brighter than the rest.
const OUTLIERS: f32 = 0.02;
/// Of the importance, this much is spread far around what is seen, and leads the beams towards it.
const HALO: f32 = 0.02;

/// Of a pilot picture, which no setting changes but the frame's shape.
pub fn pilot<'a>(launch: &Launch<'a>) -> Launch<'a> {
    let small = launch.resized(PIXELS);
    let mut lens = small.params.lens;
    [lens.right, lens.down] = [lens.right, lens.down].map(|step| step.map(|x| x * WIDER));
    let params = KernelParams {
        lens,
        grid_side: 1.0,
        seed: 0,
        bounces: BOUNCES,
        flags: mode::PATH
            | mode::SHOWS_ENVIRONMENT
            | mode::CAUSTICS
            | launch.params.flags & (mode::CULLS | mode::MOTION | mode::CAMERA_MOTION),
        background: [0.0; 3],
        behind_tint: [0.0; 3],
        clamp: f32::INFINITY,
        caustics: Caustics { ceiling: f32::MAX, roots: [NONE; 2], volume_roots: [NONE; 2], coarse_pmf: 1.0 },
        ..launch.params
    };
    Launch { params, photons: None, ..small }
}

pub struct View {
    /// The mean of the surfaces in it, without caustics that only photons find.
    pub radiance: f32,
    lens: Lens,
    pixels: f32,
    /// The middle of what is seen, and its usual distance from there and from the camera.
    middle: Vec3A,
    radius: f32,
    distance: f32,
    /// Where its paths scatter, on surfaces and in media, each with its weight in the picture's mean.
    points: [Vec<Point>; 2],
}

/// For each unit of area or of volume, the weight in the picture's mean of the radiance that leaves a point.
pub struct Importance<'a> {
    view: &'a View,
    maps: [PhotonMap; 2],
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<_> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

impl View {
    /// Nothing if it sees no surface that a photon could light. It runs on the current rayon pool.
    pub fn of(simd: Simd, pilot: &Launch) -> Option<Self> {
        let ([width, height], step) = (pilot.size, BATCH as u32 / 4);
        let pixels = (width * height) as f32;
        let tile =
            |y, x: u32| Tile { x, y, width: step.min(width - x), height: 4, first_sample: 0, samples: 1 };
        let tiles =
            (0..height).step_by(4).flat_map(|y| (0..width).step_by(step as usize).map(move |x| tile(y, x)));
        let trace = |surveyor: &mut Surveyor, tile| {
            let (data, mut points, mut has_hit) = (surveyor.data(), Vec::new(), [false; BATCH]);
            let (colors, _) = surveyor.sample(tile, &mut |paths: &Paths, vertices: &Vertices| {
                for ray in 0..paths.rays.len() {
                    has_hit[paths.rays.source.get(ray) as usize] = true;
                    let features = data.materials.at(vertices.material.get(ray)).features;
                    if features & (feature::DELTA | feature::UNLIT) == 0 {
                        let is_direct = paths.history.get(ray) & history::TIER < tier::ROUGH;
                        let weight = if is_direct { 1.0 } else { INDIRECT_WEIGHT };
                        let power = brightness(paths.throughput.get(ray)) * weight / pixels;
                        points.push((
                            is_direct,
                            features & feature::PHASE != 0,
                            Point { position: vertices.position.get(ray), power, index: 0, cosine: 1.0 },
                        ));
                    }
                }
            });
            (
                points,
                Vec::from_iter((0..BATCH).filter(|&at| has_hit[at]).map(|at| brightness(colors.get(at)))),
            )
        };
        let (points, radiances): (Vec<_>, Vec<_>) =
            Vec::from_iter(tiles).into_par_iter().map_init(|| Surveyor::new(simd, pilot), trace).unzip();

        let (mut points, mut radiances) = (points.concat(), radiances.concat());
        points.retain(|(.., point)| point.power.is_normal());
        let seen = || {
            points.iter().filter(|(is_direct, ..)| *is_direct).map(|(.., point)| Vec3A::from(point.position))
        };
        seen().next()?;
        radiances.sort_by(f32::total_cmp);
        let brightest = radiances[((1.0 - OUTLIERS) * radiances.len() as f32) as usize];
        let middle = Vec3A::from([0, 1, 2].map(|axis| median(seen().map(|point| point[axis]))));
        let lens = pilot.params.lens;
        Some(Self {
            radiance: radiances.iter().map(|radiance| radiance.min(brightest)).sum::<f32>()
                / radiances.len() as f32,
            lens,
            pixels,
            middle,
            radius: median(seen().map(|point| point.distance(middle))),
            distance: median(seen().map(|point| point.distance(lens.position.into()))),
            points: [false, true]
                .map(|wanted| points.iter().filter(|own| own.1 == wanted).map(|own| own.2).collect()),
        })
    }

    /// Of a square with the area of the picture, at the distance of `point`.
    pub fn side_at(&self, point: Vec3A) -> f32 {
        let side = Vec3A::from(self.lens.down).length() * self.pixels.sqrt();
        if self.lens.orthographic != 0 {
            side
        } else {
            side * point.distance(self.lens.position.into()).max(self.distance)
        }
    }

    pub fn importance(&self) -> Importance<'_> {
        let map = |is_volume: bool| {
            let spread = Spread { overlap: 8.0, is_volume, widest: &|point| self.side_at(point) };
            PhotonMap::of_points(&mut self.points[usize::from(is_volume)].clone(), &spread)
        };
        Importance { view: self, maps: [false, true].map(map) }
    }
}

impl Importance<'_> {
    pub fn at(&self, point: [f32; 3], is_volume: bool) -> f32 {
        let map = &self.maps[usize::from(is_volume)];
        match map.roots[0] {
            NONE => 0.0,
            root => {
                photons::pick(
                    baseline(),
                    &map.added_to(KernelData::default(), &mut InPlace),
                    root,
                    point,
                    [0.0; 2],
                )
                .weight
            }
        }
    }

    pub fn halo_at(&self, point: [f32; 3], is_volume: bool) -> f64 {
        let View { middle, radius, .. } = *self.view;
        let radius = f64::from(radius.max(0.01 * self.view.side_at(middle)));
        let distance = radius.hypot(middle.distance(point.into()).into());
        f64::from(HALO / TAU) * if is_volume { radius / distance } else { radius }
            / (distance * distance * distance)
    }
}
