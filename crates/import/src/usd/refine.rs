//! Subdivides a mesh with all that lies on it.

use std::collections::BTreeMap;

use glam::DVec3;
use louver_scene::error::Result;

use super::mesh::Surface;
use super::prim::Prim;
use super::primvar::Layer;
use crate::pliable::{self, Pulls, Shifts};
use crate::subdivision::{Cage, Stencils, edge_key};

/// Of all the subdivision surfaces of a stage together. The fuzzer gets few.
const MOST_QUADS: usize = if cfg!(fuzzing) { 1 << 10 } else { 1 << 19 };
const MOST_LEVELS: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    CatmullClark,
    Bilinear,
}

/// For surfaces that have this many `corners` in all.
pub fn levels(corners: usize) -> u32 {
    (1..=MOST_LEVELS).take_while(|level| corners << (2 * level - 2) <= MOST_QUADS).count() as u32
}

/// Catmull–Clark is the default, but a mesh that has normals and names no scheme is meant as it is.
pub fn scheme(prim: &Prim) -> Result<Option<Scheme>> {
    Ok(match &*prim.word("subdivisionScheme")? {
        _ if prim.kind()? != "Mesh" => None,
        "" if prim.value("normals")?.or(prim.value("primvars:normals")?).is_some() => None,
        "none" => None,
        "bilinear" => Some(Scheme::Bilinear),
        _ => Some(Scheme::CatmullClark),
    })
}

fn cage(prim: &Prim, surface: &Surface, scheme: Scheme) -> Result<Cage> {
    let mut cage = Cage {
        vertices: surface.positions.len(),
        sizes: surface.sizes.clone(),
        corners: surface.corners.clone(),
        pins_corners: prim.word("interpolateBoundary")? != "edgeOnly",
        is_bilinear: scheme == Scheme::Bilinear,
        ..Cage::default()
    };
    let sharpness = |own: f64| if own > 0.0 { own as f32 } else { 0.0 };
    let of_vertices = prim.numbers("cornerSharpnesses")?.into_iter().map(sharpness);
    cage.sharp_vertices.extend(prim.indices("cornerIndices")?.into_iter().zip(of_vertices));
    let (vertices, lengths) = (prim.indices("creaseIndices")?, prim.indices("creaseLengths")?);
    let (mut rest, of_edges, mut edge) = (&vertices[..], prim.numbers("creaseSharpnesses")?, 0);
    for (crease, run) in lengths.iter().map_while(|&length| rest.split_off(..length as usize)).enumerate() {
        for ends in run.windows(2) {
            // There is one for each crease, or for each of their edges.
            let own = of_edges.get(if of_edges.len() == lengths.len() { crease } else { edge });
            cage.creases.extend(own.map(|&own| (edge_key(ends[0], ends[1]), sharpness(own))));
            edge += 1;
        }
    }
    Ok(cage)
}

/// A layer is subdivided as a surface of its own, whose borders are its seams.
fn subdivide_layer(mut layer: Layer, base: &Cage, levels: u32, is_bilinear: bool) -> Layer {
    let (sizes, corners, mut first) = (base.sizes.clone(), layer.corners, 0);
    let mut cage = Cage {
        vertices: layer.values.len(),
        sizes,
        corners,
        pins_corners: true,
        is_bilinear,
        ..Cage::default()
    };
    for &size in &base.sizes {
        for at in 0..size as usize {
            let key =
                |of: &Cage| edge_key(of.corners[first + at], of.corners[first + (at + 1) % size as usize]);
            cage.creases.extend(base.creases.get(&key(base)).map(|&own| (key(&cage), own)));
        }
        first += size as usize;
    }
    for _ in 0..levels {
        let (finer, stencils) = cage.refine();
        (cage, layer.values) = (finer, stencils.apply(&layer.values));
    }
    Layer { corners: cage.corners, values: layer.values }
}

pub fn subdivide(prim: &Prim, mut surface: Surface, scheme: Scheme, levels: u32) -> Result<Surface> {
    let mut cage = cage(prim, &surface, scheme)?;
    let is_linear = cage.is_bilinear || prim.word("faceVaryingLinearInterpolation")? == "all";
    let [colors, uvs, second_uvs] = surface.layers;
    // Colours may join where the faces do not, as when many have one index.
    surface.layers = [(colors, true), (uvs, is_linear), (second_uvs, is_linear)]
        .map(|(layer, is_linear)| layer.map(|layer| subdivide_layer(layer, &cage, levels, is_linear)));
    for _ in 0..levels {
        let (finer, stencils) = cage.refine();
        let quads = surface
            .materials
            .iter()
            .zip(&cage.sizes)
            .flat_map(|(&own, &size)| std::iter::repeat_n(own, size as usize));
        surface.materials = quads.collect();
        surface.positions = stencils.apply(&surface.positions);
        let deformation = &mut surface.deformation;
        deformation
            .targets
            .iter_mut()
            .for_each(|shifts| *shifts = refined_shifts(shifts, cage.vertices, &stencils));
        if !deformation.pulls.is_empty() {
            deformation.pulls = stencils.rows().map(|row| refined_pulls(row, &deformation.pulls)).collect();
        }
        cage = finer;
    }
    Ok(Surface { sizes: cage.sizes, corners: cage.corners, ..surface })
}

fn refined_shifts(shifts: &Shifts, count: usize, stencils: &Stencils) -> Shifts {
    let mut dense = vec![DVec3::ZERO; count];
    shifts
        .iter()
        .filter(|(at, _)| (*at as usize) < count)
        .for_each(|&(at, shift)| dense[at as usize] = shift.into());
    pliable::sparse(stencils.apply(&dense).into_iter().map(|shift| shift.as_vec3()))
}

fn refined_pulls(row: &[(u32, f32)], pulls: &[Pulls]) -> Pulls {
    let mut sums = BTreeMap::new();
    for &(vertex, share) in row {
        pulls[vertex as usize]
            .iter()
            .for_each(|&(joint, weight)| *sums.entry(joint).or_insert(0.0) += share * weight);
    }
    sums.into_iter().collect()
}
