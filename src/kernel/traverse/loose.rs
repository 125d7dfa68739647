//! A batch of rays against the few spheres and rectangles that are in no tree.

use super::Geometry;
use super::beam::Beam;
use crate::kernel::ray::{Hits, OFF, Rays};
use crate::kernel::{in_lanes, rectangle, sphere, tally};
use crate::simd::{Float, Lanes, Mask, Uint};
use crate::stats::{Shape, Stage};
use crate::world::layout::object;

/// Also starts `hits` off. Shapes come in the order of their ids, which settles ties.
#[inline(never)]
pub fn trace<L: Lanes, const ANY: bool>(lanes: L, geometry: &Geometry, rays: &mut Rays, hits: &mut Hits) {
    in_lanes!(lanes, {
        if !ANY {
            for at in rays.packets::<L>() {
                hits.object.store(at, Uint::splat(lanes, object::MISS));
            }
        }
        let loose = geometry.world.loose;
        if loose.spheres + loose.rectangles == 0 {
            return;
        }
        let Some(beam) = Beam::around(lanes, rays) else { return };
        for (&shape, id) in geometry.spheres[..loose.spheres].iter().zip(object::SPHERE..) {
            if tally::cull::<L>(beam.may_hit_sphere(&shape)) {
                for at in rays.packets::<L>() {
                    tally::step(Stage::Spheres, at, rays.reach.load(lanes, at).ge(0.0));
                    let crossing = sphere::intersect(&rays.load(lanes, at), &shape);
                    tally::hits::<L>(Shape::Sphere, offer::<L, ANY>(crossing, id, rays, hits, at));
                }
            }
        }
        for (&shape, id) in geometry.rectangles[..loose.rectangles].iter().zip(object::RECTANGLE..) {
            if tally::cull::<L>(beam.may_hit_rectangle(&shape)) {
                for at in rays.packets::<L>() {
                    let reach = rays.reach.load(lanes, at);
                    tally::step(Stage::Rectangles, at, reach.ge(0.0));
                    let crossing = rectangle::intersect(&rays.load(lanes, at), &shape, reach);
                    tally::hits::<L>(Shape::Rectangle, offer::<L, ANY>(crossing, id, rays, hits, at));
                }
            }
        }
    });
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
