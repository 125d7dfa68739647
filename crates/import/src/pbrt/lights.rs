//! Light sources, and the emission of shapes.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;

use glam::{DMat3, DVec3, Vec3};
use louver_scene::error::{Result, quoted};
use louver_scene::picture::Texture;
use louver_scene::scene::{Cone, Environment, EnvironmentMap, Fade, Light, Pbr, Scene, Slot, Source, limits};

use super::description::Placed;
use super::paint::Paint;
use super::spectrum::{LUMINANCE, Spectrum};
use super::statement::Statement;
use super::textures::Painter;
use super::{equal_area, profiles};
use crate::resolver::Kind;

/// From an environment map's axes to those of an infinite light, whose pole is +Z and whose longitude runs from +X
/// towards +Y.
const HDRI_AXES: DMat3 = DMat3::from_cols(DVec3::NEG_Y, DVec3::Z, DVec3::X);

/// The spectrum `name` of `light`, times its scale and the film's `gain`.
fn strength(painter: &mut Painter, light: &Statement, name: &'static str, gain: f64) -> Result<DVec3> {
    light.pass_over(&["samples", "nsamples"]);
    let is_version_3 = painter.description.is_version_3;
    let color =
        painter.shared_color(light, name, |spectrum| spectrum.light(is_version_3))?.unwrap_or(DVec3::ONE);
    let scale = painter.shared_color(light, "scale", Spectrum::color)?.unwrap_or(DVec3::ONE);
    Ok(color * scale * gain)
}

/// The factor that gives a light the power or illuminance `name`, if it asks for one. It has `own` without.
fn to_reach(light: &Statement, name: &str, own: impl FnOnce() -> f64) -> Result<f64> {
    let wanted = light.number(name, 0.0)?;
    Ok(if wanted > 0.0 { wanted / own().max(f64::MIN_POSITIVE) } else { 1.0 })
}

fn checked(light: &Statement, color: DVec3) -> Result<Vec3> {
    if !color.cmple(DVec3::splat(limits::BRIGHTNESS)).all() {
        return Err(light
            .place
            .error(format_args!("its brightness is past the limit of {:e}", limits::BRIGHTNESS)));
    }
    Ok(color.max(DVec3::ZERO).as_vec3())
}

pub fn add(painter: &mut Painter, placed: &Placed, gain: f64, scene: &mut Scene) -> Result<()> {
    let light = &*placed.statement;
    let from = || light.point("from", DVec3::ZERO);
    let direction = || {
        let way = (light.point("to", DVec3::Z)? - from()?).try_normalize();
        way.ok_or_else(|| light.place.error("`from` and `to` are the same point"))
    };
    let mut profile = None;
    let (source, color) = match light.kind.as_str() {
        "infinite" | "exinfinite" => return add_infinite(painter, placed, gain, scene),
        "distant" => {
            let color = strength(painter, light, "L", gain)? * to_reach(light, "illuminance", || 1.0)?;
            (Source::Directional { towards: -direction()?, radius: 0.0 }, color)
        }
        kind @ ("point" | "goniometric" | "spot" | "projection") => {
            profile = profiles::read(painter, light)?;
            let (outer, fade) = match kind {
                "spot" => (
                    light.number_in("coneangle", 0.0..=360.0, 30.0)?.min(180.0),
                    light.number("conedeltaangle", 5.0)?,
                ),
                "projection" => (profile.as_ref().map_or(profiles::fov(light)? / 2.0, |own| own.reach), 0.0),
                _ => (180.0, 0.0),
            };
            let [inner, outer] = [(outer - fade).clamp(0.0, outer), outer].map(f64::to_radians);
            let fade = if painter.description.is_version_3 { Fade::FourthPower } else { Fade::Smoothstep };
            let cone = (inner < PI)
                .then(|| direction().map(|axis| Cone { axis, inner, outer, fade }))
                .transpose()?;
            let solid_angle = || {
                profile
                    .as_ref()
                    .map_or(TAU * (1.0 - (inner.cos() + outer.cos()) / 2.0), |own| own.solid_angle)
            };
            let color = strength(painter, light, "I", gain)? * to_reach(light, "power", solid_angle)?;
            (Source::Point { position: from()?, inverse_square: true, range: f64::INFINITY, cone }, color)
        }
        kind => {
            painter.context.warn(&light.place, format_args!("the light {} is left out", quoted(kind)));
            return Ok(());
        }
    };
    let made =
        Light { profile: profile.map(|own| own.map.into()), ..Light::new(source, checked(light, color)?) };
    let made = made.transformed(&placed.transform);
    if matches!(made.source, Source::Point { position, .. } if !limits::holds(position)) {
        return Err(light.place.error(format_args!("it lies past the limit of ±{:e}", limits::COORDINATE)));
    }
    scene.lights.push(made);
    painter.context.finish(light);
    Ok(())
}

fn add_infinite(painter: &mut Painter, placed: &Placed, gain: f64, scene: &mut Scene) -> Result<()> {
    let light = &*placed.statement;
    let (picture, color) = (environment_map(painter, light)?, strength(painter, light, "L", gain)?);
    let illuminance =
        || picture.as_ref().map_or(PI, |picture| equal_area::irradiance_from_above(picture).dot(LUMINANCE));
    let color = checked(light, color * to_reach(light, "illuminance", illuminance)?)?;
    match (picture, &mut scene.environment) {
        (None, Environment::Uniform(sum)) => *sum = (Vec3::from(*sum) + color).into(),
        (picture, environment) => {
            if !matches!(environment, Environment::Uniform([0.0, 0.0, 0.0])) {
                painter
                    .context
                    .warn(&light.place, "of several infinite lights, only the last picture is used");
            }
            if let Some(picture) = picture {
                let DMat3 { x_axis, y_axis, z_axis } = placed.transform.matrix3;
                let (z, flat) = (z_axis.normalize_or(DVec3::Z), x_axis.reject_from(z_axis));
                let x = flat.try_normalize().unwrap_or_else(|| z.any_orthonormal_vector());
                let axes = DMat3::from_cols(x, z.cross(x) * 1f64.copysign(z.cross(x).dot(y_axis)), z);
                let (picture, orientation) = (Arc::new(picture), Some(axes * HDRI_AXES));
                *environment = Environment::Map(EnvironmentMap { picture, color, orientation, sun: None });
            }
        }
    }
    painter.context.finish(light);
    Ok(())
}

/// By latitude and longitude, with the light's pole at the top.
fn environment_map(painter: &mut Painter, light: &Statement) -> Result<Option<Texture>> {
    let (equal_area, by_longitude) = (light.string("filename")?, light.string("mapname")?);
    let Some(name) = equal_area.or(by_longitude) else { return Ok(None) };
    let path = match painter.context.look_for(&light.place, name, Kind::Texture) {
        Ok(path) => path,
        Err(missing) => {
            painter.context.warn(&light.place, format_args!("cannot find {missing}; the light is uniform"));
            return Ok(None);
        }
    };
    let picture = painter.context.assets.resolver.open(&path).read_environment_map()?;
    if equal_area.is_some() && picture.size[0] == picture.size[1] {
        return Ok(Some(equal_area::to_lat_long(&picture)));
    }
    if equal_area.is_some() {
        painter.context.warn(
            &light.place,
            format_args!("{} is not square, so it is read by latitude and longitude", quoted(name)),
        );
    }
    Ok(Some(picture))
}

/// Makes `pbr` emit as the `AreaLightSource` says. `area` is that of one of pbrt's shapes: a triangle of a mesh.
pub fn emit(
    painter: &mut Painter,
    light: &Statement,
    gain: f64,
    area: impl FnOnce() -> f64,
    pbr: &mut Pbr,
) -> Result<()> {
    if pbr.alpha == 0.0 && !painter.description.is_version_3 {
        painter.context.warn(&light.place, "an area light on an `interface` is left out, as it is in pbrt");
        return Ok(());
    }
    if !matches!(light.kind.as_str(), "diffuse" | "area") {
        painter
            .context
            .warn(&light.place, format_args!("the area light {} is read as `diffuse`", quoted(&light.kind)));
    }
    pbr.double_sided = light.flag("twosided", false)?;
    let picture = painter
        .picture(light, "filename", Slot::Emission)?
        .map_or(1.0.into(), |map| Paint::mapped(map, false));
    let sides = if pbr.double_sided { 2.0 } else { 1.0 };
    let power = || PI * sides * area() * picture.mean().as_dvec3().dot(LUMINANCE);
    let color = strength(painter, light, "L", gain)? * to_reach(light, "power", power)?;
    picture.times(&checked(light, color)?.into()).apply(pbr, Slot::Emission, limits::BRIGHTNESS as f32);
    // In version 3, an emitter with no material is still there.
    if pbr.alpha == 0.0 {
        pbr.alpha = 1.0;
    }
    painter.context.finish(light);
    Ok(())
}
