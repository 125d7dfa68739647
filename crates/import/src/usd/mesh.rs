//! Meshes, with their primvars, subsets and deformations.

use glam::DVec3;
use louver_scene::error::Result;
use louver_scene::scene::{Attribute, Mesh, limits};

use super::materials::{Dressed, Materials};
use super::prim::{Prim, vectors};
use super::primvar::{Layer, Primvar, Rate};
use super::shapes::color;
use super::skeleton::{Deformation, Skeletons};
use super::walk::{Place, bound_material};
use super::{Output, refine};
use crate::pliable;
use crate::polygons::Polygons;

/// Where a material names no coordinates, the first of these that the mesh has is used.
const USUAL_UVS: [&str; 6] = ["st", "st0", "st_0", "uv", "UVMap", "map1"];
/// Between the faces of a subdivision surface, more than this is a crease.
const CREASE_DEGREES: f32 = 50.0;

/// A mesh before it is cut into triangles.
pub struct Surface {
    pub positions: Vec<DVec3>,
    pub sizes: Vec<u32>,
    pub corners: Vec<u32>,
    /// For each face; `HOLE` if it is not shown.
    pub materials: Vec<u32>,
    /// The colours, and both sets of coordinates.
    pub layers: [Option<Layer>; 3],
    pub deformation: Deformation,
}

const HOLE: u32 = u32::MAX;

/// The index of the mesh, and whether a skeleton places it.
pub fn read<'a>(
    prim: &Prim<'a>,
    place: &Place<'a>,
    levels: u32,
    own: Dressed,
    materials: &mut Materials,
    skeletons: &mut Skeletons<'_, 'a>,
    output: &mut Output,
) -> Result<(u32, bool)> {
    let (positions, sizes) = (vectors(&prim.numbers("points")?), prim.indices("faceVertexCounts")?);
    let corners = prim.indices("faceVertexIndices")?;
    let needed: usize = sizes.iter().map(|&size| size as usize).sum();
    if needed != corners.len() || (positions.is_empty() && needed > 0) {
        let (given, points) = (corners.len(), positions.len());
        let flaw = prim.error(format_args!(
            "its faces have {needed} corners, but it has {given} indices and {points} points"
        ));
        output.assets.warnings.add(format_args!("{}; that part is left out", flaw.headline()));
        return Ok((output.builder.add_mesh(prim.check(Mesh::of_corners(Vec::new()))?), false));
    }

    let (mut dressed, mut face_materials) = (vec![own], vec![0; sizes.len()]);
    let mut assign = |faces: Vec<u32>, material: u32| {
        faces.into_iter().for_each(|face| {
            face_materials.get_mut(face as usize).into_iter().for_each(|own| *own = material)
        });
    };
    for subset in prim.children()? {
        let is_of_faces =
            subset.kind()? == "GeomSubset" && matches!(&*subset.word("elementType")?, "" | "face");
        if let Some(material) = bound_material(&subset)?.filter(|_| is_of_faces) {
            assign(subset.indices("indices")?, dressed.len() as u32);
            dressed.push(materials.get(Some(&material), output)?);
        }
    }
    assign(prim.indices("holeIndices")?, HOLE);

    let layer = |own: Option<Primvar>| own.map(|own| own.into_layer(&sizes, &corners));
    let primvar = |name: &str| Primvar::read(prim, &format!("primvars:{name}"), Rate::Constant);
    let mut layers = [None, None, None];
    if let Some(painted) = dressed.iter().find(|own| own.color_name.is_some()) {
        layers[0] = layer(painted.colors(prim, place)?);
    }
    for (set, usual) in [&USUAL_UVS[..], &[]].into_iter().enumerate() {
        let named = dressed.iter().filter_map(|own| own.uv_names.get(set)).map(String::as_str);
        let found = named.chain(usual.iter().copied()).map(primvar).find_map(Result::transpose);
        layers[1 + set] = layer(found.transpose()?);
    }
    if let Some(colors) = &mut layers[0] {
        // The faces whose materials have their own colours get white.
        let materials = face_materials
            .iter()
            .zip(&sizes)
            .flat_map(|(own, &size)| std::iter::repeat_n(own, size as usize));
        let is_plain =
            |material: &u32| dressed.get(*material as usize).is_some_and(|own| own.color_name.is_none());
        let white = colors.values.len() as u32;
        colors.values.push(DVec3::ONE);
        colors
            .corners
            .iter_mut()
            .zip(materials)
            .filter(|(_, own)| is_plain(own))
            .for_each(|(index, _)| *index = white);
    }
    let mut normals = layer(primvar("normals")?.or(Primvar::read(prim, "normals", Rate::Vertex)?));
    let deformation = skeletons.deformation(prim, place, &positions, output)?;
    let mut surface = Surface { positions, sizes, corners, materials: face_materials, layers, deformation };

    let is_sound = surface.sizes.iter().all(|&size| (3..=256).contains(&size))
        && surface.corners.iter().all(|&vertex| (vertex as usize) < surface.positions.len())
        && surface.positions.iter().all(|&position| limits::holds(position));
    let scheme = refine::scheme(prim)?.filter(|_| is_sound);
    let levels = if scheme.is_some() { levels } else { 0 };
    prim.check(output.builder.count_triangles(surface.corners.len() << (2 * levels)))?;
    if let Some(scheme) = scheme {
        (surface, normals) = (refine::subdivide(prim, surface, scheme, levels)?, None);
    }
    let has_colors = surface.layers[0].is_some();
    let (mut mesh, deformation) = surface.into_mesh(prim, normals, output)?;
    mesh.materials = dressed.iter().map(|own| own.for_colors(has_colors)).collect();
    if scheme.is_some() {
        mesh.smooth(|_| Some(0), CREASE_DEGREES);
    }
    let Deformation { pulls, targets, joints, weights } = deformation;
    let is_skinned = joints.is_some();
    if is_skinned || !targets.is_empty() {
        let (rest, index) = (pliable::make(&mut mesh, pulls, &targets), output.builder.meshes.len() as u32);
        prim.check(output.builder.add_deformer(index, place.node, rest, joints, weights))?;
    }
    Ok((output.builder.add_mesh(mesh), is_skinned))
}

impl Surface {
    fn into_mesh(
        self,
        prim: &Prim,
        mut normals: Option<Layer>,
        output: &mut Output,
    ) -> Result<(Mesh, Deformation)> {
        let Self { positions, sizes, mut corners, mut materials, mut layers, deformation } = self;
        let (is_left_handed, mut first) = (prim.word("orientation")? == "leftHanded", 0);
        for (&size, material) in sizes.iter().zip(&mut materials) {
            let face = first..first + size as usize;
            if *material == HOLE {
                corners[face.clone()].fill(0);
                *material = 0;
            }
            let lists = layers.iter_mut().chain([&mut normals]).flatten().map(|own| &mut own.corners);
            lists
                .chain([&mut corners])
                .filter(|_| is_left_handed)
                .for_each(|list| list[face.clone()].reverse());
            first = face.end;
        }
        let ([colors, uvs, second_uvs], uv) = (layers, |own: DVec3| own.truncate().as_vec2());
        let bare = || Polygons {
            positions: positions.clone(),
            corners: corners.clone(),
            sizes: sizes.clone(),
            ..Polygons::default()
        };
        let convert = |polygons: Polygons| {
            polygons
                .into_any_mesh(prim.context.path)
                .map_err(|error| error.note(format_args!("in {}", prim.path())))
        };
        let second_uvs: Option<Attribute<_>> = match second_uvs {
            Some(own) => convert(Polygons { uvs: Layer::into_aov(Some(own), uv), ..bare() })?.0.uvs,
            None => None,
        };
        let (mesh, flaws) = convert(Polygons {
            normals: Layer::into_aov(normals, |normal| normal.as_vec3()),
            colors: Layer::into_aov(colors, color),
            uvs: Layer::into_aov(uvs, uv),
            face_materials: materials,
            ..bare()
        })?;
        flaws.report(1, &mut output.assets.warnings)?;
        Ok((Mesh { second_uvs, ..mesh }, deformation))
    }
}
