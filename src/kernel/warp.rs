//! From the unit square to disks and directions.

use crate::simd::{Float, Lanes, Vector};

/// Three perpendicular unit vectors.
#[derive(Clone, Copy)]
pub struct Basis<L: Lanes> {
    /// Two tangents, then the normal.
    pub axes: [Vector<L>; 3],
}

impl<L: Lanes> Basis<L> {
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
    pub fn local(&self, vector: Vector<L>) -> Vector<L> {
        vector.by_rows(&self.axes)
    }

    #[inline(always)]
    pub fn world(&self, vector: Vector<L>) -> Vector<L> {
        vector.by_columns(&self.axes)
    }
}

/// The point at `radius` and `turn` around the Z axis, at height `z`.
#[inline(always)]
pub fn on_circle<L: Lanes>(radius: Float<L>, turn: Float<L>, z: Float<L>) -> Vector<L> {
    let [x, y] = (turn - 0.5).cos_sin();
    Vector::new(x * radius, y * radius, z)
}

/// Around +Z, with a density of the cosine over π.
#[inline(always)]
pub fn cosine<L: Lanes>([u, v]: [Float<L>; 2]) -> Vector<L> {
    on_circle(u.sqrt(), v, u.complement().sqrt())
}

/// Evenly over the directions around +Z whose cosine is above `1 - extent`.
#[inline(always)]
pub fn cone<L: Lanes>(extent: Float<L>, [u, v]: [Float<L>; 2]) -> Vector<L> {
    let drop = extent * u;
    on_circle((drop * (-drop + 2.0)).max(0.0).sqrt(), v, drop.complement())
}

/// The weight of a sample drawn with density `own`, when another way would have had `other` (Veach and
/// Guibas 1995). An `own` of 0 marks a sample that no other way can draw.
#[inline(always)]
pub fn power_heuristic<L: Lanes>(own: Float<L>, other: Float<L>) -> Float<L> {
    let ratio = (other / own).min(1e18);
    own.gt(0.0).select(ratio.mul_add(ratio, 1.0).recip(), 1.0)
}
