//! The emissive triangles of instances.
//!
//! Instances can multiply triangles past any memory. So beyond a budget, runs of a mesh's triangles become one emitter
//! each, and all of its instances share the list of a run's members. Runs in the order of the BVH lie close together.

use std::collections::HashMap;
use std::mem::offset_of;

use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, DVec3, Vec3};
use louver_kernel::layout::{Emitter, EmitterSource, Member, Values, emitter, light, texture};
use louver_kernel::math::{NONE, flag};
use louver_kernel::shapes::object;
use louver_kernel::texture::interpolate_uvs;

use super::{Collector, brightness};
use crate::world::arrangement::{Arrangement, Placed};
use crate::world::light_tree::Cluster;
use crate::world::meshes::MeshPlace;

/// An emitter takes about 400 bytes while the tree is built.
const BUDGET: usize = 1 << 17;
/// One number picks a member and then a point on it, so it must have bits left.
const MOST_MEMBERS: usize = 1 << 12;
/// Past this, scattered rays alone find the rest.
const MOST_EMITTERS: usize = 1 << 22;

/// Whose material the triangles of a placed BLAS have.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Surface {
    Own,
    /// The instance's, whose texture reads the set of UVs that starts here.
    Replaced {
        uvs: u32,
    },
}

/// What the instances of a run share.
struct Run {
    first_member: u32,
    members: u32,
    first_slot: u32,
    /// In the mesh's space.
    cluster: Cluster,
    /// The mean of n nᵀ over its normals, by power. It tells how a transform changes its area.
    normals: DMat3,
}

impl Collector<'_> {
    pub(super) fn add_triangles(&mut self, shapes: &Arrangement, places: &[MeshPlace]) {
        let mut slots = HashMap::new();
        let mut emissive = Vec::new();
        for (placed, object) in shapes.placed.iter().zip(object::INSTANCE..) {
            if placed.material.is_none_or(|material| self.is_sampled(material)) {
                let key = (placed.blas, placed.material.is_some());
                let count = slots
                    .entry(key)
                    .or_insert_with(|| self.emissive_slots(placed, &places[placed.blas]))
                    .len();
                self.lights.is_partial |= count > 0 && shapes.bends(placed);
                emissive.extend((count > 0 && !shapes.bends(placed)).then_some((placed, object, count)));
            }
        }
        // Each gets equally many emitters at most, so that small lamps stay as they are.
        let total = |most: usize| emissive.iter().map(|&(.., count)| count.min(most)).sum::<usize>();
        let most = (0..=BUDGET.ilog2())
            .map(|bits| 1 << bits)
            .take_while(|&most| total(most) <= BUDGET)
            .last()
            .unwrap_or(1);

        let mut runs = HashMap::new();
        for (placed, object, count) in emissive {
            if self.leaves.len() >= MOST_EMITTERS {
                self.lights.is_partial = true;
                return;
            }
            let (place, slots) = (&places[placed.blas], &slots[&(placed.blas, placed.material.is_some())]);
            if count <= most {
                slots.iter().for_each(|&slot| self.add_triangle(placed, object, place, slot));
                continue;
            }
            let surface = placed.material.map_or(Surface::Own, |material| Surface::Replaced {
                uvs: self.texture_of(material, place).1,
            });
            let runs: &Vec<_> = runs.entry((placed.blas, surface)).or_insert_with(|| {
                let length = count.div_ceil(most).min(MOST_MEMBERS);
                slots.chunks(length).filter_map(|slots| self.run(slots, place, surface)).collect()
            });
            runs.iter().for_each(|run| self.add_group(placed, object, place, run));
        }
    }

    fn emissive_slots(&self, placed: &Placed, place: &MeshPlace) -> Vec<u32> {
        let emits = |material: u32| {
            if placed.material.is_some() { material != NONE } else { self.is_sampled(material) }
        };
        place.slots.clone().filter(|&slot| emits(self.world.triangles.material_at(slot))).collect()
    }

    fn add_triangle(&mut self, placed: &Placed, object: u32, place: &MeshPlace, slot: u32) {
        let material = placed.material.unwrap_or(self.world.triangles.material_at(slot));
        let (shape, source) = self.triangle(self.to_world(placed), material, place, slot);
        let shape = Emitter { flags: shape.flags | flag(!placed.keys.is_empty(), emitter::MOVES), ..shape };
        self.add(shape, EmitterSource { object, ..source }, shape.size * self.mean_texel(&source));
    }

    fn to_world(&self, placed: &Placed) -> DAffine3 {
        DAffine3::from_translation(-self.world.origin) * placed.placement
    }

    fn triangle(
        &self,
        transform: DAffine3,
        material: u32,
        place: &MeshPlace,
        slot: u32,
    ) -> (Emitter, EmitterSource) {
        let (texture, first_uvs) = self.texture_of(material, place);
        let mut uvs = self.uvs(first_uvs, place, slot);
        let mut vertices = self
            .world
            .triangles
            .vertices_at(slot)
            .map(|vertex| transform.transform_point3(vertex.as_dvec3()));
        if transform.matrix3.determinant() < 0.0 {
            vertices.swap(1, 2);
            uvs.swap(1, 2);
        }
        let ([a, b, c], flags) = (vertices, flag(texture != NONE, emitter::TEXTURED));
        let area = (b - a).cross(c - a).length() as f32 / 2.0;
        let shape = self.shape(a.as_vec3(), [(b - a).as_vec3(), (c - a).as_vec3()], area, material, flags);
        (shape, EmitterSource { slot, texture, uvs, ..Zeroable::zeroed() })
    }

    /// Lists its members, unless none gives light.
    fn run(&mut self, slots: &[u32], place: &MeshPlace, surface: Surface) -> Option<Run> {
        let (mut members, mut clusters, mut normals) = (Vec::new(), Vec::new(), DMat3::ZERO);
        for &slot in slots {
            let material = self.world.triangles.material_at(slot);
            let (mut shape, mut source) = self.triangle(DAffine3::IDENTITY, material, place, slot);
            if let Surface::Replaced { uvs } = surface {
                (shape.color, shape.flags) = ([1.0; 3], 0);
                (source.texture, source.uvs) = (NONE, self.uvs(uvs, place, slot));
            }
            let power = brightness(shape.color) * shape.size * self.mean_texel(&source);
            if power.is_normal() {
                let (Emitter { corner, edges, color, flags, .. }, EmitterSource { texture, uvs, .. }) =
                    (shape, source);
                members.push(Member {
                    corner,
                    edges,
                    color,
                    flags,
                    slot,
                    texture,
                    uvs,
                    cdf: 0.0,
                    pmf: power,
                });
                clusters.push(Cluster::of(&shape, power));
                let [a, b] = edges.map(|edge| Vec3::from(edge).as_dvec3());
                let normal = a.cross(b).normalize_or_zero();
                normals += DMat3::from_cols(normal * normal.x, normal * normal.y, normal * normal.z)
                    * f64::from(power);
            }
        }
        let (total, mut sum) = (members.iter().map(|member| f64::from(member.pmf)).sum::<f64>(), 0.0);
        for member in &mut members {
            member.cdf = (sum / total) as f32;
            sum += f64::from(member.pmf);
            member.pmf = (sum / total) as f32 - member.cdf;
        }
        let run = Run {
            first_member: self.lights.members.len() as u32,
            members: members.len() as u32,
            first_slot: members.first()?.slot,
            cluster: Cluster::around(&clusters),
            normals: normals / total,
        };
        self.lights.members.extend(members);
        Some(run)
    }

    fn add_group(&mut self, placed: &Placed, object: u32, place: &MeshPlace, run: &Run) {
        let (mut group, mut texture) =
            (Emitter { color: [1.0; 3], flags: light::SHADOWS, ..Zeroable::zeroed() }, NONE);
        if let Some(material) = placed.material {
            texture = self.texture_of(material, place).0;
            group = self.shape(
                Vec3::ZERO,
                [Vec3::ZERO; 2],
                0.0,
                material,
                flag(texture != NONE, emitter::TEXTURED),
            );
        }
        let linear = placed.placement.matrix3;
        group.flags |= emitter::GROUP | flag(linear.determinant() < 0.0, emitter::MIRRORED);
        group.flags |= flag(!placed.keys.is_empty(), emitter::MOVES);
        // The root mean square of the growth of its areas, which is exact for a flat run or an even scale.
        let cofactors = linear.inverse().transpose() * linear.determinant();
        let growth =
            (cofactors * run.normals * cofactors.transpose()).diagonal().dot(DVec3::ONE).sqrt() as f32;
        let is_double_sided = group.flags & emitter::DOUBLE_SIDED != 0;
        let cluster =
            run.cluster.placed(self.to_world(placed), growth * brightness(group.color), is_double_sided);
        let Run { first_member, members, first_slot: slot, .. } = *run;
        self.push(
            group,
            EmitterSource { object, slot, texture, first_member, members, ..Zeroable::zeroed() },
            cluster,
        );
    }

    /// The texture of its emission, and the first of the mesh's UVs for that. Either may be `NONE`.
    fn texture_of(&self, material: u32, place: &MeshPlace) -> (u32, u32) {
        let materials = &self.world.materials;
        let record = &materials.records[material as usize];
        let bindings = &materials.bindings[record.first_binding as usize..][..record.binding_count as usize];
        let binding =
            bindings.iter().find(|binding| binding.value as usize * 4 == offset_of!(Values, emission));
        binding.map_or((NONE, NONE), |binding| {
            let second = self.world.textures.maps[binding.texture as usize].flags & texture::SECOND_UVS != 0;
            (binding.texture, if second { place.second_uvs } else { place.uvs })
        })
    }

    fn uvs(&self, first: u32, place: &MeshPlace, slot: u32) -> [[f32; 2]; 3] {
        if first == NONE {
            Zeroable::zeroed()
        } else {
            self.world.triangles.uvs[(first + slot - place.slots.start) as usize]
        }
    }

    fn mean_texel(&self, source: &EmitterSource) -> f32 {
        const SIDE: u32 = 6;
        if source.texture == NONE {
            return 1.0;
        }
        let image = self.world.textures.image(source.texture);
        let texels = (0..SIDE).flat_map(|i| (0..SIDE - i).map(move |j| [i, j])).map(|cell| {
            let barycentrics = cell.map(|i| (i as f32 + 1.0 / 3.0) / SIDE as f32);
            brightness(image.look_up(interpolate_uvs(source.uvs, barycentrics)).rgb())
        });
        texels.sum::<f32>() / (SIDE * (SIDE + 1) / 2) as f32
    }
}
