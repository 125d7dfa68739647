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

/// Loads a file, poses it, and renders a few pixels of it with each integrator.
pub fn render(path: &std::path::Path) -> crate::Result<()> {
    use crate::{Integrator, Options, Renderer, Sampler};
    static RENDERER: std::sync::LazyLock<Renderer> = std::sync::LazyLock::new(|| {
        Renderer::new(&Options { threads: Some(1), ..Options::default() }).expect("one thread can start")
    });
    let mut scene = crate::Scene::load(path)?;
    scene.pose(0.4).map_err(|cause| crate::Error::input(path, cause))?;
    let (world, mut settings) = (RENDERER.build(&scene)?, scene.settings());
    (settings.size, settings.spp, settings.sampler) = ([4, 4], 2, Sampler::Sobol);
    settings.bounces = settings.bounces.min(4);
    let (camera, mut pixels) = (scene.camera(settings.size), vec![0.0; settings.buffer_len()]);
    for integrator in [Integrator::Whitted, Integrator::Path] {
        settings.integrator = integrator;
        RENDERER.render(&world, &camera, &settings, &mut pixels)?;
    }
    Ok(())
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
