//! Bounds on a whole batch of rays, which rule most shapes out before any ray is tested.
//!
//! Every test allows for more rounding than the exact one can suffer, so it never changes a result.

use glam::Vec3A;

use crate::kernel::ray::{OFF, Rays};
use crate::math::{Aabb, ROUNDING_BOUND};
use crate::simd::{Column3, Float, Lanes, Vector};
use crate::world::layout::{Rectangle, Sphere};

/// A generous share of any magnitude, for rounding.
const SLACK: f32 = 16.0 * ROUNDING_BOUND;

pub struct Beam {
    origins: Aabb,
    directions: Aabb,
    reach: f32,
    /// A ray down the middle. At distance t, every ray is within `radius + t · spread` of it.
    start: Vec3A,
    axis: Vec3A,
    radius: f32,
    spread: f32,
}

impl Beam {
    /// Around the rays that are on, if any is.
    #[inline(always)]
    pub fn around<L: Lanes>(lanes: L, rays: &Rays) -> Option<Self> {
        let mut reach = Float::splat(lanes, OFF);
        for at in rays.packets::<L>() {
            reach = reach.max(rays.reach.load(lanes, at));
        }
        let first_on = rays.reach.values()[..rays.count].iter().position(|&reach| reach >= 0.0)?;
        let origins = bounds(lanes, rays, &rays.origin, first_on);
        let (directions, reach) = (bounds(lanes, rays, &rays.direction, first_on), reach.reduce_max());
        let (start, middle) = ((origins.min + origins.max) * 0.5, (directions.min + directions.max) * 0.5);
        let axis = middle.normalize_or(Vec3A::X);
        let radius = origins.size().length() * 0.5 + SLACK * start.abs().max_element();
        let spread = (directions.max - axis).max(axis - directions.min).length() + SLACK;
        Some(Self { origins, directions, reach, start, axis, radius, spread })
    }

    #[inline(always)]
    pub fn may_hit_sphere(&self, sphere: &Sphere) -> bool {
        let (to_center, radius) =
            (Vec3A::from(sphere.center) - self.start, (self.radius + sphere.radius) * (1.0 + SLACK));
        let furthest = self.reach.min(to_center.length() + radius);
        let nearest_approach = self.axis * to_center.dot(self.axis).min(furthest).max(0.0);
        to_center.distance(nearest_approach) <= (radius + furthest * self.spread) * (1.0 + SLACK)
    }

    #[inline(always)]
    pub fn may_hit_rectangle(&self, rectangle: &Rectangle) -> bool {
        let normal = Vec3A::from(rectangle.normal);
        let [mut low, mut high] = along(self.origins, normal, -rectangle.height);
        let [mut sink, mut rise] = along(self.directions, normal, 0.0);
        if high < 0.0 {
            // Mirrored, so that the rays start above the plane.
            (low, high, sink, rise) = (-high, -low, -rise, -sink);
        }
        if low <= 0.0 {
            return true;
        }
        let earliest = low / -sink * (1.0 - SLACK);
        if sink >= 0.0 || earliest > self.reach {
            return false;
        }
        let latest = if rise < 0.0 { self.reach.min(high / -rise * (1.0 + SLACK)) } else { self.reach };
        let Aabb { min, max } = self.directions;
        let (min, max) = ((min * earliest).min(min * latest), (max * earliest).max(max * latest));
        let crossings = Aabb { min: self.origins.min + min, max: self.origins.max + max };
        let pad = (self.start.abs().max_element() + self.radius + latest) * SLACK;
        let beyond = |pair: usize| {
            let padded = Aabb { min: crossings.min - pad, max: crossings.max + pad };
            let [least, most] = along(padded, rectangle.axes[pair].into(), rectangle.shifts[pair]);
            least > 1.0 + SLACK || most < -1.0 - SLACK
        };
        // Rays that may run along the plane for ever would overflow these bounds.
        latest > 1e15 || !(beyond(0) || beyond(1))
    }
}

/// The range of `axis · point + shift` over a box, as either this or the lanes' arithmetic might round it.
#[inline(always)]
fn along(points: Aabb, axis: Vec3A, shift: f32) -> [f32; 2] {
    let (a, b) = (points.min * axis, points.max * axis);
    let (least, most, error) = (a.min(b), a.max(b), ROUNDING_BOUND / 2.0);
    [(least - least.abs() * error).element_sum() + shift, (most + most.abs() * error).element_sum() + shift]
}

/// The box around the `vectors` of the rays that are on.
#[inline(always)]
fn bounds<L: Lanes>(lanes: L, rays: &Rays, vectors: &Column3, first_on: usize) -> Aabb {
    // A lane that is off may hold anything, so one that is on stands in for it.
    let stand_in = Vector::splat(lanes, vectors.get(first_on));
    let mut corners = [stand_in; 2];
    for at in rays.packets::<L>() {
        corners = stand_in
            .where_else(rays.reach.load(lanes, at).is_negative(), vectors.load(lanes, at))
            .widen(corners);
    }
    let [least, most] = corners;
    Aabb {
        min: Vec3A::new(least.x.reduce_min(), least.y.reduce_min(), least.z.reduce_min()),
        max: Vec3A::new(most.x.reduce_max(), most.y.reduce_max(), most.z.reduce_max()),
    }
}
