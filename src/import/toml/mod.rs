//! louver's own scene format. docs/scene-format.md describes it.

mod shapes;
mod table;

use ::toml::de::DeTable;

use self::table::{Table, Value};
use super::assets::Assets;
use super::text::Text;
use crate::error::Result;
use crate::picture::color::Transfer;
use crate::scene::{
    Display, Environment, Filter, Integrator, Light, Material, Phong, Sampler, Scene, Settings, Source,
    ToneMap, View, limits,
};

const VERSION: u32 = 1;

pub fn read(text: &Text, assets: &mut Assets) -> Result<Scene> {
    let document = DeTable::parse(&text.content)
        .map_err(|error| text.error_at(error.span().unwrap_or(0..0), error.message()))?;
    let root = Table::root(text, document.get_ref());
    // A newer file has keys that this version lacks, so its version is the more useful complaint.
    if let Some(version) = root.get("version")
        && version.integer(1..=u32::MAX)? != VERSION
    {
        return Err(
            version.error(format_args!("the file is from a newer louver: this one reads version {VERSION}"))
        );
    }
    root.allow(&["version", "render", "output", "camera", "world", "lights", "materials", "shapes"])?;

    let mut scene = Scene::default();
    (scene.made_for, scene.settings) = (Integrator::Whitted, Settings::of(Integrator::Whitted));
    root.set("render", &mut scene.settings, |value| settings(&value.table()?))?;
    root.set("output", &mut scene.display, |value| display(&value.table()?))?;
    if let Some(world) = root.optional("world", Value::table)? {
        world.allow(&["background", "environment"])?;
        scene.settings.background = world.optional("background", Value::color)?.map(Into::into);
        world.set("environment", &mut scene.environment, |value| {
            Ok(Environment::Uniform(value.color()?.into()))
        })?;
    }
    root.set("lights", &mut scene.lights, |value| value.tables()?.iter().map(light).collect())?;

    let mut names = Vec::new();
    for (name, value) in root.optional("materials", Value::table)?.iter().flat_map(Table::entries) {
        names.push(name);
        scene.materials.push(Material::from(material(&value.table()?)?).named(name));
    }
    let shapes = root.optional("shapes", Value::tables)?.unwrap_or_default();
    shapes::read(&shapes, &names, text.path, &mut scene, assets)?;
    if root.entries().all(|(key, _)| key == "version") {
        return Err(crate::error::Error::input(text.path, "there is nothing to render: the scene is empty"));
    }
    if shapes.is_empty() {
        assets.warnings.add(format_args!("{}: the scene has no shapes", text.path.display()));
    }

    if let Some(camera) = root.optional("camera", Value::table)? {
        scene.view = view(&camera)?;
        if scene.view.position.is_some() {
            scene.camera(scene.settings.size).check().map_err(|cause| camera.error(cause))?;
        }
    }
    Ok(scene)
}

fn settings(table: &Table) -> Result<Settings> {
    table.allow(&["integrator", "size", "spp", "sampler", "filter", "bounces", "seed"])?;
    table.optional("integrator", |value| value.choice(&[("whitted", ())]))?;
    let mut settings = Settings::of(Integrator::Whitted);
    table.set("filter", &mut settings.filter, |value| value.choice(&Filter::NAMES))?;
    table.set("size", &mut settings.size, |value| {
        let size = value.array("whole numbers", |side| side.integer(1..=limits::PICTURE_SIDE))?;
        Settings::check_size(size).map(|()| size).map_err(|cause| value.error(cause))
    })?;
    table.set("spp", &mut settings.spp, |value| value.integer(1..=limits::SAMPLES))?;
    table.set("sampler", &mut settings.sampler, |value| value.choice(&Sampler::NAMES))?;
    table.set("bounces", &mut settings.bounces, |value| value.integer(0..=limits::BOUNCES))?;
    table.set("seed", &mut settings.seed, |value| value.integer(0..=u64::MAX))?;
    if !settings.sampler_fits() {
        return Err(table
            .require("spp")?
            .must_be("a square number, such as 1, 4, 9 or 16, for the grid sampler"));
    }
    Ok(settings)
}

fn display(table: &Table) -> Result<Display> {
    table.allow(&["exposure", "tone_map", "transfer"])?;
    let tone_map = table.optional("tone_map", |value| value.choice(&ToneMap::NAMES))?;
    let mut display = Display { tone_map, ..Display::default() };
    table.set("exposure", &mut display.exposure, |value| {
        Ok(value.number(-limits::EXPOSURE..=limits::EXPOSURE)? as f32)
    })?;
    table.set("transfer", &mut display.transfer, |value| {
        value.choice(&[("srgb", Transfer::Srgb), ("linear", Transfer::Linear)])
    })?;
    Ok(display)
}

fn view(table: &Table) -> Result<View> {
    let implied = if table.get("height").is_some() { "orthographic" } else { "perspective" };
    let kinds = [("perspective", &["fov"][..]), ("orthographic", &["height"])];
    let kind = table.kind(&["position", "look_at", "up"], &kinds, Some(implied))?;
    Ok(View {
        position: table.optional("position", Value::point)?,
        look_at: table.optional("look_at", Value::point)?,
        up: table.optional("up", Value::direction)?,
        orthographic: kind == "orthographic",
        fov: table.optional("fov", |value| value.number(1e-6..=179.9))?,
        height: table.optional("height", Value::length)?,
        ..View::default()
    })
}

fn light(table: &Table) -> Result<Light> {
    let kinds = [("point", &["position", "falloff"][..]), ("directional", &["direction"])];
    let source = match table.kind(&["color", "intensity", "shadows"], &kinds, None)? {
        "point" => Source::Point {
            position: table.require("position")?.point()?,
            inverse_square: (table
                .optional("falloff", |value| value.choice(&[("inverse_square", true), ("none", false)]))?)
            .unwrap_or(true),
            range: f64::INFINITY,
            cone: None,
        },
        _ => Source::Directional { towards: -table.require("direction")?.direction()?, radius: 0.0 },
    };
    let color = table.optional("color", Value::color)?.unwrap_or(glam::Vec3::ONE);
    let intensity = table.optional("intensity", Value::amount)?.unwrap_or(1.0);
    Ok(Light {
        source,
        color: color * intensity,
        shadows: table.optional("shadows", Value::boolean)?.unwrap_or(true),
    })
}

fn material(table: &Table) -> Result<Phong> {
    let phong =
        ["color", "ambient", "diffuse", "specular", "shininess", "reflect", "transmit", "ior", "emission"];
    table.kind(&[], &[("phong", &phong)], None)?;
    let mut material = Phong::BLANK;
    table.set("color", &mut material.color, Value::color)?;
    table.set("ambient", &mut material.ambient, Value::amount)?;
    table.set("diffuse", &mut material.diffuse, Value::amount)?;
    table.set("specular", &mut material.specular, Value::color)?;
    table.set("shininess", &mut material.shininess, Value::amount)?;
    table.set("reflect", &mut material.reflect, Value::share)?;
    table.set("transmit", &mut material.transmit, Value::share)?;
    table.set("ior", &mut material.ior, |value| Ok(value.number(0.01..=100.0)? as f32))?;
    table.set("emission", &mut material.emission, Value::color)?;
    Ok(material)
}
