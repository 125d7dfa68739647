//! A batch of rays against the few spheres and rectangles that are in no tree.

use super::Geometry;
use super::beam::{Beam, Crossing, Extent};
use crate::kernel::ray::{Hits, OFF, Rays, Span};
use crate::kernel::{in_lanes, rectangle, sphere, tally};
use crate::simd::{Float, Lanes, Mask, Uint, set_bits};
use crate::stats::{Shape, Stage};
use crate::world::FEW_SHAPES;
use crate::world::layout::{Light, object};

/// Also starts `hits` off.
#[inline(never)]
pub fn trace<L: Lanes, const ANY: bool>(lanes: L, geometry: &Geometry, rays: &mut Rays, hits: &mut Hits) {
    in_lanes!(lanes, {
        if !ANY {
            for at in rays.packets::<L>() {
                hits.object.store(at, Uint::splat(lanes, object::MISS));
            }
        }
        if geometry.has_loose_shapes()
            && let Some(beam) = Beam::around(lanes, rays)
        {
            let all = Candidates::all(geometry);
            let kept = if beam.is_tame() { all.within::<L>(geometry, &beam) } else { all };
            kept.trace::<L, ANY>(lanes, geometry, rays.span(), rays, hits);
        }
    });
}

/// Some of the loose shapes, with a bit for each.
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
        let loose = geometry.world.loose;
        Self { spheres: (1 << loose.spheres) - 1, rectangles: (1 << loose.rectangles) - 1, edgeless: 0 }
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.spheres | self.rectangles != 0
    }

    /// For rays that leave the object `id`. If it is flat, they cannot meet it again.
    #[inline(always)]
    pub fn leaving(self, id: u32) -> Self {
        let own = 1u32.checked_shl(id.wrapping_sub(object::RECTANGLE)).unwrap_or(0);
        Self { rectangles: self.rectangles & !own, ..self }
    }

    /// Those that may shade `surfaces` from `light`.
    #[inline(always)]
    pub fn between<L: Lanes>(self, geometry: &Geometry, surfaces: &Extent, light: &Light) -> Self {
        Self { edgeless: 0, ..self.within::<L>(geometry, &Beam::between(surfaces, light)) }
    }

    #[inline(always)]
    fn within<L: Lanes>(self, geometry: &Geometry, beam: &Beam) -> Self {
        let mut kept = Self::default();
        for index in set_bits(self.spheres) {
            kept.spheres |=
                u32::from(tally::cull::<L>(beam.may_hit_sphere(&geometry.spheres[index]))) << index;
        }
        for index in set_bits(self.rectangles) {
            let crossing = beam.crossing(&geometry.rectangles[index]);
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
            let (shape, id) = (geometry.spheres[index], object::SPHERE + index as u32);
            for at in span.packets::<L>() {
                let on = rays.reach.load(lanes, at).ge(0.0);
                if ANY && !on.any() {
                    continue;
                }
                tally::step(Stage::Spheres, at, on);
                let crossing = sphere::intersect(&rays.load(lanes, at), &shape);
                tally::hits::<L>(Shape::Sphere, offer::<L, ANY>(crossing, id, rays, hits, at));
            }
        }
        for index in set_bits(self.rectangles) {
            let (shape, id) = (geometry.rectangles[index], object::RECTANGLE + index as u32);
            for at in span.packets::<L>() {
                let (ray, reach) = (rays.load(lanes, at), rays.reach.load(lanes, at));
                if ANY && !reach.ge(0.0).any() {
                    continue;
                }
                tally::step(Stage::Rectangles, at, reach.ge(0.0));
                let crossing = if self.edgeless >> index & 1 != 0 {
                    let distance = rectangle::distance_to_plane(&ray, &shape);
                    Some((distance, distance.gt(0.0)))
                } else {
                    rectangle::intersect(&ray, &shape, reach)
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
    let nearer = found & distance.lt(rays.reach.load(lanes, at));
    rays.reach.store_where(at, nearer, if ANY { Float::splat(lanes, OFF) } else { distance });
    if !ANY {
        hits.object.store_where(at, nearer, Uint::splat(lanes, id));
    }
    nearer.count()
}
