//! Undoes OpenCV's lens distortion: from a point of the picture to the direction that lands there.

use core::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};

use crate::math::ROUNDER;
use crate::simd::{Float, Lanes, Mask, Vector};

/// Bisection finds the radial part on the right side of any fold, and Newton's method adds the rest. The steps are
/// fixed, so that no ray depends on its neighbours in a packet.
const BISECTIONS: u32 = 12;
const NEWTON_STEPS: u32 = 5;
/// Of the distance from the axis.
const TOLERANCE: f32 = 1e-4;

pub mod model {
    pub const NONE: u32 = 0;
    pub const PINHOLE: u32 = 1;
    pub const FISHEYE: u32 = 2;
    /// The point is a longitude and a latitude, in radians.
    pub const EQUIRECTANGULAR: u32 = 3;
}

/// The coefficients are those of the scene's `Distortion`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Distortion {
    /// Of [`model`].
    pub model: u32,
    pub radial: [f32; 4],
    pub rational: [f32; 4],
    pub tangential: [f32; 2],
    pub prism: [f32; 4],
    /// Up to this undistorted radius, the distorted one rises.
    pub limit: f32,
}

/// 1 + a s + b s² + c s³ + d s⁴.
#[inline(always)]
fn polynomial<L: Lanes>([a, b, c, d]: [f32; 4], s: Float<L>) -> Float<L> {
    s.mul_add(d, c).mul_add(s, b).mul_add(s, a).mul_add(s, 1.0)
}

#[inline(always)]
fn derivative<L: Lanes>([a, b, c, d]: [f32; 4], s: Float<L>) -> Float<L> {
    s.mul_add(4.0 * d, 3.0 * c).mul_add(s, 2.0 * b).mul_add(s, a)
}

impl Distortion {
    /// For a point at a depth of 1. The direction has +X right, +Y down and +Z forward, and any length. The mask says
    /// whether there is one.
    #[inline(always)]
    pub fn undo<L: Lanes>(&self, [xd, yd]: [Float<L>; 2]) -> (Vector<L>, Mask<L>) {
        if self.model == model::EQUIRECTANGULAR {
            let turns = xd * TAU.recip();
            let [ahead, right] = (turns - (turns + ROUNDER - ROUNDER)).cos_sin();
            let [level, down] = (yd * TAU.recip()).cos_sin();
            return (Vector::new(right * level, down, ahead * level), Mask::splat(xd.lanes(), true));
        }
        let Self { radial, rational, tangential: [p1, p2], prism: [s1, s2, s3, s4], limit, .. } = *self;
        let distorted = xd.mul_add(xd, yd * yd).sqrt().max(1e-20);
        let (mut below, mut step) = (xd.like(0.0), limit);
        for _ in 0..BISECTIONS {
            step *= 0.5;
            let r = below + step;
            below =
                (r * polynomial(radial, r * r)).lt(distorted * polynomial(rational, r * r)).select(r, below);
        }
        let scale = (below + 0.5 * step) / distorted;
        let (mut x, mut y, mut error) = (xd * scale, yd * scale, distorted);
        for _ in 0..NEWTON_STEPS {
            let s = x.mul_add(x, y * y);
            let divisor = polynomial(rational, s);
            let factor = polynomial(radial, s) / divisor;
            let slope = (derivative(radial, s) - factor * derivative(rational, s)) / divisor;
            let gain = factor + (y * p1 + x * p2) * 2.0;
            let (fx, fy) =
                (x * gain + s * s.mul_add(s2, s1 + p2) - xd, y * gain + s * s.mul_add(s4, s3 + p1) - yd);
            // Twice their derivatives by s.
            let a = (x * slope + s.mul_add(2.0 * s2, s1 + p2)) * 2.0;
            let b = (y * slope + s.mul_add(2.0 * s4, s3 + p1)) * 2.0;
            let (fx_x, fx_y) = (gain + x * (a + 2.0 * p2), y * a + x * (2.0 * p1));
            let (fy_x, fy_y) = (x * b + y * (2.0 * p2), gain + y * (b + 2.0 * p1));
            let determinant = fx_x * fy_y - fx_y * fy_x;
            x = x - (fx * fy_y - fy * fx_y) / determinant;
            y = y - (fy * fx_x - fx * fy_x) / determinant;
            error = determinant.gt(0.0).select(fx.abs() + fy.abs(), f32::MAX);
        }
        let radius = x.mul_add(x, y * y).sqrt().max(1e-20);
        let exists = error.lt(distorted * TOLERANCE) & radius.le(limit);
        if self.model != model::FISHEYE {
            return (Vector::new(x, y, x.like(1.0)), exists);
        }
        let [cosine, sine] = (radius * TAU.recip()).cos_sin();
        (Vector::new(x * (sine / radius), y * (sine / radius), cosine), exists)
    }
}
