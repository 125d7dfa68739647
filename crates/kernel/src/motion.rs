//! Instances and the camera at a path's own time, which runs from 0 to 1 while the shutter is open.

use crate::data::KernelData;
use crate::layout::Sweep;
use crate::ray::Ray;
use crate::shapes::object;
use crate::simd::{Float, Lanes, MAX_WIDTH, Mask, Vector, gather};

/// As in an `Instance`.
pub struct Pose<L: Lanes> {
    pub to_world: [Vector<L>; 3],
    pub to_object: [Vector<L>; 3],
    pub translation: Vector<L>,
}

/// The key before `time`, and the weight of the next.
#[inline(always)]
fn step_at(time: f32, steps: u32) -> (u32, f32) {
    let scaled = time * steps as f32;
    let step = (scaled as u32).min(steps - 1);
    (step, scaled - step as f32)
}

#[inline(always)]
fn blend<const N: usize>(mut from: [f32; N], to: [f32; N], share: f32) -> [f32; N] {
    for (from, to) in from.iter_mut().zip(to) {
        *from += (to - *from) * share;
    }
    from
}

/// The lanes whose instances have keys, if any has; and their transforms.
#[inline(always)]
pub fn pose<L: Lanes>(
    data: &KernelData,
    ids: &[u32; MAX_WIDTH],
    time: Float<L>,
    active: Mask<L>,
) -> Option<(Mask<L>, Pose<L>)> {
    let (lanes, times) = (time.lanes(), time.to_array());
    let motion = |lane: usize| data.motions.at(object::index(ids[lane]));
    let moves = active.indices().fold(0, |bits, lane| bits | u32::from(motion(lane).steps > 0) << lane);
    if moves == 0 {
        return None;
    }
    let key = gather(
        lanes,
        moves,
        #[inline(always)]
        |lane| {
            let (first, (step, share)) = (motion(lane).first_key, step_at(times[lane], motion(lane).steps));
            blend(*data.keys.at(first + step), *data.keys.at(first + step + 1), share)
        },
    );
    let to_world @ [a, b, c] = [Vector::at(&key, 0), Vector::at(&key, 3), Vector::at(&key, 6)];
    let scale = a.dot(b.cross(c)).recip();
    let [x, y, z] = [b.cross(c) * scale, c.cross(a) * scale, a.cross(b) * scale];
    let to_object = [Vector::new(x.x, y.x, z.x), Vector::new(x.y, y.y, z.y), Vector::new(x.z, y.z, z.z)];
    Some((Mask::from_bits(lanes, moves), Pose { to_world, to_object, translation: Vector::at(&key, 9) }))
}

/// `ray` in the spaces of its instances, given that it is `still` in those that have no keys.
#[inline(always)]
pub fn into_object<L: Lanes>(
    data: &KernelData,
    ids: &[u32; MAX_WIDTH],
    time: Float<L>,
    [ray, still]: [Ray<L>; 2],
) -> Ray<L> {
    let Some((moves, pose)) = pose(data, ids, time, Mask::splat(time.lanes(), true)) else { return still };
    let moved = ray.transformed(&pose.to_object, pose.translation);
    Ray {
        origin: moved.origin.where_else(moves, still.origin),
        direction: moved.direction.where_else(moves, still.direction),
    }
}

/// The vertices of the triangle in `slot`, if its instance bends.
#[inline(always)]
pub fn bent(data: &KernelData, id: u32, slot: u32, time: f32) -> Option<[[f32; 3]; 3]> {
    let motion = data.motions.at(object::index(id));
    if motion.bend_steps == 0 {
        return None;
    }
    let (step, share) = step_at(time, motion.bend_steps);
    let first =
        motion.first_bend + step * motion.slots + slot - data.instances.at(object::index(id)).first_slot;
    Some(bytemuck::cast(blend(*data.bends.at(first), *data.bends.at(first + motion.slots), share)))
}

/// A camera's `ray` at `time`. It turns about its `position`.
#[inline(always)]
pub fn sweep<L: Lanes>(
    [early, late]: &[Sweep; 2],
    position: [f32; 3],
    ray: Ray<L>,
    time: Float<L>,
) -> Ray<L> {
    let (lanes, is_early, share) = (time.lanes(), time.lt(0.5), time.mul_add(2.0, -1.0).abs());
    let axis = Vector::splat(lanes, early.axis).where_else(is_early, Vector::splat(lanes, late.axis));
    let shift = Vector::splat(lanes, early.shift).where_else(is_early, Vector::splat(lanes, late.shift));
    let (turn, position) =
        ((is_early.select(early.turns, late.turns) * share).cos_sin(), Vector::splat(lanes, position));
    Ray {
        origin: rotated(ray.origin - position, axis, turn) + shift.scale_add(share, position),
        direction: rotated(ray.direction, axis, turn).renormalize(),
    }
}

/// Rodrigues' formula.
#[inline(always)]
fn rotated<L: Lanes>(vector: Vector<L>, axis: Vector<L>, [cosine, sine]: [Float<L>; 2]) -> Vector<L> {
    axis.scale_add(
        axis.dot(vector) * cosine.complement(),
        axis.cross(vector).scale_add(sine, vector * cosine),
    )
}
