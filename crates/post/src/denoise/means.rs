//! Non-local means with distances measured against the noise (Rousselle, Knaus and Zwicker 2012), in passes
//! whose taps lie further and further apart (Dammertz and others 2010).

use bytemuck::{Zeroable, zeroed_box};
use louver_kernel::simd::{Float, Lanes, Simd, Vector, WithLanes};
use rayon::prelude::*;

use super::noisy::Noisy;
use super::tile::{
    Estimate, Guides, LEAST_VARIANCE, MARGIN, PATCH, Place, Plane, SIDE, STRIDE, VARIANCE, falloff, vector,
};
use crate::lanes::in_lanes;

/// In taps.
const RADIUS: isize = 2;
/// The distance that noise alone accounts for.
const ALLOWANCE: f32 = 0.6;

#[derive(Clone, Copy)]
pub struct Pass {
    /// Between taps, in pixels.
    pub step: usize,
    /// What a squared difference adds to a tap's distance: of the patches, in variances; of the two pixels
    /// alone, likewise; of their normals; and of their albedos.
    pub patch: f32,
    pub pixel: f32,
    pub normal: f32,
    pub albedo: f32,
    /// The share of a pixel's variance that is taken from its neighbours.
    pub pooling: f32,
}

#[derive(Zeroable)]
struct Tile {
    guides: Guides,
    noisy: [Plane; 4],
    grey: Plane,
    pooled: Plane,
    out: [Plane; 4],
}

impl Pass {
    /// Fills `out` with the filtered `pixels`, and the variance that is left.
    pub fn run(self, simd: Simd, noisy: &Noisy, pixels: &[Estimate], out: &mut [Estimate]) {
        let (width, places) = (noisy.size[0], Place::all(noisy.size));
        let mut rows_of: Vec<Vec<&mut [Estimate]>> = places.iter().map(|_| Vec::new()).collect();
        for (y, row) in out.chunks_mut(width).enumerate() {
            let tiles = rows_of[y / SIDE * width.div_ceil(SIDE)..].iter_mut();
            tiles.zip(row.chunks_mut(SIDE)).for_each(|(rows, part)| rows.push(part));
        }
        places.into_par_iter().zip(rows_of).for_each_init(zeroed_box::<Tile>, |tile, (place, rows)| {
            tile.guides.load(place, noisy);
            place.load(pixels.as_flattened(), 4, &mut tile.noisy);
            in_lanes(simd, Filter { pass: self, place, tile });
            for (y, row) in rows.into_iter().enumerate() {
                for (x, pixel) in row.iter_mut().enumerate() {
                    *pixel = tile.out.each_ref().map(|plane| plane.get((y + MARGIN) * STRIDE + x + MARGIN));
                }
            }
        });
    }
}

struct Filter<'a> {
    pass: Pass,
    place: Place,
    tile: &'a mut Tile,
}

impl WithLanes for Filter<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { pass, place, tile } = self;
        for at in (STRIDE + 1..(STRIDE - 1) * STRIDE - 1).step_by(L::WIDTH) {
            tile.grey.store(at, vector(lanes, &tile.noisy, at).mean());
            // A mean of fourth roots, which one firefly cannot sway.
            let around = tile.noisy[VARIANCE].patch(lanes, at);
            let mut sum = around[0].like(0.0);
            for value in around {
                sum = sum + value.sqrt().sqrt();
            }
            let root = sum * (1.0 / PATCH as f32);
            let pooled = around[0].lerp(root * root * root * root, sum.like(pass.pooling));
            tile.pooled.store(at, pooled + LEAST_VARIANCE);
        }
        for y in place.span(1) {
            for x in place.span(0).step_by(L::WIDTH) {
                let (color, variance) = pass.mean_at(lanes, tile, y * STRIDE + x);
                for (plane, value) in tile.out.iter_mut().zip([color.x, color.y, color.z, variance]) {
                    plane.store(y * STRIDE + x, value);
                }
            }
        }
    }
}

impl Pass {
    #[inline(always)]
    fn mean_at<L: Lanes>(self, lanes: L, tile: &Tile, at: usize) -> (Vector<L>, Float<L>) {
        let guides = &tile.guides;
        let (greys, variances) = (tile.grey.patch(lanes, at), tile.pooled.patch(lanes, at));
        let (albedo, normal) = (vector(lanes, &guides.albedo, at), vector(lanes, &guides.normal, at));
        let color = vector(lanes, &tile.noisy, at);
        let (mut sum, mut variance) = (color, tile.noisy[VARIANCE].load(lanes, at));
        let mut total = variance.like(1.0);
        for dy in -RADIUS..=RADIUS {
            for dx in -RADIUS..=RADIUS {
                if !(1..2 * RADIUS * RADIUS).contains(&(dx * dx + dy * dy)) {
                    continue;
                }
                let tap = at.wrapping_add_signed((dy * STRIDE as isize + dx) * self.step as isize);
                let (other_greys, other_variances) =
                    (tile.grey.patch(lanes, tap), tile.pooled.patch(lanes, tap));
                let mut patch = total.like(0.0);
                for i in 0..PATCH {
                    let difference = greys[i] - other_greys[i];
                    patch = patch + difference * difference / (variances[i] + other_variances[i]);
                }
                let other = vector(lanes, &tile.noisy, tap);
                let [colors, albedos, normals] = [
                    other - color,
                    vector(lanes, &guides.albedo, tap) - albedo,
                    vector(lanes, &guides.normal, tap) - normal,
                ];
                // A calm pixel takes nothing from a wild one.
                let pixel = colors.dot(colors) / (variances[0] + other_variances[0].min(variances[0]));
                let light = patch
                    .mul_add(self.patch / PATCH as f32, pixel.mul_add(self.pixel / 3.0, -ALLOWANCE))
                    .max(0.0);
                let distance = normals
                    .dot(normals)
                    .mul_add(self.normal, albedos.dot(albedos).mul_add(self.albedo, light));
                let weight = falloff(distance) * guides.present.load(lanes, tap);
                sum = other.scale_add(weight, sum);
                variance = tile.noisy[VARIANCE].load(lanes, tap).mul_add(weight * weight, variance);
                total = total + weight;
            }
        }
        let share = total.recip();
        (sum * share, variance * share * share)
    }
}
