//! Weighted first-order regression on the guides (Bitterli and others 2016).
//!
//! Around a pixel, the colour is fitted as a linear function of position, albedo and normal, to those
//! neighbours that a first estimate shows to be lit alike. The fit then predicts all of them, and each pixel
//! takes the weighted mean of its predictions. So detail that the guides have survives a wide window.

use bytemuck::{Zeroable, zeroed_box};
use louver_kernel::simd::{Float, Lanes, Simd, Vector, WithLanes};
use louver_scene::error::Result;
use louver_scene::storage::Storage;
use rayon::prelude::*;

use super::noisy::Noisy;
use super::tile::{
    Estimate, Guides, LEAST_VARIANCE, MARGIN, Place, Plane, SIDE, STRIDE, VARIANCE, falloff, vector,
};
use crate::lanes::in_lanes;

/// A constant, the position, the albedo and the normal.
const TERMS: usize = 9;
const TAPS: usize = 49;
/// Fits are made on every second row; their predictions cover the rest.
const ROW_STEP: usize = 2;
/// Of the taps, in pixels.
const REACH: f32 = 7.0;
/// They keep the factors of the terms small where the window says little about them.
const RIDGES: [f32; TERMS] = [1e-6, 1.25, 1.25, 0.0025, 0.0025, 0.0025, 0.006, 0.006, 0.006];
/// The weight of the first estimate among a pixel's predictions.
const PILOT_WEIGHT: f32 = 2.4;
/// A squared difference in light counts against these multiples of the variances before and after the first
/// estimate.
const TOLERANCES: [f32; 2] = [5.0, 60.0];
const NORMAL_DISTANCE: f32 = 0.5;
/// A pixel brighter than this multiple of its first estimate is a firefly, which a fit would turn into a blotch.
const CEILING: f32 = 6.5;

type Terms<L> = [Float<L>; TERMS];

#[derive(Zeroable)]
struct Tile {
    guides: Guides,
    noisy: [Plane; 4],
    pilot: [Plane; 4],
    tolerance: Plane,
}

/// Weighted sums of the predictions of one tile's fits, and of their weights. They reach into its margin.
type Predictions = [Plane; 4];

/// A sunflower's seeds, closer together near the middle, sorted so that each is in another row than the last.
fn taps() -> [[isize; 2]; TAPS] {
    const GOLDEN_ANGLE: f32 = 2.399_963;
    let mut taps = [[0; 2]; TAPS];
    let mut count = 0;
    for seed in 0.. {
        // A seed that falls on a taken pixel tries again, a little further out.
        let radius = REACH * count as f32 / TAPS as f32 + 0.01 * (seed - count) as f32;
        let (sin, cos) = (seed as f32 * GOLDEN_ANGLE).sin_cos();
        let tap = [cos, sin].map(|x| (x * radius.min(MARGIN as f32)).round() as isize);
        if !taps[..count].contains(&tap) {
            taps[count] = tap;
            count += 1;
        }
        if count == TAPS {
            break;
        }
    }
    taps.sort();
    taps
}

/// Fits `pixels` with weights from `pilot`, and replaces the latter's colours.
pub fn refine(simd: Simd, noisy: &Noisy, pixels: &[Estimate], pilot: &mut [Estimate]) -> Result<()> {
    let (taps, places) = (&taps(), Place::all(noisy.size));
    let mut tiles = Storage::<Predictions>::zeroed(places.len())?;
    places.par_iter().zip(&mut tiles[..]).for_each_init(zeroed_box::<Tile>, |tile, (&place, predictions)| {
        tile.guides.load(place, noisy);
        place.load(pixels.as_flattened(), 4, &mut tile.noisy);
        place.load(pilot.as_flattened(), 4, &mut tile.pilot);
        in_lanes(simd, Fits { place, taps, tile, predictions });
    });

    // Tiles overlap, and are summed in a fixed order.
    let (width, columns) = (noisy.size[0], noisy.size[0].div_ceil(SIDE));
    pilot.par_chunks_mut(width).enumerate().for_each_init(Vec::new, |sums, (y, row)| {
        sums.clear();
        sums.resize(columns * SIDE + 2 * MARGIN, [0.0; 4]);
        let near =
            y.saturating_sub(MARGIN) / SIDE * columns..tiles.len().min(((y + MARGIN) / SIDE + 1) * columns);
        for (place, predictions) in places[near.clone()].iter().zip(&tiles[near]) {
            let start = (y + MARGIN - place.corner[1]) * STRIDE;
            for (x, sum) in sums[place.corner[0]..][..STRIDE].iter_mut().enumerate() {
                sum.iter_mut().zip(predictions).for_each(|(sum, plane)| *sum += plane.get(start + x));
            }
        }
        for (pixel, sum) in row.iter_mut().zip(&sums[MARGIN..]) {
            for channel in 0..3 {
                pixel[channel] = (sum[channel] + PILOT_WEIGHT * pixel[channel]) / (sum[3] + PILOT_WEIGHT);
            }
        }
    });
    Ok(())
}

struct Fits<'a> {
    place: Place,
    taps: &'a [[isize; 2]; TAPS],
    tile: &'a mut Tile,
    predictions: &'a mut Predictions,
}

impl WithLanes for Fits<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { place, taps, tile, predictions } = self;
        for at in (0..STRIDE * STRIDE).step_by(L::WIDTH) {
            let [before, after] =
                [tile.noisy[VARIANCE].load(lanes, at), tile.pilot[VARIANCE].load(lanes, at)];
            tile.tolerance
                .store(at, before.mul_add(TOLERANCES[0], after.mul_add(TOLERANCES[1], LEAST_VARIANCE)));
            let (ceiling, color) =
                (vector(lanes, &tile.pilot, at).mean() * CEILING, vector(lanes, &tile.noisy, at));
            let color = color * (ceiling / color.mean().max(1e-12)).min(1.0);
            for (plane, value) in tile.noisy.iter_mut().zip([color.x, color.y, color.z]) {
                plane.store(at, value);
            }
        }
        let zero = Float::splat(lanes, 0.0);
        let mut window = Window { terms: [[zero; TERMS]; TAPS], colors: [Vector::grey(zero); TAPS] };
        for y in place.span(1).step_by(ROW_STEP) {
            for x in place.span(0).step_by(L::WIDTH) {
                let at = y * STRIDE + x;
                window.gather(lanes, tile, taps, at);
                let model = window.fit();
                for (terms, &tap) in window.terms.iter().zip(taps) {
                    let mut color = Vector::grey(zero);
                    for (&term, factors) in terms.iter().zip(&model) {
                        color = factors.scale_add(term, color);
                    }
                    let (color, at) = (color * terms[0], offset(at, tap));
                    let values = [color.x.max(0.0), color.y.max(0.0), color.z.max(0.0), terms[0] * terms[0]];
                    for (plane, value) in predictions.iter_mut().zip(values) {
                        plane.store(at, plane.load(lanes, at) + value);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn offset(at: usize, [dx, dy]: [isize; 2]) -> usize {
    at.wrapping_add_signed(dy * STRIDE as isize + dx)
}

/// The taps around a packet of pixels, each scaled by the root of its weight.
struct Window<L: Lanes> {
    terms: [Terms<L>; TAPS],
    colors: [Vector<L>; TAPS],
}

impl<L: Lanes> Window<L> {
    #[inline(always)]
    fn gather(&mut self, lanes: L, tile: &Tile, taps: &[[isize; 2]; TAPS], at: usize) {
        let guides = &tile.guides;
        let (albedo, normal) = (vector(lanes, &guides.albedo, at), vector(lanes, &guides.normal, at));
        let (pilot, tolerance) = (vector(lanes, &tile.pilot, at), tile.tolerance.load(lanes, at));
        let present = guides.present.load(lanes, at);
        for (index, &tap) in taps.iter().enumerate() {
            let (other, [dx, dy]) = (offset(at, tap), tap.map(|pixels| pixels as f32));
            let [light, a, n] = [
                vector(lanes, &tile.pilot, other) - pilot,
                vector(lanes, &guides.albedo, other) - albedo,
                vector(lanes, &guides.normal, other) - normal,
            ];
            let light = light.dot(light) / tolerance.min(tile.tolerance.load(lanes, other));
            let distance = n.dot(n).mul_add(NORMAL_DISTANCE, a.dot(a) + light);
            let root = falloff(distance) * guides.present.load(lanes, other) * present;
            let (a, n) = (a * root, n * root);
            self.terms[index] = [root, root * dx, root * dy, a.x, a.y, a.z, n.x, n.y, n.z];
            self.colors[index] = vector(lanes, &tile.noisy, other) * root;
        }
    }

    /// The factors of the terms, by the normal equations with a ridge.
    #[inline(always)]
    fn fit(&self) -> [Vector<L>; TERMS] {
        let zero = self.terms[0][0].like(0.0);
        let (mut matrix, mut model) = ([[zero; TERMS]; TERMS], [Vector::grey(zero); TERMS]);
        macro_rules! rows {
            ($($row:literal)*) => { $((matrix[$row], model[$row]) = self.equation::<$row>();)* };
        }
        rows!(0 1 2 3 4 5 6 7 8);

        // Gaussian elimination needs no pivoting, since the matrix is positive definite.
        for row in 0..TERMS {
            let pivot = (matrix[row][row].max(0.0) + RIDGES[row]).recip();
            matrix[row][row] = pivot;
            for below in row + 1..TERMS {
                let factor = -(matrix[row][below] * pivot);
                let (upper, lower) = matrix.split_at_mut(below);
                for (entry, above) in lower[0].iter_mut().zip(&upper[row]).skip(below) {
                    *entry = above.mul_add(factor, *entry);
                }
                model[below] = model[row].scale_add(factor, model[below]);
            }
        }
        for row in (0..TERMS).rev() {
            for column in row + 1..TERMS {
                model[row] = model[column].scale_add(-matrix[row][column], model[row]);
            }
            model[row] = model[row] * matrix[row][row];
        }
        model
    }

    /// One row, from its diagonal on. Its number is a constant so that the sums stay in registers.
    #[inline(always)]
    fn equation<const ROW: usize>(&self) -> (Terms<L>, Vector<L>) {
        let zero = self.terms[0][0].like(0.0);
        let (mut products, mut right) = ([zero; TERMS], Vector::grey(zero));
        for (terms, color) in self.terms.iter().zip(&self.colors) {
            for column in ROW..TERMS {
                products[column] = terms[column].mul_add(terms[ROW], products[column]);
            }
            right = color.scale_add(terms[ROW], right);
        }
        (products, right)
    }
}
