//! Texture coordinates that follow from a point of the world: projections, and solid patterns whose value is the u
//! of a ramp.

use core::f32::consts::TAU;

use crate::data::KernelData;
use crate::in_lanes;
use crate::layout::{Mapping, mapping};
use crate::noise::fbm;
use crate::simd::{Float, Lanes, Scalar, Vector};

impl Mapping {
    #[inline(always)]
    fn turn<L: Lanes>(&self, vector: Vector<L>) -> Vector<L> {
        vector.by_rows(&Vector::splat_rows(vector.lanes(), self.rows))
    }

    /// For a surface with this `normal`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn coordinates<L: Lanes>(&self, point: &Vector<L>, normal: &Vector<L>) -> [Float<L>; 2] {
        in_lanes!(point.lanes(), {
            let local = self.turn(*point) + Vector::splat(point.lanes(), self.shift);
            let value = match self.kind {
                mapping::PLANAR => return [local.x, local.y],
                mapping::CYLINDRICAL => return [local.y.angle_over(local.x) + 0.5, local.z],
                mapping::SPHERICAL | mapping::PERSPECTIVE => return self.of_direction(local),
                mapping::FACING => self.turn(*normal).x.abs(),
                mapping::CHECKER => {
                    let cell = local.plus(1e-4).floor();
                    ((cell.x + cell.y + cell.z).to_integer() & 1).signed_to_float()
                }
                _ => self.noise(local),
            };
            [value, value.like(0.5)]
        })
    }

    #[inline(always)]
    fn noise<L: Lanes>(&self, point: Vector<L>) -> Float<L> {
        let mut value = point.x;
        // One call, since a GPU has it inline. Wind is waves, times the strength of a coarser noise.
        for part in 0..1 + u32::from(self.kind == mapping::WINDY) {
            let (scale, octaves) = if part == 0 { (1.0, self.octaves) } else { (0.1, 3) };
            let sum = fbm(&(point * scale), octaves, self.gain, self.kind == mapping::TURBULENCE);
            value = if part == 0 { sum } else { value * sum.abs() };
        }
        if self.kind != mapping::MARBLE {
            return value;
        }
        let turns = value.mul_add(self.variation, point.y) * TAU.recip();
        (turns - (turns + 0.5).floor()).cos_sin()[1].mul_add(0.5, 0.5)
    }

    /// For a spherical or a perspective one.
    #[inline(always)]
    fn of_direction<L: Lanes>(&self, Vector { x, y, z }: Vector<L>) -> [Float<L>; 2] {
        if self.kind == mapping::PERSPECTIVE {
            let inverse = z.max(1e-20).recip();
            return [x * inverse, y * inverse];
        }
        let around = y.angle_over(x);
        [x.mul_add(x, y * y).sqrt().angle_over(z) * 2.0, around + around.lt(0.0).select(1.0, 0.0)]
    }
}

/// In the picture of a light, for a `direction` away from it.
#[inline(always)]
pub fn of_direction(data: &KernelData, mapping: u32, direction: [f32; 3]) -> [f32; 2] {
    let mapping = data.mappings.at(mapping);
    let [u, v] = mapping.of_direction(mapping.turn(Vector::<Scalar>::of(direction)));
    [u.lane(0), v.lane(0)]
}
