//! Moves curves into the world, in blocks of segments that lie close together.
//!
//! Those are mostly of neighbouring strands, so a block's box is little larger than that of one segment.

use glam::{DVec3, Vec3, Vec3A, Vec4};
use louver_kernel::layout::CurveBlock;
use louver_kernel::math::NONE;
use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::scene::limits;
use louver_scene::storage::Storage;

use super::meshes::pack_color;
use super::points::Cloud;
use crate::bvh::{Aabb, Bvh, LEAF_SIZE, Primitive};

/// As in `KernelData`.
pub struct Curves {
    pub blocks: Storage<CurveBlock>,
    pub owners: Vec<[u32; 2]>,
    pub colors: Vec<u32>,
}

/// Each with its radius. A curve stays round, and as thick on the whole as its transform makes it.
fn ends(copy: &Cloud, origin: DVec3) -> impl Fn(u32) -> [Vec4; 2] {
    let (mesh, placement) = (copy.mesh, copy.placement);
    let scale = placement.matrix3.determinant().abs().cbrt() as f32;
    move |first| {
        [first as usize, first as usize + 1].map(|vertex| {
            let center = placement.transform_point3(mesh.positions[vertex].into()) - origin;
            center.as_vec3().extend(mesh.radii[vertex] * scale)
        })
    }
}

fn bounds_of(ends: impl IntoIterator<Item = Vec4>) -> Aabb {
    Aabb::around(ends.into_iter().flat_map(|end| [-end.w, end.w].map(|reach| Vec3A::from_vec4(end) + reach)))
}

impl Curves {
    pub fn place(copies: &[Cloud], origin: DVec3) -> Result<Self> {
        limits::check_segments(copies.iter().map(|copy| copy.mesh.segments.len()).sum())
            .map_err(|cause| Error::new(ErrorKind::Input, cause))?;
        let group = |copy: &Cloud| {
            let (ends, segments) = (ends(copy, origin), &copy.mesh.segments);
            let mut primitives = Storage::zeroed(segments.len())?;
            for (primitive, &first) in primitives.iter_mut().zip(segments) {
                *primitive = Primitive::new(bounds_of(ends(first)), first);
            }
            Ok(Bvh::build(&mut primitives, LEAF_SIZE).leaves)
        };
        let leaves = copies.iter().map(group).collect::<Result<Vec<_>>>()?;
        let count = leaves.iter().map(Vec::len).sum();
        let has_colors = copies.iter().any(|copy| copy.keeps_colors && copy.mesh.colors.is_some());
        let mut curves =
            Self { blocks: Storage::zeroed(count)?, owners: Vec::with_capacity(count), colors: Vec::new() };
        for (copy, leaves) in copies.iter().zip(leaves) {
            let (ends, colors) =
                (ends(copy, origin), copy.mesh.colors.as_ref().filter(|_| copy.keeps_colors));
            for leaf in leaves {
                let leaf = leaf.map(|first| if first == NONE { leaf[0] } else { first });
                let own = leaf.map(&ends);
                curves.blocks[curves.owners.len()].ends =
                    [0, 1].map(|end| [0, 1, 2, 3].map(|word| own.map(|segment| segment[end][word])));
                curves.owners.push([copy.material, copy.id]);
                if has_colors {
                    let color = |first: usize| {
                        colors.map_or(Vec3::ONE, |all| all.values[first].midpoint(all.values[first + 1]))
                    };
                    curves.colors.extend(leaf.map(|first| pack_color(color(first as usize))));
                }
            }
        }
        Ok(curves)
    }

    pub fn bounds(&self, block: usize) -> Aabb {
        let ends = self.blocks[block].ends.iter();
        bounds_of(ends.flat_map(|rows| (0..LEAF_SIZE).map(|slot| rows.map(|row| row[slot]).into())))
    }
}
