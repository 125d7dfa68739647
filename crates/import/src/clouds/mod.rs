//! The formats of point clouds, and the colours of those that have none.

pub mod e57;
pub mod las;
pub mod pcd;
pub mod xyz;

use std::path::Path;

use glam::{DVec3, Vec3};
use louver_scene::error::{Error, Result};
use louver_scene::parallel::tabulate;
use louver_scene::picture::color::srgb_to_linear;
use louver_scene::scene::{Attribute, Cloud, Material};

use crate::formats::Upright;

/// Five steps of viridis (van der Walt and Smith 2015), in sRGB levels.
const RAMP: [[f32; 3]; 5] =
    [[68., 1., 84.], [59., 82., 139.], [33., 145., 140.], [94., 201., 98.], [253., 231., 37.]];

/// The mesh of a `cloud` that stands alone. `up` is absent if the format does not say: a map then has Z up.
pub fn finish(file: &Path, mut cloud: Cloud, intensities: Vec<f32>, up: Option<DVec3>) -> Result<Upright> {
    // Files have the fields whether or not the scanner filled them.
    if cloud.colors.iter().all(|&color| color == Vec3::ZERO) {
        let grey = |share: f32| Vec3::splat(0.03 + 0.8 * share * share);
        cloud.colors = shade(intensities.len(), |point| intensities[point], grey);
    }
    drop(intensities);
    if cloud.normals.iter().all(|normal| normal.try_normalize().is_none()) {
        cloud.normals = Vec::new();
    }
    let mut mesh = cloud.into_mesh().map_err(|cause| Error::input(file, cause))?;
    if !mesh.is_cloud() {
        return Err(Error::input(file, "there is nothing to render: the file has no points"));
    }
    let is_map =
        mesh.origin != DVec3::ZERO && mesh.bounds.size().min_position() == 2 && mesh.bounds.reach() > 1e4;
    let up = up.or(is_map.then_some(DVec3::Z));
    if mesh.colors.is_none() {
        let zenith = up.unwrap_or(DVec3::Y).as_vec3();
        mesh.colors =
            Attribute::of_vertices(shade(mesh.radii.len(), |point| mesh.positions[point].dot(zenith), ramp));
        mesh.materials = vec![if mesh.colors.is_some() { Material::painted() } else { Material::clay() }];
    }
    Ok((mesh, up))
}

/// The `color` for where each `value` lies in their range, but for its outer fiftieths. Empty if they are all alike.
fn shade(count: usize, value: impl Fn(usize) -> f32 + Sync, color: impl Fn(f32) -> Vec3 + Sync) -> Vec<Vec3> {
    let mut sample: Vec<_> =
        (0..count).step_by(1 + count / 4096).map(&value).filter(|own| own.is_finite()).collect();
    sample.sort_unstable_by(f32::total_cmp);
    let trimmed = &sample[sample.len() / 50..sample.len() - sample.len() / 50];
    let Some((low, high)) = trimmed.first().zip(trimmed.last()).filter(|(low, high)| low < high) else {
        return Vec::new();
    };
    let share = |point| {
        Some((value(point) - low) / (high - low)).filter(|&own| own > 0.0).map_or(0.0, |own| own.min(1.0))
    };
    tabulate(count, |point| color(share(point)))
}

fn ramp(share: f32) -> Vec3 {
    let step = ((share * 4.0) as usize).min(3);
    let levels = Vec3::from(RAMP[step]).lerp(RAMP[step + 1].into(), share * 4.0 - step as f32);
    levels.map(|level| srgb_to_linear(f64::from(level) / 255.0) as f32)
}
