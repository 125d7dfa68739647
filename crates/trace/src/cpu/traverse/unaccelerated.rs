//! A batch of rays against the few spheres and rectangles that are in no BVH.

use louver_kernel::in_lanes;
use louver_kernel::layout::Light;
use louver_kernel::ray::{Hits, OFF, Rays, Span};
use louver_kernel::shapes::{Rectangle, Shape as _, Sphere, object};
use louver_kernel::simd::{Float, Lanes, Mask, Uint, set_bits};

use super::Geometry;
use super::frustum::{Crossing, Extent, Frustum};
use crate::cpu::tally;
use crate::stats::{Shape, Stage};
use crate::world::FEW_SHAPES;

/// Also starts `hits` off.
#[inline(never)]
pub fn trace<L: Lanes, const ANY: bool>(lanes: L, geometry: &Geometry, rays: &mut Rays, hits: &mut Hits) {
    in_lanes!(lanes, {
        if !ANY {
            for at in rays.packets::<L>() {
                hits.object.store(at, Uint::splat(lanes, object::MISS));
            }
        }
        if geometry.has_unaccelerated_shapes()
            && let Some(frustum) = Frustum::around(lanes, rays)
        {
            let all = Candidates::all(geometry);
            let kept = if frustum.is_tame() { all.within::<L>(geometry, &frustum) } else { all };
            kept.trace::<L, ANY>(lanes, geometry, rays.span(), rays, hits);
        }
    });
}

/// Some of the unaccelerated shapes, with a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Candidates {
    spheres: u32,
    rectangles: u32,
    /// The rectangles whose planes the rays can cross only between the edges.
    edgeless: u32,
}

const _: () = assert!(FEW_SHAPES < u32::BITS as usize);

impl Candidates {
    #[inline(always)]
    pub fn all(geometry: &Geometry) -> Self {
        let unaccelerated = geometry.world.unaccelerated;
        Self {
            spheres: (1 << unaccelerated.spheres) - 1,
            rectangles: (1 << unaccelerated.rectangles) - 1,
            edgeless: 0,
        }
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.spheres | self.rectangles != 0
    }

    /// For rays that leave the object `id`. If it is flat, they cannot meet it again.
    #[inline(always)]
    pub fn leaving(self, id: u32) -> Self {
        let own = 1u32.checked_shl(id.wrapping_sub(Rectangle::FIRST_ID)).unwrap_or(0);
        Self { rectangles: self.rectangles & !own, ..self }
    }

    /// Those that may shade `surfaces` from `light`.
    #[inline(always)]
    pub fn between<L: Lanes>(self, geometry: &Geometry, surfaces: &Extent, light: &Light) -> Self {
        Self { edgeless: 0, ..self.within::<L>(geometry, &Frustum::between(surfaces, light)) }
    }

    #[inline(always)]
    fn within<L: Lanes>(self, geometry: &Geometry, frustum: &Frustum) -> Self {
        let mut kept = Self::default();
        for index in set_bits(self.spheres) {
            kept.spheres |=
                u32::from(tally::cull::<L>(frustum.may_hit_sphere(&geometry.world.spheres[index]))) << index;
        }
        for index in set_bits(self.rectangles) {
            let crossing = frustum.crossing(&geometry.world.rectangles[index]);
            kept.rectangles |= u32::from(tally::cull::<L>(crossing.is_some())) << index;
            kept.edgeless |= u32::from(crossing == Some(Crossing::WithinEdges)) << index;
        }
        kept
    }

    /// Tests a `span` of `rays` against each, in the order of their ids, which settles ties.
    #[inline(always)]
    pub fn trace<L: Lanes, const ANY: bool>(
        self,
        lanes: L,
        geometry: &Geometry,
        span: Span,
        rays: &mut Rays,
        hits: &mut Hits,
    ) {
        for index in set_bits(self.spheres) {
            let (shape, id) = (geometry.world.spheres[index], Sphere::FIRST_ID + index as u32);
            for at in span.packets::<L>() {
                let on = rays.t_max.load(lanes, at).ge(0.0);
                if ANY && !on.any() {
                    continue;
                }
                tally::step(Stage::Spheres, at, on);
                let crossing = shape.intersect(&rays.load(lanes, at), rays.t_max.load(lanes, at));
                tally::hits::<L>(Shape::Sphere, offer::<L, ANY>(crossing, id, rays, hits, at));
            }
        }
        for index in set_bits(self.rectangles) {
            let (shape, id) = (geometry.world.rectangles[index], Rectangle::FIRST_ID + index as u32);
            for at in span.packets::<L>() {
                let (ray, t_max) = (rays.load(lanes, at), rays.t_max.load(lanes, at));
                if ANY && !t_max.ge(0.0).any() {
                    continue;
                }
                tally::step(Stage::Rectangles, at, t_max.ge(0.0));
                let crossing = if self.edgeless >> index & 1 != 0 {
                    let distance = shape.distance_to_plane(&ray);
                    Some((distance, distance.gt(0.0)))
                } else {
                    shape.intersect(&ray, t_max)
                };
                tally::hits::<L>(Shape::Rectangle, offer::<L, ANY>(crossing, id, rays, hits, at));
            }
        }
    }
}

/// Takes the hits that are the best so far, and says how many were.
#[inline(always)]
fn offer<L: Lanes, const ANY: bool>(
    crossing: Option<(Float<L>, Mask<L>)>,
    id: u32,
    rays: &mut Rays,
    hits: &mut Hits,
    at: usize,
) -> usize {
    let Some((distance, found)) = crossing else { return 0 };
    let lanes = distance.lanes();
    let nearer = found & distance.lt(rays.t_max.load(lanes, at));
    rays.t_max.store_where(at, nearer, if ANY { Float::splat(lanes, OFF) } else { distance });
    if !ANY {
        hits.object.store_where(at, nearer, Uint::splat(lanes, id));
    }
    nearer.count()
}
