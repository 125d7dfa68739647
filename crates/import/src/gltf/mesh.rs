//! Joins the primitives of a glTF mesh into one [`Mesh`].

use glam::{Vec2, Vec3, Vec4};
use louver_scene::error::Result;
use louver_scene::math::NONE;
use louver_scene::scene::rig::{Influence, MorphTarget, Pliable};
use louver_scene::scene::{AlphaMode, Attribute, Mesh, limits};
use rayon::prelude::*;

use super::accessor::Accessor;
use super::buffers::Buffers;
use super::json::Json;
use super::material::Draft;
use super::primitive::Primitive;
use crate::flaws::Flaws;
use crate::tangents;

/// What the nodes that use a mesh do to it.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub skin: bool,
    pub morph: bool,
}

/// The vertices of one primitive or of several. An attribute that none of them has is empty.
#[derive(Default)]
struct Vertices {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    normals: Vec<Vec3>,
    tangents: Vec<Vec4>,
    colors: Vec<Vec3>,
    alphas: Vec<f32>,
    uvs: [Vec<Vec2>; 2],
    influences: Vec<Vec<Influence>>,
    targets: Vec<MorphTarget>,
    flaws: Flaws,
}

/// The mesh, still without its materials, of which there is to be one for each primitive; and, if it bends,
/// its form at rest.
pub fn read(
    json: Json,
    primitives: &[(Json, &Draft)],
    needs: Needs,
    buffers: &Buffers,
) -> Result<(Mesh, Option<Pliable>, Flaws)> {
    let parts: Vec<_> = (primitives.par_iter())
        .map(|&(primitive, draft)| Vertices::read(Primitive::new(primitive, buffers)?, draft, needs))
        .collect();
    let (mut all, mut triangle_materials) = (Vertices::default(), Vec::new());
    let mut flaws = Flaws::default();
    for (part, index) in parts.into_iter().zip(0..) {
        let mut part = part?;
        flaws.append(std::mem::take(&mut part.flaws));
        all.append(part);
        if primitives.len() > 1 {
            triangle_materials.resize(all.triangles.len(), index);
        }
    }

    let sizes = std::iter::repeat_n(3, all.triangles.len());
    flaws.collapse_broken_faces(
        |cause| json.error(cause),
        &all.positions,
        all.triangles.as_flattened_mut(),
        sizes,
    );

    let bends = !(all.influences.is_empty() && all.targets.is_empty());
    let pliable = bends.then(|| Pliable {
        positions: all.positions.iter().map(|position| position.as_dvec3()).collect(),
        triangles: all.triangles.clone(),
        normals: all.normals.clone(),
        tangents: all.tangents.clone(),
        influences: all.influences,
        targets: all.targets,
    });
    let tangent_corners = all.tangents.contains(&Vec4::ZERO).then(|| {
        let present = |i: u32| if all.tangents[i as usize] == Vec4::ZERO { NONE } else { i };
        all.triangles.iter().map(|triangle| triangle.map(present)).collect()
    });
    let mesh = Mesh::of_floats(all.positions, all.triangles).map_err(|cause| json.error(cause))?;
    let [uvs, second_uvs] = all.uvs.map(Attribute::of_vertices);
    let tangents = Attribute::of_vertices(all.tangents);
    let mesh = Mesh {
        normals: Attribute::of_vertices(all.normals),
        colors: Attribute::of_vertices(all.colors),
        alphas: Attribute::of_vertices(all.alphas),
        uvs,
        second_uvs,
        tangents: tangents.map(|tangents| Attribute { triangles: tangent_corners, ..tangents }),
        triangle_materials,
        ..mesh
    };
    Ok((mesh, pliable, flaws))
}

/// The value of `accessor` at each kept vertex.
fn gather<const N: usize, T: bytemuck::Zeroable + Send>(
    primitive: &Primitive,
    accessor: &Option<Accessor>,
    convert: impl Fn([f32; N]) -> T + Sync,
) -> Vec<T> {
    let values = |accessor: &Accessor| primitive.gather(|i| convert(accessor.floats(i)));
    accessor.as_ref().map_or_else(Vec::new, values)
}

/// Not a number becomes 0.
pub fn share(value: f32) -> f32 {
    if value > 0.0 { value.min(1.0) } else { 0.0 }
}

impl Vertices {
    fn read(mut primitive: Primitive, draft: &Draft, needs: Needs) -> Result<Self> {
        let (positions, normals) =
            (primitive.attribute("POSITION", 3..=3)?, primitive.attribute("NORMAL", 3..=4)?);
        let mut uv_sets = [None, None];
        for (accessor, set) in uv_sets.iter_mut().zip(&draft.uv_sets) {
            *accessor = primitive.attribute(&format!("TEXCOORD_{set}"), 2..=4)?;
        }
        let uvs = |primitive: &Primitive, set: usize| {
            gather(primitive, &uv_sets[set], |[u, v]| Vec2::new(u, 1.0 - v))
        };

        let mut tangents = Vec::new();
        // The specification has tangents ignored where there are no normals.
        if draft.needs_tangents() && normals.is_some() {
            tangents = gather(&primitive, &primitive.attribute("TANGENT", 3..=4)?, Vec4::from);
            if tangents.is_empty() && uv_sets[0].is_some() {
                let (points, directions) =
                    (gather(&primitive, &positions, Vec3::from), gather(&primitive, &normals, Vec3::from));
                let coordinates = uvs(&primitive, 0);
                let sources;
                (sources, tangents) =
                    tangents::generate(&mut primitive.triangles, &points, &directions, &coordinates);
                let places = primitive.gather(|place| place as u32);
                primitive.picks = Some(sources.iter().map(|&source| places[source as usize]).collect());
            }
        }

        let colors = primitive.attribute("COLOR_0", 3..=4)?.map(Accessor::normalized);
        let has_alpha = draft.pbr.alpha_mode != AlphaMode::Opaque
            && colors.as_ref().is_some_and(|colors| colors.width == 4);
        Ok(Self {
            positions: gather(&primitive, &positions, Vec3::from),
            normals: gather(&primitive, &normals, Vec3::from),
            tangents,
            colors: gather(&primitive, &colors, |color| color.map(share).into()),
            alphas: gather(&primitive, &colors.filter(|_| has_alpha), |[_, _, _, alpha]| share(alpha)),
            uvs: [0, 1].map(|set| uvs(&primitive, set)),
            influences: if needs.skin { influences(&primitive)? } else { Vec::new() },
            targets: if needs.morph { targets(&primitive)? } else { Vec::new() },
            triangles: primitive.triangles,
            flaws: primitive.flaws,
        })
    }

    fn append(&mut self, mut part: Self) {
        if self.positions.is_empty() {
            *self = part;
            return;
        }
        let (first, total) = (self.positions.len(), self.positions.len() + part.positions.len());
        fn join<T: Clone>(all: &mut Vec<T>, part: Vec<T>, [first, total]: [usize; 2], absent: T) {
            if !(all.is_empty() && part.is_empty()) {
                all.resize(first, absent.clone());
                all.extend(part);
                all.resize(total, absent);
            }
        }
        let span = [first, total];
        self.positions.extend(part.positions);
        self.triangles.extend(part.triangles.iter().map(|triangle| triangle.map(|i| i + first as u32)));
        join(&mut self.normals, part.normals, span, Vec3::ZERO);
        join(&mut self.tangents, part.tangents, span, Vec4::ZERO);
        join(&mut self.colors, part.colors, span, Vec3::ONE);
        join(&mut self.alphas, part.alphas, span, 1.0);
        for (all, part) in self.uvs.iter_mut().zip(part.uvs) {
            join(all, part, span, Vec2::Y);
        }
        let sets = self.influences.len().max(part.influences.len());
        self.influences.resize(sets, Vec::new());
        part.influences.resize(sets, Vec::new());
        for (all, part) in self.influences.iter_mut().zip(part.influences) {
            join(all, part, span, Influence::default());
        }
        self.targets.resize(self.targets.len().max(part.targets.len()), MorphTarget::default());
        for (all, part) in self.targets.iter_mut().zip(part.targets) {
            for (all, part) in all.iter_mut().zip(part) {
                all.extend(part.into_iter().map(|(vertex, shift)| (vertex + first as u32, shift)));
            }
        }
    }
}

fn influences(primitive: &Primitive) -> Result<Vec<Vec<Influence>>> {
    let mut sets = Vec::new();
    while let Some(joints) = primitive.attribute(&format!("JOINTS_{}", sets.len()), 4..=4)?
        && let Some(weights) = primitive.attribute(&format!("WEIGHTS_{}", sets.len()), 4..=4)?
    {
        limits::check(4 * (sets.len() + 1), limits::JOINTS_OF_VERTEX, "joints to a vertex")
            .map_err(|cause| primitive.json.error(cause))?;
        let weights = weights.normalized();
        let influence =
            |i| Influence { joints: joints.get(i).map(|joint| joint as u16), weights: weights.floats(i) };
        sets.push(primitive.gather(influence));
    }
    Ok(sets)
}

fn targets(primitive: &Primitive) -> Result<Vec<MorphTarget>> {
    let read = |json: Json| {
        let mut target = MorphTarget::default();
        for (shifts, name) in target.iter_mut().zip(["POSITION", "NORMAL", "TANGENT"]) {
            let accessor = json.optional(name, |reference| primitive.plain_attribute(reference, 3..=4))?;
            let all = (0..).zip(gather(primitive, &accessor, Vec3::from));
            *shifts = all.filter(|&(_, shift)| shift != Vec3::ZERO).collect();
        }
        Ok(target)
    };
    primitive.json.list("targets")?.map(read).collect()
}
