//! Curves: straight segments with round ends, whose radius changes evenly along them.
//!
//! Only a ray's way in counts. So one that hair has sent through its fibre starts inside, and leaves unhindered.

use super::mesh::unpack_color;
use super::{SurfaceInteraction, object};
use crate::data::KernelData;
use crate::in_lanes;
use crate::layout::{COLOR_BITS, LEAF_SIZE};
use crate::math::ROUNDING_BOUND;
use crate::ray::{Hits, Ray, Rays};
use crate::simd::{Float, Lanes, Mask, Uint, Vector, gather, splat_each};

const WHITE: u32 = (1 << (3 * COLOR_BITS)) - 1;

#[derive(Clone, Copy)]
struct Segment<L: Lanes> {
    start: Vector<L>,
    span: Vector<L>,
    radii: [Float<L>; 2],
}

impl<L: Lanes> Segment<L> {
    #[inline(always)]
    fn new([x, y, z, first, end_x, end_y, end_z, last]: [Float<L>; 8]) -> Self {
        let start = Vector::new(x, y, z);
        Self { start, span: Vector::new(end_x, end_y, end_z) - start, radii: [first, last] }
    }

    /// The `t` at which `ray` enters it, or infinity; nothing if no lane does.
    #[inline(always)]
    fn enter(&self, ray: &Ray<L>) -> Option<Float<L>> {
        let (Self { span, radii: [first, last], .. }, direction) = (*self, ray.direction);
        // Across the ray and along it, so that a far origin costs no precision.
        let towards = self.start - ray.origin;
        let (depth, rise) = (towards.dot(direction), span.dot(direction));
        let (near, flat) = (direction.scale_add(-depth, towards), direction.scale_add(-rise, span));
        let nearest = (-near.dot(flat) / flat.dot(flat).max(1e-36)).saturate();
        let (gap, widest) = (flat.scale_add(nearest, near), first.max(last));
        let is_close = gap.dot(gap).le(widest * widest);
        if !is_close.any() {
            return None;
        }

        let (at_start, at_end) =
            (first * first - near.dot(near), last * last - (near + flat).dot(near + flat));
        let mut t = at_start.ge(0.0).select(-at_start.max(0.0).sqrt(), f32::INFINITY);
        t = t.min(at_end.ge(0.0).select(rise - at_end.max(0.0).sqrt(), f32::INFINITY));

        // The side, measured from where the ray passes the axis.
        let (base, inverse) = (rise * nearest, span.dot(span).max(1e-36).recip());
        let (pace, shift) = (rise * inverse, -gap.dot(span) * inverse);
        let (outwards, drift) = (span.scale_add(-shift, -gap), span.scale_add(-pace, direction));
        let (radius, growth) = ((last - first).mul_add(nearest + shift, first), (last - first) * pace);
        let a = drift.dot(drift) - growth * growth;
        let b = drift.dot(outwards) - growth * radius;
        let discriminant = b * b - a * (outwards.dot(outwards) - radius * radius);
        let beyond = -(b + discriminant.max(0.0).sqrt()) / a;
        let along = pace.mul_add(beyond, nearest + shift);
        let is_on_side = discriminant.ge(0.0) & along.ge(0.0) & along.le(1.0);
        t = t.min(is_on_side.select(base + beyond, f32::INFINITY)) + depth;
        Some((is_close & t.gt(0.0)).select(t, f32::INFINITY))
    }
}

#[inline(always)]
fn words(data: &KernelData, block: u32, slot: usize) -> [f32; 8] {
    let ([start, end], mut words) = (data.curves.at(block).ends, [0.0; 8]);
    for (word, row) in words.iter_mut().zip(start.iter().chain(&end)) {
        *word = row[slot % LEAF_SIZE];
    }
    words
}

/// The `t` at which each lane's ray enters its own segment, or infinity. `words` are the rows of a block.
#[inline(always)]
pub fn enter<L: Lanes>(words: [Float<L>; 8], ray: &Ray<L>) -> Float<L> {
    Segment::new(words).enter(ray).unwrap_or(words[0].like(f32::INFINITY))
}

/// As [`Shape::intersect`](super::Shape::intersect). With `ONE_RAY`, all lanes have the same ray, and there are at most
/// four of them.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn intersect<L: Lanes, const ONE_RAY: bool>(
    data: &KernelData,
    block: u32,
    ray: &Ray<L>,
) -> Option<(Float<L>, Mask<L>)> {
    let lanes = ray.origin.lanes();
    in_lanes!(lanes, {
        let mut nearest: Option<Float<L>> = None;
        for first in (0..LEAF_SIZE).step_by(if ONE_RAY { L::WIDTH } else { 1 }) {
            let mut own = splat_each(lanes, words(data, block, first));
            if ONE_RAY && L::WIDTH > 1 {
                for (word, row) in own.iter_mut().zip(data.curves.at(block).ends.as_flattened()) {
                    *word = Float::load(lanes, &row[first..]);
                }
            }
            if let Some(t) = Segment::new(own).enter(ray) {
                nearest = Some(if let Some(before) = nearest { before.min(t) } else { t });
            }
        }
        let nearest = if ONE_RAY { Float::splat(lanes, nearest?.reduce_min()) } else { nearest? };
        Some((nearest, nearest.lt(f32::INFINITY)))
    })
}

pub struct CurveInteraction<L: Lanes> {
    pub point: SurfaceInteraction<L>,
    pub color: Vector<L>,
    /// From the root towards the tip, at any length.
    pub tangent: Vector<L>,
}

/// A hit names only the block, so its segments are tested again.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn interaction<L: Lanes>(
    data: &KernelData,
    rays: &Rays,
    hits: &Hits,
    at: usize,
    active: Mask<L>,
) -> CurveInteraction<L> {
    let lanes = active.lanes();
    in_lanes!(lanes, {
        let (ray, blocks) = (rays.load(lanes, at), object::indices(hits.object.load(lanes, at)).to_array());
        let (mut nearest, mut slots) = (Float::splat(lanes, f32::INFINITY), Uint::splat(lanes, 0));
        let mut best = [nearest; 8];
        for slot in 0..LEAF_SIZE {
            let own = gather(
                lanes,
                active.bits(),
                #[inline(always)]
                |lane| words(data, blocks[lane], slot),
            );
            let t = Segment::new(own).enter(&ray).unwrap_or(nearest);
            let is_best = t.lt(nearest) | (slot == 0);
            for (best, own) in best.iter_mut().zip(own) {
                *best = is_best.select(own, *best);
            }
            (nearest, slots) = (nearest.min(t), is_best.select_uint(slot as u32, slots));
        }
        let slots = slots.to_array();
        let [material, color] = gather(
            lanes,
            active.bits(),
            #[inline(always)]
            |lane| {
                let segment = blocks[lane] * LEAF_SIZE as u32 + slots[lane];
                let color = if data.curve_colors.is_empty() { WHITE } else { *data.curve_colors.at(segment) };
                [data.curve_owners.at(blocks[lane])[0], color].map(f32::from_bits)
            },
        );

        let Segment { start, span, radii: [first, last] } = Segment::new(best);
        let offset = ray.direction.scale_add(rays.t_max.load(lanes, at), ray.origin - start);
        let along = (offset.dot(span) / span.dot(span).max(1e-36)).saturate();
        let (outwards, radius) = (span.scale_add(-along, offset), first.lerp(last, along));
        // From far enough away, a fibre is thinner than the error of the distance to it. So the normal comes from where
        // the ray passes the axis, which that error does not move.
        let side = span.cross(ray.direction);
        let side = side * side.dot(side).max(1e-36).recip_sqrt();
        let across = (outwards.dot(side) / radius).max(-1.0).min(1.0);
        let facing = span.cross(side) * span.dot(span).max(1e-36).recip_sqrt();
        let on_side = facing.scale_add((across * across).complement().sqrt(), side * across);
        let is_on_side = along.gt(0.0) & along.lt(1.0) & on_side.dot(on_side).gt(0.5);
        let on_end = outwards.normalize().where_else(outwards.dot(ray.direction).lt(-1e-18), -ray.direction);
        let normal = on_side.where_else(is_on_side, on_end);
        let position = normal.scale_add(radius, span * along) + start;
        // Where the radius changes quickly, the wider end's ball stands out from the side.
        let bulge =
            (first - last).abs() * (first.max(last) * span.dot(span).max(1e-36).recip_sqrt()).min(1.0);
        let error = ((start.abs() + span.abs()).max_component() + radius).mul_add(ROUNDING_BOUND, bulge);
        CurveInteraction {
            point: SurfaceInteraction { position, normal, error, material: material.to_bits() },
            color: unpack_color(color.to_bits()),
            tangent: span,
        }
    })
}
