//! Bounds on a whole batch of rays, which rule most shapes out before any ray is tested.
//!
//! Every test allows for more rounding than the exact one can suffer, so it never changes a result.

use glam::Vec3A;

use crate::kernel::ray::{OFF, Rays};
use crate::math::{Aabb, ROUNDING_BOUND};
use crate::simd::{Float, Lanes, Vector};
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
    /// Around the rays that are on, if any is. Those that are off become NaN, which no bound takes in.
    #[inline(always)]
    pub fn around<L: Lanes>(lanes: L, rays: &mut Rays) -> Option<Self> {
        let mut reach = Float::splat(lanes, OFF);
        for at in rays.packets::<L>() {
            let own = rays.reach.load(lanes, at);
            reach = reach.max(own);
            if own.is_negative().any() {
                for column in rays.origin.0.iter_mut().chain(&mut rays.direction.0) {
                    column.store_where(at, own.is_negative(), Float::splat(lanes, f32::NAN));
                }
            }
        }
        let reach = Some(reach.reduce_max()).filter(|&reach| reach >= 0.0)?;
        let empty = [Vector::splat(lanes, [f32::MAX; 3]), Vector::splat(lanes, [f32::MIN; 3])];
        let (mut origins, mut directions) = (empty, empty);
        for at in rays.packets::<L>() {
            let ray = rays.load(lanes, at);
            (origins, directions) = (ray.origin.widen(origins), ray.direction.widen(directions));
        }
        let (origins, directions) = (across_lanes(origins), across_lanes(directions));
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

#[inline(always)]
fn across_lanes<L: Lanes>([least, most]: [Vector<L>; 2]) -> Aabb {
    Aabb {
        min: Vec3A::new(least.x.reduce_min(), least.y.reduce_min(), least.z.reduce_min()),
        max: Vec3A::new(most.x.reduce_max(), most.y.reduce_max(), most.z.reduce_max()),
    }
}
