//! pbrt's scene format, versions 3 and 4. docs/formats.md says what is exact and what is not.

mod camera;
mod context;
mod curves;
mod description;
mod displacement;
mod equal_area;
mod lights;
mod materials;
mod measured;
mod media;
mod meshes;
mod paint;
mod parse;
mod patterns;
mod profiles;
mod quadrics;
mod shapes;
mod source;
mod spectrum;
mod statement;
mod subdivision;
mod textures;

use std::path::Path;

use glam::Vec3;
use louver_scene::error::{Error, Result};
use louver_scene::scene::{Environment, Scene};

use self::context::Context;
use self::description::Placed;
use self::materials::Materials;
use self::media::Media;
pub use self::spectrum::blackbody;
use self::textures::Painter;
use super::assets::Assets;

pub fn read(path: &Path, assets: &mut Assets) -> Result<Scene> {
    let mut context = Context::new(path, assets);
    let description = parse::parse(&mut context)?;
    let mut scene = Scene::default();
    let gain = camera::settings(&description, &mut context, &mut scene)?;
    let mirror = camera::to_right_handed(&description);

    let mut materials = Materials::new(Painter::new(&mut context, &description)?);
    let mut media = Media::new(&description, gain);
    scene.medium = media.of_world(&mut materials.painter)?;
    for Placed { statement, transform } in &description.lights {
        let light = Placed { statement: statement.clone(), transform: mirror * *transform };
        lights::add(&mut materials.painter, &light, gain, &mut scene)?;
    }
    shapes::build(&mut materials, &mut media, mirror, gain, &mut scene)?;
    camera::view(&description, &mut context, &mut scene)?;

    let has_environment = !matches!(scene.environment, Environment::Uniform([0.0, 0.0, 0.0]));
    if scene.bounds().is_empty() && !has_environment {
        return Err(Error::input(path, "there is nothing to render: the scene has no shapes"));
    }
    if !has_environment
        && scene.lights.is_empty()
        && scene.media().all(|medium| !medium.emits())
        && scene.all_materials().all(|material| material.pbr.emission == Vec3::ZERO)
    {
        assets.warnings.add(format_args!("{}: the scene has no lights", path.display()));
    }
    Ok(scene)
}
