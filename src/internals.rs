//! The parts that benches/ times and fuzz/ feeds. Nothing here is stable.

pub use crate::bvh::{Primitive, Tree};
pub use crate::kernel::ray::Ray;
pub use crate::kernel::triangle::ShearedRay;
pub use crate::kernel::{rectangle, sphere};
pub use crate::math::Aabb;
pub use crate::post::gaussian::{Edges, Gaussian, ROWS};
pub use crate::post::histogram::LevelHistogram;
pub use crate::post::image::Image;
pub use crate::post::lanes::in_lanes;
pub use crate::simd::{Float, Lanes, Vector, WithLanes};
pub use crate::world::layout;

pub fn dispatch<T: WithLanes>(simd: crate::Simd, task: T) -> T::Output {
    simd.dispatch(task)
}

pub fn read_texture(path: &std::path::Path) -> crate::Result<()> {
    crate::picture::read_texture(path).map(drop)
}

/// What a render does with a file before it traces a ray, but for the studio and the path tracer's tables,
/// which take a hundred times as long as the rest.
pub fn prepare(path: &std::path::Path) -> crate::Result<()> {
    use crate::scene::Environment;
    let mut scene = crate::Scene::load(path)?;
    scene.pose(0.4).map_err(|cause| crate::Error::input(path, cause))?;
    scene.camera(scene.settings.size).check().map_err(crate::Error::usage)?;
    scene.use_integrator(crate::Integrator::Whitted);
    if matches!(scene.environment, Environment::Studio | Environment::StudioUnlessLit) {
        scene.environment = Default::default();
    }
    crate::world::World::build(&scene).map(drop)
}

/// What `merge` does with one part, short of finishing the picture.
pub fn merge(path: &std::path::Path) -> crate::Result<()> {
    crate::render::checkpoint::merge(&[path.to_owned()], true, |_| {}).map(drop)
}

/// Takes each view of a camera file.
pub fn read_cameras(path: &std::path::Path) -> crate::Result<()> {
    let (file, mut scene) = (crate::import::CameraFile::read(path)?, crate::Scene::default());
    for index in 0..file.views() {
        let camera = file.camera(index)?;
        let size = camera.size()?.unwrap_or(scene.settings.size);
        scene.view = camera.view(size, scene.bounds(), &mut scene.warnings)?;
        assert_eq!(scene.camera(size).check(), Ok(()));
    }
    Ok(())
}
