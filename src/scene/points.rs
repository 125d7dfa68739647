//! Point clouds from arrays.

use louver_scene::scene::{Cloud, Environment, Instance, Material, Scene};

use super::builder::point;
use super::shape::radius;

/// As `Scene::from_points` describes them.
pub fn balls(positions: &[[f64; 3]], radii: &[f64], colors: &[[f32; 3]]) -> Result<Scene, String> {
    let count = positions.len();
    if ![1, count].contains(&radii.len()) || ![0, 1, count].contains(&colors.len()) {
        return Err(format!(
            "there are {} radii and {} colours for {count} points",
            radii.len(),
            colors.len()
        ));
    }
    let mut cloud = Cloud::default();
    for (index, &position) in positions.iter().enumerate() {
        let fault = |cause: String| format!("point {index}: {cause}");
        let color = colors.get(index);
        if color.is_some_and(|color| !color.iter().all(|value| (0.0..=1.0).contains(value))) {
            return Err(fault("its colour must be from 0 to 1".into()));
        }
        cloud.colors.extend(color.filter(|_| colors.len() > 1).map(|&color| glam::Vec3::from(color)));
        cloud.radii.push(radius(radii[index % radii.len()]).map_err(fault)? as f32);
        cloud.positions.push(point(position).map_err(fault)?);
    }
    let mut mesh = cloud.into_mesh()?;
    if let &[color] = colors {
        mesh.materials = vec![Material::satin(color.into(), None)];
    }
    let (meshes, instances) = (vec![mesh.into()], vec![Instance::of(0)]);
    Ok(Scene { meshes, instances, environment: Environment::StudioUnlessLit, ..Scene::default() })
}
