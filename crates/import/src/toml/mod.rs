//! louver's own scene format. docs/scene-format.md describes it.

mod curves;
mod keys;
mod lighting;
mod materials;
mod media;
mod schema;
mod shapes;
mod table;
mod value;

use ::toml::de::DeTable;
use glam::Vec3;
use louver_scene::error::{Error, Result};
use louver_scene::scene::{
    Denoiser, Display, Filter, Integrator, Sampler, Scene, Settings, ToneMap, View, limits,
};

use self::keys::VERSION;
use self::media::Media;
use self::table::Table;
use self::value::Value;
use super::assets::Assets;
use super::text::Text;

/// Draft 2020-12.
pub fn scene_schema() -> serde_json::Value {
    schema::document(keys::ROOT)
}

pub fn read(text: &Text, assets: &mut Assets) -> Result<Scene> {
    let document = DeTable::parse(&text.content).map_err(|error| {
        let is_deep = error.message().contains("recursion");
        let cause = if is_deep { "the nesting is past the limit of 80 levels" } else { error.message() };
        text.error_at(error.span().unwrap_or(0..0), cause)
    })?;
    let root = Table::new(text, document.get_ref(), 0..0);
    // A newer file has keys that this version lacks, so its version is the more useful complaint.
    if let Some(version) = root.get("version")
        && version.integer(1..=u32::MAX)? != VERSION
    {
        return Err(
            version.error(format_args!("the file is from a newer louver: this one reads version {VERSION}"))
        );
    }
    root.allow(&[keys::ROOT])?;

    let (mut scene, mut names) = (Scene::default(), Vec::new());
    let materials: Vec<_> =
        root.optional("materials", Value::table)?.iter().flat_map(Table::entries).collect();
    assets.read_ahead(
        text.path,
        materials.iter().flat_map(|&(_, material)| materials::texture_names(material)),
    )?;
    for (name, value) in materials {
        let (material, is_phong) = materials::read(&value.table()?, assets)?;
        names.push(name);
        scene.materials.push(material.named(name));
        if is_phong {
            scene.use_integrator(Integrator::Whitted);
        }
    }
    root.optional("render", |value| settings(&value.table()?, &mut scene))?;
    scene.made_for = scene.settings.integrator;
    root.set("output", &mut scene.display, |value| display(&value.table()?))?;
    let has =
        |table, key| root.get(table).and_then(Value::as_table).is_some_and(|table| table.get(key).is_some());
    scene.stated.exposure = has("output", "exposure");
    let camera = root.optional("camera", Value::table)?;
    scene.view = camera.as_ref().map_or(Ok(View::default()), view)?;
    scene.up = scene.view.up;
    if scene.view.equirectangular && !has("render", "size") {
        scene.settings.size = Settings::PANORAMA;
    }
    let media = Media::read(&root, &assets.resolver)?;
    if let Some(world) = root.optional("world", Value::table)? {
        lighting::world(&world, &mut scene, &assets.resolver)?;
        scene.medium = media.named_by(&world)?.map(|(_, medium)| medium.clone());
    }
    root.set("lights", &mut scene.lights, |value| value.tables()?.iter().map(lighting::light).collect())?;

    let shapes = root.optional("shapes", Value::tables)?.unwrap_or_default();
    shapes::read(&shapes, &names, &media, &mut scene, assets)?;
    let glows =
        scene.all_materials().any(|material| material.pbr.emission != Vec3::ZERO || material.pbr.unlit)
            || scene.media().any(|medium| medium.emits());
    if scene.lights.is_empty()
        && !glows
        && !has("world", "environment")
        && !has("world", "sky")
        && !shapes.is_empty()
    {
        scene.fall_back_on_studio();
    }
    if root.entries().all(|(key, _)| key == "version") {
        return Err(Error::input(text.path, "there is nothing to render: the scene is empty"));
    }
    if shapes.is_empty() && scene.medium.is_none() {
        assets.warnings.add(format_args!("{}: the scene has no shapes", text.path.display()));
    }

    if let Some(camera) = camera.filter(|_| scene.view.position.is_some()) {
        scene.camera(scene.settings.size).check().map_err(|cause| camera.error(cause))?;
    }
    Ok(scene)
}

fn settings(table: &Table, scene: &mut Scene) -> Result<()> {
    table.allow(&[keys::RENDER])?;
    if let Some(integrator) = table.optional("integrator", |value| value.choice(&Integrator::NAMES))? {
        scene.use_integrator(integrator);
    }
    (scene.stated.spp, scene.stated.bounces) = (table.get("spp").is_some(), table.get("bounces").is_some());
    if let Some(noise) = table.optional("noise", |value| value.number(keys::NOISE))? {
        scene.use_noise(noise as f32);
    }
    let settings = &mut scene.settings;
    settings.clamp = table.optional("clamp", |value| Ok(value.number(keys::CLAMP)? as f32))?;
    table.set("filter", &mut settings.filter, |value| value.choice(&Filter::NAMES))?;
    table.set("size", &mut settings.size, |value| {
        let size = value.array("whole numbers", |side| side.integer(1..=limits::PICTURE_SIDE))?;
        Settings::check_size(size).map(|()| size).map_err(|cause| value.error(cause))
    })?;
    table.set("spp", &mut settings.spp, |value| value.integer(1..=limits::SAMPLES))?;
    table.set("sampler", &mut settings.sampler, |value| value.choice(&Sampler::NAMES))?;
    table.set("bounces", &mut settings.bounces, |value| value.integer(0..=limits::BOUNCES))?;
    table.set("seed", &mut settings.seed, |value| value.integer(0..=u64::MAX))?;
    if let Some(cause) = settings.sampler_misfit() {
        if let Some(noise) = table.get("noise") {
            return Err(noise.error(cause));
        }
        return Err(table
            .require("spp")?
            .must_be("a square number, such as 1, 4, 9 or 16, for the grid sampler"));
    }
    Ok(())
}

fn display(table: &Table) -> Result<Display> {
    table.allow(&[keys::OUTPUT])?;
    let tone_map = table.optional("tone_map", |value| value.choice(&ToneMap::NAMES))?;
    let denoiser = table.optional("denoise", |value| value.choice(&Denoiser::NAMES))?;
    let auto_exposure = table.get("exposure").is_some_and(|value| value.as_string() == Some("auto"));
    let mut display = Display { tone_map, denoiser, auto_exposure, ..Display::default() };
    table.set("blur", &mut display.blur, |value| Ok(value.number(keys::BLUR)? as f32))?;
    table.set("bloom", &mut display.bloom, Value::fraction)?;
    if !auto_exposure {
        table.set("exposure", &mut display.exposure, |value| Ok(value.number(keys::EXPOSURE)? as f32))?;
    }
    table.set("transfer", &mut display.transfer, |value| value.choice(&keys::TRANSFERS))?;
    Ok(display)
}

fn view(table: &Table) -> Result<View> {
    let implied = if table.get("height").is_some() { "orthographic" } else { "perspective" };
    let kind = table.kind(&keys::CAMERA, Some(implied))?;
    Ok(View {
        position: table.optional("position", Value::point)?,
        look_at: table.optional("look_at", Value::point)?,
        up: table.optional("up", Value::direction)?,
        orthographic: kind == "orthographic",
        equirectangular: kind == "equirectangular",
        fov: table.optional("fov", |value| value.number(keys::FOV))?,
        height: table.optional("height", Value::length)?,
        aperture: table.optional("aperture", |value| value.number(keys::APERTURE))?.unwrap_or(0.0),
        focus: table.optional("focus", Value::length)?,
        ..View::default()
    })
}
