//! A batch of rays against the few spheres and rectangles that are in no tree.

use super::Geometry;
use super::beam::Beam;
use crate::kernel::ray::{Hits, OFF, Rays};
use crate::kernel::{in_lanes, rectangle, sphere};
use crate::simd::{Float, Lanes, Mask, Uint};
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
            if beam.may_hit_sphere(&shape) {
                for at in rays.packets::<L>() {
                    offer::<L, ANY>(sphere::intersect(&rays.load(lanes, at), &shape), id, rays, hits, at);
                }
            }
        }
        for (&shape, id) in geometry.rectangles[..loose.rectangles].iter().zip(object::RECTANGLE..) {
            if beam.may_hit_rectangle(&shape) {
                for at in rays.packets::<L>() {
                    let crossing =
                        rectangle::intersect(&rays.load(lanes, at), &shape, rays.reach.load(lanes, at));
                    offer::<L, ANY>(crossing, id, rays, hits, at);
                }
            }
        }
    });
}

#[inline(always)]
fn offer<L: Lanes, const ANY: bool>(
    crossing: Option<(Float<L>, Mask<L>)>,
    id: u32,
    rays: &mut Rays,
    hits: &mut Hits,
    at: usize,
) {
    let Some((distance, found)) = crossing else { return };
    let lanes = distance.lanes();
    let nearer = found & distance.lt(rays.reach.load(lanes, at));
    rays.reach.store_where(at, nearer, if ANY { Float::splat(lanes, OFF) } else { distance });
    if !ANY {
        hits.object.store_where(at, nearer, Uint::splat(lanes, id));
    }
}
