//! Frustum culling: bounds on a whole batch of rays, which rule most shapes out before any ray is tested.
//!
//! Every test allows for more rounding than the exact one can suffer, so it never changes a result.

use glam::Vec3A;
use louver_kernel::in_lanes;
use louver_kernel::layout::{Light, light};
use louver_kernel::math::ROUNDING_BOUND;
use louver_kernel::ray::{ENDLESS, OFF, Rays};
use louver_kernel::shapes::{Rectangle, Sphere};
use louver_kernel::simd::{Float, Lanes, Vector};
use louver_kernel::whitted::Surfaces;

use crate::bvh::Aabb;

/// A generous share of any magnitude, for rounding.
const SLACK: f32 = 16.0 * ROUNDING_BOUND;

pub struct Frustum {
    origins: Aabb,
    directions: Aabb,
    t_max: f32,
    /// A ray down the middle. At distance t, every ray is within `radius + t · spread` of it.
    start: Vec3A,
    axis: Vec3A,
    radius: f32,
    spread: f32,
    /// At least 1 over the length of any direction.
    slowness: f32,
}

/// Where a batch of surfaces lies.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    least: Vec3A,
    most: Vec3A,
    /// How far from its point a ray may start.
    clearance: f32,
}

impl Extent {
    /// There must be a patch.
    #[inline(never)]
    pub fn of<L: Lanes>(lanes: L, surfaces: &Surfaces) -> Self {
        in_lanes!(lanes, {
            let (corners, clearance) = surfaces.extent(lanes);
            let Aabb { min, max } = across_lanes(corners);
            Self { least: min, most: max, clearance: clearance.reduce_max() }
        })
    }
}

/// Where the rays of a frustum that cross the plane of a rectangle do so.
#[derive(Clone, Copy, PartialEq)]
pub enum Crossing {
    Anywhere,
    WithinEdges,
}

impl Frustum {
    /// Around the rays that are on, if any is. Those that are off become NaN, which no bound takes in.
    #[inline(always)]
    pub fn around<L: Lanes>(lanes: L, rays: &mut Rays) -> Option<Self> {
        let mut t_max = Float::splat(lanes, OFF);
        let (mut origins, mut directions) = (Vector::empty_box(lanes), Vector::empty_box(lanes));
        for at in rays.packets::<L>() {
            let own = rays.t_max.load(lanes, at);
            if own.is_negative().any() {
                for column in rays.origin.0.iter_mut().chain(&mut rays.direction.0) {
                    column.store_where(at, own.is_negative(), Float::splat(lanes, f32::NAN));
                }
            }
            let ray = rays.load(lanes, at);
            (t_max, origins, directions) =
                (t_max.max(own), ray.origin.widen(origins), ray.direction.widen(directions));
        }
        let t_max = Some(t_max.reduce_max()).filter(|&t_max| t_max >= 0.0)?;
        let (origins, directions) = (across_lanes(origins), across_lanes(directions));
        let (start, middle) = ((origins.min + origins.max) * 0.5, (directions.min + directions.max) * 0.5);
        let axis = middle.normalize_or(Vec3A::X);
        let radius = origins.size().length() * 0.5 + SLACK * start.abs().max_element();
        let spread = (directions.max - axis).max(axis - directions.min).length() + SLACK;
        Some(Self { origins, directions, t_max, start, axis, radius, spread, slowness: 1.0 })
    }

    /// Around the shadow rays from `surfaces` to `light`.
    #[inline(always)]
    pub fn between(surfaces: &Extent, light: &Light) -> Self {
        let (Extent { least, most, clearance }, vector) = (*surfaces, Vec3A::from(light.vector));
        let (middle, half_size) = ((least + most) * 0.5, (most - least) * 0.5);
        let magnitude = middle.abs() + half_size;
        if light.flags & light::POINT == 0 {
            let pad = clearance + SLACK * magnitude.max_element();
            return Self {
                origins: Aabb { min: least - pad, max: most + pad },
                directions: Aabb { min: vector, max: vector },
                t_max: ENDLESS,
                start: middle,
                axis: vector,
                radius: (half_size + pad).length(),
                spread: SLACK,
                slowness: 1.0,
            };
        }
        // Backwards, since the rays all but meet at the light. Each arrives at its surface at `t_max`.
        let pad = clearance + SLACK * (magnitude + vector.abs()).max_element();
        let t_max = (middle - vector).length().max(1e-15);
        let (scale, spread) = (t_max.recip(), half_size.length() / t_max + SLACK);
        Self {
            origins: Aabb { min: vector - pad, max: vector + pad },
            directions: Aabb { min: (least - vector) * scale, max: (most - vector) * scale },
            t_max,
            start: vector,
            axis: (middle - vector) * scale,
            radius: 2.0 * pad + 1e-15,
            spread,
            slowness: if spread < 0.9 { (1.0 - spread).recip() } else { f32::MAX },
        }
    }

    /// Whether its bounds mean anything. One degenerate ray can make them infinite.
    #[inline(always)]
    pub fn is_tame(&self) -> bool {
        self.radius + self.spread < 1e18
    }

    #[inline(always)]
    pub fn may_hit_sphere(&self, sphere: &Sphere) -> bool {
        let (to_center, radius) =
            (Vec3A::from(sphere.center) - self.start, (self.radius + sphere.radius) * (1.0 + SLACK));
        let furthest = lesser(self.t_max, (to_center.length() + radius) * self.slowness);
        let along = lesser(to_center.dot(self.axis), furthest);
        let nearest_approach = if along > 0.0 { self.axis * along } else { Vec3A::ZERO };
        let bound = (radius + furthest * self.spread) * (1.0 + SLACK);
        to_center.distance_squared(nearest_approach) <= bound * bound
    }

    /// Nothing if no ray can hit it.
    #[inline(always)]
    pub fn crossing(&self, rectangle: &Rectangle) -> Option<Crossing> {
        let normal = Vec3A::from(rectangle.normal);
        let [mut low, mut high] = along(self.origins, normal, -rectangle.height);
        let [mut sink, mut rise] = along(self.directions, normal, 0.0);
        if high < 0.0 {
            // Mirrored, so that the rays start above the plane.
            (low, high, sink, rise) = (-high, -low, -rise, -sink);
        }
        if low <= 0.0 {
            return Some(Crossing::Anywhere);
        }
        if low * (1.0 - SLACK) > -sink * self.t_max {
            return None;
        }
        let earliest = low / -sink * (1.0 - SLACK);
        let latest = if rise < 0.0 { lesser(self.t_max, high / -rise * (1.0 + SLACK)) } else { self.t_max };
        // Rays that may run along the plane for ever would overflow the bounds below.
        if latest > 1e15 {
            return Some(Crossing::Anywhere);
        }
        let Aabb { min, max } = self.directions;
        let (min, max) = ((min * earliest).min(min * latest), (max * earliest).max(max * latest));
        let crossings = Aabb { min: self.origins.min + min, max: self.origins.max + max };
        let pad = (self.start.abs().max_element() + self.radius + latest) * SLACK;
        let padded = Aabb { min: crossings.min - pad, max: crossings.max + pad };
        let mut crossing = Crossing::WithinEdges;
        for pair in 0..2 {
            let [least, most] = along(padded, rectangle.axes[pair].into(), rectangle.shifts[pair]);
            if least > 1.0 + SLACK || most < -1.0 - SLACK {
                return None;
            }
            if !(least > SLACK - 1.0 && most < 1.0 - SLACK) {
                crossing = Crossing::Anywhere;
            }
        }
        Some(crossing)
    }
}

/// One instruction, unlike `f32::min`.
#[inline(always)]
fn lesser(a: f32, b: f32) -> f32 {
    if b < a { b } else { a }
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
