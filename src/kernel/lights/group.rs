//! Emitters that stand for several triangles of an instance. A triangle is picked by its power, and then placed.

use glam::Vec3;

use crate::math::{NONE, ROUNDING_BOUND};
use crate::world::World;
use crate::world::layout::{Emitter, EmitterSource, Member, emitter, object};

/// One triangle of a group, as an emitter of its own.
#[derive(Clone, Copy)]
pub struct Sampled {
    pub emitter: Emitter,
    pub source: EmitterSource,
    /// Within the group.
    pub pmf: f32,
    /// What is left of the number that made the choice.
    pub leftover: f32,
}

fn members_of(world: &World, group: usize) -> &[Member] {
    let source = &world.lights.sources[group];
    &world.lights.members[source.first_member as usize..][..source.members as usize]
}

#[inline(never)]
pub fn sample(world: &World, group: usize, number: f32) -> Sampled {
    let members = members_of(world, group);
    let member = &members[members.partition_point(|member| member.before <= number).max(1) - 1];
    let leftover =
        ((number - member.before) / member.pmf.max(f32::MIN_POSITIVE)).clamp(0.0, 1.0 - f32::EPSILON / 2.0);
    Sampled { leftover, ..place(world, group, member) }
}

/// The triangle in `slot`, if it is of this group.
#[inline(never)]
pub fn find(world: &World, group: usize, slot: u32) -> Option<Sampled> {
    let members = members_of(world, group);
    let index = members.binary_search_by_key(&slot, |member| member.slot).ok()?;
    Some(place(world, group, &members[index]))
}

fn place(world: &World, group: usize, member: &Member) -> Sampled {
    let (shared, source) = (&world.lights.emitters[group], &world.lights.sources[group]);
    let instance = &world.instances[object::index(source.object)];
    let (rows, translation) = (instance.to_world.map(Vec3::from), Vec3::from(instance.translation));
    let turn = |vector: Vec3| Vec3::from(rows.map(|row| row.dot(vector)));
    let (corner, mut edges, mut uvs) = (Vec3::from(member.corner), member.edges.map(Vec3::from), member.uvs);
    let extent = corner.abs() + edges[0].abs() + edges[1].abs();
    let reach = Vec3::from(rows.map(|row| row.abs().dot(extent))) + translation.abs();
    if shared.flags & emitter::MIRRORED != 0 {
        edges.swap(0, 1);
        uvs.swap(1, 2);
    }
    let edges = edges.map(turn);
    let across = edges[0].cross(edges[1]);
    // Scaled before it is squared, which could leave the range of a float.
    let largest = across.abs().max_element().max(f32::MIN_POSITIVE);
    let tame = across * largest.recip();
    let length = tame.length();
    let texture = if source.texture == NONE { member.texture } else { source.texture };
    let emitter = Emitter {
        corner: (turn(corner) + translation).into(),
        edges: edges.map(Into::into),
        size: 0.5 * largest * length,
        color: (Vec3::from(shared.color) * Vec3::from(member.color)).into(),
        clearance: 2.0 * ROUNDING_BOUND * (tame.abs().dot(reach) / length + reach.max_element() / 256.0),
        flags: shared.flags | member.flags,
        parent: shared.parent,
    };
    Sampled { emitter, source: EmitterSource { texture, uvs, ..*source }, pmf: member.pmf, leftover: 0.0 }
}
