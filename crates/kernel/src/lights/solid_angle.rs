//! Directions spread evenly over what a triangle or a parallelogram fills of a point's view.

use core::f32::consts::PI;

use crate::sampler::remap;
use crate::simd::{Float, Lanes, Mask, Vector};

/// A flat emitter as a point sees it.
pub struct SphericalPolygon<L: Lanes> {
    /// Unit vectors. The second triangle of a parallelogram has the fourth in place of the first.
    corners: [Vector<L>; 4],
    /// Of each triangle, half of its solid angle in turns.
    halves: [Float<L>; 2],
}

/// The tangent of half of a triangle's solid angle is `volume` over the sum of the other two (Van Oosterom and
/// Strackee 1983).
#[inline(always)]
fn terms<L: Lanes>([a, b, c]: [Vector<L>; 3]) -> [Float<L>; 3] {
    let volume = a.dot((b - a).cross(c - a)).abs();
    [volume, c.dot(a + b), a.dot(b) + 1.0]
}

#[inline(always)]
fn half_angle<L: Lanes>(corners: [Vector<L>; 3]) -> Float<L> {
    let [volume, first, second] = terms(corners);
    volume.angle_over(first + second)
}

impl<L: Lanes> SphericalPolygon<L> {
    /// `corner` is relative to the point.
    #[inline(always)]
    pub fn new(corner: Vector<L>, [along, across]: [Vector<L>; 2], is_parallelogram: Mask<L>) -> Self {
        let (a, b, c) = (corner.normalize(), (corner + along).normalize(), (corner + across).normalize());
        let mut polygon = Self { corners: [a, b, c, a], halves: [half_angle([a, b, c]), a.x.like(0.0)] };
        if is_parallelogram.any() {
            let opposite = (corner + along + across).normalize();
            polygon.corners[3] = opposite;
            polygon.halves[1] = half_angle([opposite, b, c]).only(is_parallelogram);
        }
        polygon
    }

    #[inline(always)]
    pub fn solid_angle(&self) -> Float<L> {
        (self.halves[0] + self.halves[1]) * (4.0 * PI)
    }

    /// Arvo's (1995) map, in the form of Peters (2021).
    #[inline(always)]
    pub fn sample(&self, [u, v]: [Float<L>; 2]) -> Vector<L> {
        let ([first, b, c, opposite], [half, other_half]) = (self.corners, self.halves);
        let share = half / (half + other_half);
        let is_second = u.ge(share);
        let a = opposite.where_else(is_second, first);
        let u = remap(u, share.only(is_second), is_second.select(share.complement(), share));
        let [volume, g1, g2] = terms([a, b, c]);
        let [cosine, sine] = (u * is_second.select(other_half, half)).cos_sin();
        // The corner that takes the place of `c` in a triangle of the chosen area is `a`, mirrored about this.
        let middle = a.scale_add(volume * cosine - g1 * sine, c * (g2 * sine));
        let end = middle.scale_add(a.dot(middle) * 2.0 / middle.dot(middle).max(1e-30), -a);
        // Along the arc from `b` to there. Versines keep their precision where it is short.
        let chord = end - b;
        let whole = chord.dot(chord) * 0.5;
        let versine = whole * v;
        let reach = (v * (-versine + 2.0) / (-whole + 2.0).max(1e-12)).sqrt();
        b.scale_add(versine.complement() - reach * whole.complement(), end * reach).normalize()
    }
}
