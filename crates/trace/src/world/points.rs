//! Moves the points of clouds into the world, cluster by cluster.

use glam::{DAffine3, DVec3, Vec3, Vec3A};
use louver_kernel::layout::FLAT;
use louver_kernel::shapes::points::CLUSTER;
use louver_scene::error::{Error, ErrorKind, Result};
use louver_scene::scene::{Mesh, limits, point_scale};
use louver_scene::storage::Storage;
use rayon::prelude::*;

use super::meshes::{GRAIN, pack_color, pack_unit};
use crate::bvh::Aabb;

const SIZE: usize = CLUSTER as usize;

/// An instance of a mesh that is a point cloud, or curves.
pub struct Cloud<'a> {
    pub mesh: &'a Mesh,
    pub placement: DAffine3,
    pub material: u32,
    pub keeps_colors: bool,
    /// Whether its material needs more of a surface than a position and a normal, or emits.
    pub needs_triangles: bool,
    pub id: u32,
}

/// As in `KernelData`.
pub struct Points {
    pub balls: Storage<[f32; 4]>,
    pub attributes: Storage<[u32; 2]>,
    pub clusters: Vec<[u32; 2]>,
}

impl Points {
    /// The attributes are left for later, so that they take no memory while the TLAS is built.
    pub fn place(clouds: &[Cloud], origin: DVec3) -> Result<Self> {
        let refusal = |cause| Error::new(ErrorKind::Input, cause);
        if let Some(cloud) = clouds.iter().find(|cloud| cloud.needs_triangles) {
            let cause =
                "points cannot have a material that emits, is anisotropic, or has textures or an alpha";
            return Err(refusal(format!("shape {}: {cause}", cloud.id)));
        }
        let count = clouds.iter().map(slots).sum();
        limits::check_points(count).map_err(refusal)?;
        let clusters = |cloud: &Cloud| std::iter::repeat_n([cloud.material, cloud.id], slots(cloud) / SIZE);
        let mut balls = Storage::zeroed(count)?;
        fill(&mut balls, clouds, |&Cloud { mesh, placement, .. }| {
            let scale = point_scale(&placement) as f32;
            move |point| {
                let center = placement.transform_point3(mesh.positions[point].into()) - origin;
                center.as_vec3().extend(mesh.radii[point] * scale).into()
            }
        });
        Ok(Self {
            balls,
            attributes: Storage::zeroed(count)?,
            clusters: clouds.iter().flat_map(clusters).collect(),
        })
    }

    pub fn fill_attributes(&mut self, clouds: &[Cloud]) {
        fill(&mut self.attributes, clouds, |&Cloud { mesh, placement, keeps_colors, .. }| {
            let turn = (placement.matrix3.inverse().transpose() * point_scale(&placement)).as_mat3();
            move |point| {
                let normal =
                    mesh.normals.as_ref().and_then(|normals| pack_unit(turn * normals.values[point]));
                let colors = mesh.colors.as_ref().filter(|_| keeps_colors);
                [normal.unwrap_or(FLAT), pack_color(colors.map_or(Vec3::ONE, |colors| colors.values[point]))]
            }
        });
    }

    pub fn bounds(&self, cluster: usize) -> Aabb {
        let ends = |&[x, y, z, radius]: &[f32; 4]| [-radius, radius].map(|reach| Vec3A::new(x, y, z) + reach);
        Aabb::around(self.balls[cluster * SIZE..][..SIZE].iter().flat_map(ends))
    }
}

fn slots(cloud: &Cloud) -> usize {
    cloud.mesh.radii.len().next_multiple_of(SIZE)
}

/// `values` gives, for a cloud, the value of each of its points.
fn fill<'a, T: Send, F: Fn(usize) -> T + Sync>(
    mut rest: &mut [T],
    clouds: &[Cloud<'a>],
    values: impl Fn(&Cloud<'a>) -> F,
) {
    for cloud in clouds {
        let (own, value, last) =
            (rest.split_off_mut(..slots(cloud)), values(cloud), cloud.mesh.radii.len() - 1);
        let slots = own.unwrap_or_default().par_iter_mut().enumerate().with_min_len(GRAIN * SIZE);
        slots.for_each(|(point, stored)| *stored = value(point.min(last)));
    }
}
