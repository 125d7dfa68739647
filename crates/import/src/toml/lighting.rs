//! The `[[lights]]` and the `[world]` of a scene file.

use std::sync::Arc;

use glam::{DMat3, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::{Cone, Environment, EnvironmentMap, Fade, Floor, Light, Scene, Sky, Source};

use super::keys;
use super::table::Table;
use super::value::Value;
use crate::resolver::{Kind, Resolver};

pub fn light(table: &Table) -> Result<Light> {
    let source = match table.kind(&keys::LIGHT, None)? {
        "directional" => Source::Directional {
            towards: -table.require("direction")?.direction()?,
            radius: table
                .optional("angular_size", |value| value.number(keys::ANGULAR_SIZE))?
                .unwrap_or(0.0)
                .to_radians()
                / 2.0,
        },
        kind => Source::Point {
            position: table.require("position")?.point()?,
            inverse_square: table
                .optional("falloff", |value| value.choice(&keys::IS_INVERSE_SQUARE))?
                .unwrap_or(true),
            range: table.optional("range", Value::length)?.unwrap_or(f64::INFINITY),
            cone: (kind == "spot").then(|| cone(table)).transpose()?,
        },
    };
    let color = table.optional("color", Value::color)?.unwrap_or(Vec3::ONE);
    let intensity = table.optional("intensity", Value::amount)?.unwrap_or(1.0);
    Ok(Light {
        source,
        color: color * intensity,
        shadows: table.optional("shadows", Value::boolean)?.unwrap_or(true),
        profile: None,
    })
}

fn cone(table: &Table) -> Result<Cone> {
    let outer = table.optional("outer_angle", |value| value.number(keys::HALF_TURN))?.unwrap_or(45.0);
    let inner = table.optional("inner_angle", |value| value.number(0.0..=outer))?.unwrap_or(0.0);
    let axis = table.require("direction")?.direction()?;
    Ok(Cone { axis, inner: inner.to_radians(), outer: outer.to_radians(), fade: Fade::Square })
}

pub fn world(table: &Table, scene: &mut Scene, resolver: &Resolver) -> Result<()> {
    table.allow(&[keys::WORLD])?;
    scene.settings.background = table.optional("background", Value::color)?.map(Into::into);
    scene.up = table.optional("up", Value::direction)?.or(scene.up);
    let ground = (table.optional("ground", Value::boolean)? == Some(true)).then_some(Floor::Matte);
    scene.shadow_catcher = table.optional("floor", |value| value.choice(&Floor::NAMES))?.or(ground);
    let upright = scene.upright();
    if let Some(value) = table.get("sky") {
        if let Some(other) = table.get("environment") {
            return Err(other.error("`sky` takes the place of `environment`; give only one of them"));
        }
        scene.environment = Environment::Map(sky(&value.table()?, upright)?);
    }
    table.set("environment", &mut scene.environment, |value| environment(value, upright, resolver))
}

fn sky(table: &Table, upright: DMat3) -> Result<EnvironmentMap> {
    table.allow(&[keys::SKY])?;
    let number = |key, range| table.optional(key, |value| value.number(range));
    let (hours, latitude, day) =
        (number("time", keys::HOURS)?, number("latitude", keys::LATITUDE)?, number("day", keys::DAY)?);
    let mut sky = match table.get("sun") {
        Some(sun) if hours.or(latitude).or(day).is_some() => {
            return Err(sun.error("`sun` takes the place of `time`, `latitude` and `day`"));
        }
        Some(sun) => Sky::towards(upright.transpose() * sun.direction()?),
        None => Sky::at(
            hours.unwrap_or(Sky::HOURS),
            latitude.unwrap_or(Sky::LATITUDE),
            day.unwrap_or(Sky::EQUINOX),
        ),
    };
    table.set("haze", &mut sky.haze, |value| Ok(value.number(keys::HAZE)? as f32))?;
    Ok(EnvironmentMap {
        color: table.optional("strength", Value::color)?.unwrap_or(Vec3::ONE),
        ..sky.environment_map()
    })
}

fn environment(value: Value, upright: DMat3, resolver: &Resolver) -> Result<Environment> {
    match (value.as_string(), value.as_table()) {
        (Some("studio"), _) => Ok(Environment::Studio),
        (Some(name), _) if Sky::is_named_by(name) => {
            Ok(Environment::Map(name.parse::<Sky>().map_err(|cause| value.error(cause))?.environment_map()))
        }
        (Some(name), _) if !name.contains('.') => {
            Err(value.must_be("a colour, \"studio\", \"sky\" or the name of a picture"))
        }
        (Some(_), _) => environment_map(value, resolver).map(Environment::Map),
        (_, Some(table)) => {
            table.allow(&[keys::HDRI])?;
            let turn = |angle| upright * DMat3::from_rotation_y(angle);
            Ok(Environment::Map(EnvironmentMap {
                color: table.optional("strength", Value::color)?.unwrap_or(Vec3::ONE),
                orientation: table.optional("rotation", Value::angle)?.map(turn),
                ..environment_map(table.require("file")?, resolver)?
            }))
        }
        _ => Ok(Environment::Uniform(value.color()?.into())),
    }
}

fn environment_map(name: Value, resolver: &Resolver) -> Result<EnvironmentMap> {
    let picture = resolver
        .open(&name.find(resolver, Kind::Environment)?)
        .read_environment_map()
        .map_err(|error| name.error(&error).of_kind(error.kind()))?;
    Ok(EnvironmentMap::new(Arc::new(picture)))
}
