//! From the unit square to disks and directions.

use crate::simd::{Float, Lanes, Vector};

/// Three perpendicular unit vectors.
#[derive(Clone, Copy)]
pub struct Frame<L: Lanes> {
    /// Two tangents, then the normal.
    pub axes: [Vector<L>; 3],
}

impl<L: Lanes> Frame<L> {
    /// Duff et al. 2017.
    #[inline(always)]
    pub fn around(normal: Vector<L>) -> Self {
        let Vector { x, y, z } = normal;
        let sign = z.like(1.0).flip_by(z);
        let a = -(sign + z).recip();
        let b = x * y * a;
        let tangent = Vector::new((x * x * a).mul_add(sign, 1.0), b * sign, -(x * sign));
        Self { axes: [tangent, Vector::new(b, (y * y).mul_add(a, sign), -y), normal] }
    }

    #[inline(always)]
    pub fn normal(&self) -> Vector<L> {
        self.axes[2]
    }

    #[inline(always)]
    pub fn to_local(&self, vector: Vector<L>) -> Vector<L> {
        vector.by_rows(&self.axes)
    }

    #[inline(always)]
    pub fn to_world(&self, vector: Vector<L>) -> Vector<L> {
        vector.by_columns(&self.axes)
    }
}

/// The point at `radius` and `turn` around the Z axis, at height `z`.
#[inline(always)]
pub fn on_circle<L: Lanes>(radius: Float<L>, turn: Float<L>, z: Float<L>) -> Vector<L> {
    let [x, y] = (turn - 0.5).cos_sin();
    Vector::new(x * radius, y * radius, z)
}

/// Around +Z, with a pdf of the cosine over π.
#[inline(always)]
pub fn cosine_hemisphere<L: Lanes>([u, v]: [Float<L>; 2]) -> Vector<L> {
    on_circle(u.sqrt(), v, u.complement().sqrt())
}

/// Evenly over the directions around +Z whose cosine is above `1 - extent`.
#[inline(always)]
pub fn uniform_cone<L: Lanes>(extent: Float<L>, [u, v]: [Float<L>; 2]) -> Vector<L> {
    let drop = extent * u;
    on_circle((drop * (-drop + 2.0)).max(0.0).sqrt(), v, drop.complement())
}

/// The MIS weight of a sample drawn with `pdf`, when another strategy would have had `other_pdf` (Veach and
/// Guibas 1995). A `pdf` of 0 marks a delta sample, which no other can draw.
#[inline(always)]
pub fn power_heuristic<L: Lanes>(pdf: Float<L>, other_pdf: Float<L>) -> Float<L> {
    let ratio = (other_pdf / pdf).min(1e18);
    pdf.gt(0.0).select(ratio.mul_add(ratio, 1.0).recip(), 1.0)
}
