//! Emitters that stand for several triangles of an instance. A triangle is picked by its power, and then placed.

use crate::array::{Array, Element};
use crate::data::KernelData;
use crate::layout::{Emitter, Member, emitter, record};
use crate::math::{NONE, ROUNDING_BOUND};
use crate::sampler;
use crate::shapes::object;
use crate::simd::{Float, Scalar, Vector};

record! {
    /// One triangle of a group, as an emitter of its own.
    pub struct MemberSample, MemberSampleLanes {
        pub emitter: Emitter,
        /// Within the group.
        pub pmf: f32,
        /// What is left of the number that made the choice.
        pub u: f32,
    }
}

#[inline(always)]
fn members_of<'a>(data: &KernelData<'a>, group: u32) -> Array<'a, Member> {
    let source = data.sources.at(group);
    data.members.slice(source.first_member, source.members)
}

#[inline(always)]
fn pick<'a>(data: &KernelData<'a>, group: u32, u: f32) -> Element<'a, Member> {
    let members = members_of(data, group);
    members.at(members.search(|member| member.cdf <= u))
}

#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn sample(data: &KernelData, group: u32, u: f32) -> MemberSample {
    let (member, one) = (*pick(data, group, u), |value| Float::splat(Scalar::default(), value));
    let u = sampler::remap(one(u), one(member.cdf), one(member.pmf)).lane(0);
    MemberSample { emitter: place(data, group, &member), pmf: member.pmf, u }
}

/// The triangle in `slot`, if it is of this group.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn find(data: &KernelData, group: u32, slot: u32) -> Option<MemberSample> {
    let members = members_of(data, group);
    let member = *members.at(members.search(|member| member.slot <= slot));
    (member.slot == slot).then(|| MemberSample {
        emitter: place(data, group, &member),
        pmf: member.pmf,
        u: 0.0,
    })
}

/// The texture, and the corners' coordinates in it, of the triangle that [`sample`] picks.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn texture(data: &KernelData, group: u32, u: f32) -> (u32, [[f32; 2]; 3]) {
    let (member, shared) = (pick(data, group, u), data.sources.at(group).texture);
    let [a, b, c] = member.uvs;
    let is_mirrored = data.emitters.at(group).flags & emitter::MIRRORED != 0;
    (if shared == NONE { member.texture } else { shared }, if is_mirrored { [a, c, b] } else { [a, b, c] })
}

#[inline(always)]
fn place(data: &KernelData, group: u32, member: &Member) -> Emitter {
    let shared = data.emitters.at(group);
    let instance = data.instances.at(object::index(data.sources.at(group).object));
    let rows @ [x, y, z] = Vector::splat_rows(Scalar::default(), instance.to_world);
    let translation = Vector::of(instance.translation);
    let (corner, a, b) =
        (Vector::of(member.corner), Vector::of(member.edges[0]), Vector::of(member.edges[1]));
    let magnitudes =
        (corner.abs() + a.abs() + b.abs()).by_rows(&[x.abs(), y.abs(), z.abs()]) + translation.abs();
    let (a, b) = if shared.flags & emitter::MIRRORED != 0 { (b, a) } else { (a, b) };
    let (a, b) = (a.by_rows(&rows), b.by_rows(&rows));
    let across = a.cross(b);
    // Scaled before it is squared, which could leave the range of a float.
    let largest = across.abs().max_component().max(f32::MIN_POSITIVE);
    let tame = across * largest.recip();
    let length = tame.dot(tame).sqrt();
    let error = tame.abs().dot(magnitudes) / length + magnitudes.max_component() / 256.0;
    Emitter {
        corner: (corner.by_rows(&rows) + translation).lane(0),
        edges: [a.lane(0), b.lane(0)],
        size: (largest * 0.5 * length).lane(0),
        color: (Vector::<Scalar>::of(shared.color) * Vector::of(member.color)).lane(0),
        clearance: 2.0 * ROUNDING_BOUND * error.lane(0),
        flags: shared.flags | member.flags,
        parent: shared.parent,
    }
}
