//! A square of the picture and its surroundings, with one plane for each quantity, which is how lanes want it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use louver_kernel::simd::{Float, Lanes, MAX_WIDTH, Vector};
use louver_scene::film::Aov;

use super::noisy::Noisy;

pub const SIDE: usize = 64;
/// No tap reaches further.
pub const MARGIN: usize = 8;
pub const STRIDE: usize = SIDE + 2 * MARGIN;
const AREA: usize = STRIDE * STRIDE;
/// The pixels of [`Plane::patch`].
pub const PATCH: usize = 5;

/// Red, green and blue, and the variance of their mean.
pub type Estimate = [f32; 4];
/// Its index in an estimate.
pub const VARIANCE: usize = 3;
/// Keeps distances finite where there is no noise.
pub const LEAST_VARIANCE: f32 = 1e-12;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Plane([f32; AREA + MAX_WIDTH]);

impl Plane {
    /// All planes clamp an index alike, so one comparison serves for all their bounds.
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Float<L> {
        Float::load(lanes, &self.0[at.min(AREA)..])
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, value: Float<L>) {
        value.store(&mut self.0[at.min(AREA)..]);
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> f32 {
        self.0[at]
    }

    /// For `at` and then its four neighbours, a packet that starts there.
    #[inline(always)]
    pub fn patch<L: Lanes>(&self, lanes: L, at: usize) -> [Float<L>; PATCH] {
        let above = at.wrapping_sub(STRIDE).min(AREA - 2 * STRIDE);
        let mut patch = [Float::splat(lanes, 0.0); PATCH];
        for (packet, offset) in patch.iter_mut().zip([STRIDE, 0, STRIDE - 1, STRIDE + 1, 2 * STRIDE]) {
            *packet = Float::load(lanes, &self.0[above + offset..]);
        }
        patch
    }
}

/// Of the first three planes.
#[inline(always)]
pub fn vector<L: Lanes, const N: usize>(lanes: L, planes: &[Plane; N], at: usize) -> Vector<L> {
    Vector::new(planes[0].load(lanes, at), planes[1].load(lanes, at), planes[2].load(lanes, at))
}

/// Where a tile is.
#[derive(Clone, Copy)]
pub struct Place {
    pub corner: [usize; 2],
    pub picture: [usize; 2],
}

impl Place {
    /// Row by row.
    pub fn all(picture: [usize; 2]) -> Vec<Self> {
        let row = |y| (0..picture[0]).step_by(SIDE).map(move |x| Self { corner: [x, y], picture });
        (0..picture[1]).step_by(SIDE).flat_map(row).collect()
    }

    /// The tile's own columns or rows that the picture has, counted in the planes.
    #[inline(always)]
    pub fn span(self, axis: usize) -> Range<usize> {
        MARGIN..MARGIN + SIDE.min(self.picture[axis] - self.corner[axis])
    }

    /// The picture's column or row that is nearest to one of the planes'.
    #[inline(always)]
    fn nearest(self, axis: usize, at: usize) -> usize {
        (self.corner[axis] + at).saturating_sub(MARGIN).min(self.picture[axis] - 1)
    }

    /// Copies `N` floats of each pixel to the planes. Pixels are `step` floats apart, and the border ones repeat.
    pub fn load<const N: usize>(self, values: &[f32], step: usize, planes: &mut [Plane; N]) {
        let columns: [usize; STRIDE] = std::array::from_fn(|x| self.nearest(0, x) * step);
        for y in 0..STRIDE {
            let row = &values[self.nearest(1, y) * self.picture[0] * step..];
            for (x, &column) in columns.iter().enumerate() {
                for (plane, &value) in planes.iter_mut().zip(&row[column..column + N]) {
                    plane.0[y * STRIDE + x] = value;
                }
            }
        }
    }
}

/// What is known of the surfaces, almost without noise.
#[derive(Zeroable)]
pub struct Guides {
    pub albedo: [Plane; 3],
    pub normal: [Plane; 3],
    /// 1 in the picture, and 0 outside.
    pub present: Plane,
}

impl Guides {
    /// Those that the film lacks stay 0.
    pub fn load(&mut self, place: Place, noisy: &Noisy) {
        for (aov, planes) in [(Aov::Albedo, &mut self.albedo), (Aov::Normal, &mut self.normal)] {
            if let Some(first) = noisy.offset(aov) {
                place.load(&noisy.film.values[first..], noisy.film.aovs.width(), planes);
            }
        }
        let [columns, rows] = [0, 1].map(|axis| -> [f32; STRIDE] {
            std::array::from_fn(|at| f32::from(place.nearest(axis, at) + MARGIN == place.corner[axis] + at))
        });
        for (present, row) in self.present.0.as_chunks_mut().0.iter_mut().zip(rows) {
            *present = columns.map(|column| column * row);
        }
    }
}

/// Close to e to the power `-distance`, but 0 from 8 on, so that no lamp is bright enough to leak.
#[inline(always)]
pub fn falloff<L: Lanes>(distance: Float<L>) -> Float<L> {
    let base = distance.mul_add(-0.125, 1.0);
    // Smaller weights would turn denormal, and slow, in products.
    let base = base.only(base.gt(0.2));
    let square = base * base;
    let fourth = square * square;
    fourth * fourth
}
