//! Scenes of one point cloud, one set of curves or one volume.

use glam::Vec3;
use louver_scene::scene::{self as description, Cloud, Curves, Environment, Instance, Material, Mesh};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::builder::point;
use super::shape::radius;
use super::{Medium, Scene};
use crate::{Basis, Error, ErrorKind, Result, Sources};

type Checked<T> = std::result::Result<T, String>;

impl Scene {
    /// A cloud of balls, with the id 1. There is one radius, or one for each; and there are no linear `colors`, one,
    /// or one for each.
    pub fn from_points(positions: &[[f64; 3]], radii: &[f64], colors: &[[f32; 3]]) -> Result<Self> {
        let arrays =
            [bytemuck::cast_slice(positions), bytemuck::cast_slice(radii), bytemuck::cast_slice(colors)];
        Self::of_mesh(balls(positions, radii, colors), &arrays)
    }

    /// Curves, with the id 1. Each takes as many of the `positions` as its number in `counts`. The rest is as for
    /// [`Self::from_points`].
    pub fn from_curves(
        positions: &[[f64; 3]],
        counts: &[u32],
        basis: Basis,
        radii: &[f64],
        colors: &[[f32; 3]],
    ) -> Result<Self> {
        let arrays = [
            bytemuck::cast_slice(positions),
            bytemuck::cast_slice(counts),
            &[basis as u8],
            bytemuck::cast_slice(radii),
            bytemuck::cast_slice(colors),
        ];
        Self::of_mesh(curves(positions, counts, basis, radii, colors), &arrays)
    }

    /// A medium that fills its own grid, with the id 1.
    pub fn from_volume(medium: &Medium) -> Result<Self> {
        Self::of_mesh(
            medium.lower().and_then(|medium| Mesh::volume(&medium)),
            &[format!("{medium:?}").as_bytes()],
        )
    }

    fn of_mesh(mesh: Checked<Mesh>, arrays: &[&[u8]]) -> Result<Self> {
        let meshes = vec![mesh.map_err(|cause| Error::new(ErrorKind::Input, cause))?.into()];
        let (instances, environment) = (vec![Instance::of(0)], Environment::StudioUnlessLit);
        let mut contents = description::Scene { meshes, instances, environment, ..Default::default() };
        contents.deepen_paths();
        let hash = arrays.iter().fold(0, |hash, bytes| xxh3_64_with_seed(bytes, hash));
        Ok(Self { contents, sources: Sources::of_arrays("the scene's arrays", hash), ..Self::default() })
    }
}

fn check(count: usize, radii: &[f64], colors: &[[f32; 3]]) -> Checked<()> {
    if ![1, count].contains(&radii.len()) || ![0, 1, count].contains(&colors.len()) {
        return Err(format!(
            "there are {} radii and {} colours for {count} points",
            radii.len(),
            colors.len()
        ));
    }
    let wild = colors.iter().position(|color| !color.iter().all(|value| (0.0..=1.0).contains(value)));
    wild.map_or(Ok(()), |index| Err(format!("point {index}: its colour must be from 0 to 1")))
}

/// One colour for all is that of the material.
fn painted(mut mesh: Mesh, colors: &[[f32; 3]]) -> Mesh {
    if let &[color] = colors {
        mesh.materials = vec![Material::satin(color.into(), None)];
    }
    mesh
}

fn balls(positions: &[[f64; 3]], radii: &[f64], colors: &[[f32; 3]]) -> Checked<Mesh> {
    check(positions.len(), radii, colors)?;
    let mut cloud = Cloud::default();
    for (index, &position) in positions.iter().enumerate() {
        let fault = |cause: String| format!("point {index}: {cause}");
        cloud.colors.extend(colors.get(index).filter(|_| colors.len() > 1).map(|&color| Vec3::from(color)));
        cloud.radii.push(radius(radii[index % radii.len()]).map_err(fault)? as f32);
        cloud.positions.push(point(position).map_err(fault)?);
    }
    Ok(painted(cloud.into_mesh()?, colors))
}

fn curves(
    positions: &[[f64; 3]],
    counts: &[u32],
    basis: Basis,
    radii: &[f64],
    colors: &[[f32; 3]],
) -> Checked<Mesh> {
    check(positions.len(), radii, colors)?;
    let total: usize = counts.iter().map(|&count| count as usize).sum();
    if total != positions.len() {
        return Err(format!("the curves have {total} points, but there are {}", positions.len()));
    }
    let (mut curves, mut own) = (Curves::default(), 0..0);
    for (index, &count) in counts.iter().enumerate() {
        own = own.end..own.end + count as usize;
        let points: Vec<_> =
            own.clone().map(|at| glam::DVec3::from(positions[at]).extend(radii[at % radii.len()])).collect();
        let tints = if colors.len() > 1 { bytemuck::cast_slice(&colors[own.clone()]) } else { &[][..] };
        curves.add(basis, &points, tints).map_err(|cause| format!("curve {index}: {cause}"))?;
    }
    Ok(painted(curves.into_mesh(), colors))
}
