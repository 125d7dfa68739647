//! The lights of UsdLux, and cameras.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DMat3, DVec2, DVec3, Vec3};
use louver_scene::error::Result;
use louver_scene::scene::rig::Part;
use louver_scene::scene::{
    AlphaMode, Clip, Cone, Environment, EnvironmentMap, Fade, Light, Mesh, Pbr, Slot, Source, View, limits,
};
use openusd::sdf::Value;

use super::prim::{Prim, numbers};
use super::walk::Place;
use super::{Output, materials, solids};
use crate::pbrt::blackbody;

pub const KINDS: [&str; 7] =
    ["SphereLight", "DistantLight", "RectLight", "DiskLight", "CylinderLight", "DomeLight", "DomeLight_1"];
/// A sun as bright as this gives its radiance, as the schema's default does. Programs give dimmer ones as irradiance.
const LEAST_SUN_RADIANCE: f64 = 1e4;

/// Before 2021, inputs had no prefix.
fn input(prim: &Prim, name: &str) -> Result<Option<Value>> {
    Ok(prim.value(&format!("inputs:{name}"))?.or(prim.value(name)?))
}

fn number(prim: &Prim, name: &str, default: f64) -> Result<f64> {
    let own = input(prim, name)?.and_then(|own| numbers(&own)?.first().copied());
    Ok(own.filter(|own| own.is_finite()).unwrap_or(default))
}

fn tamed(color: DVec3) -> Vec3 {
    color.map(|level| if level > 0.0 { level.min(limits::BRIGHTNESS) } else { 0.0 }).as_vec3()
}

/// Adds a lamp, unless `drops_lamps`; or returns a dome.
pub fn read(
    prim: &Prim,
    place: &Place,
    drops_lamps: bool,
    output: &mut Output,
) -> Result<Option<Environment>> {
    let kind = prim.kind()?;
    let tint = input(prim, "color")?.and_then(|own| <[f64; 3]>::try_from(numbers(&own)?).ok());
    let intensity = number(prim, "intensity", if kind == "DistantLight" { 5e4 } else { 1.0 })?
        * number(prim, "exposure", 0.0)?.exp2();
    let mut color = tint.map_or(DVec3::ONE, DVec3::from) * intensity;
    if number(prim, "enableColorTemperature", 0.0)? != 0.0 {
        color *= blackbody(number(prim, "colorTemperature", 6500.0)?.clamp(1000.0, 10_000.0));
    }
    // If so, its power does not grow with its size.
    let is_normalized = number(prim, "normalize", 0.0)? != 0.0;
    let (source, gain) = match &*kind {
        "DomeLight" | "DomeLight_1" => return dome(prim, place, tamed(color), output),
        _ if drops_lamps || tamed(color) == Vec3::ZERO => return Ok(None),
        "DistantLight" => {
            let radius = (number(prim, "angle", 0.53)? / 2.0).clamp(0.0, 89.0).to_radians();
            let gain = match intensity {
                // Its exporter divides by 4.
                _ if prim.context.is_from_blender => 4.0,
                LEAST_SUN_RADIANCE.. if !is_normalized && radius > 0.0 => PI * radius.sin().powi(2),
                _ => 1.0,
            };
            (Source::Directional { towards: DVec3::Z, radius }, gain)
        }
        "SphereLight" => {
            let outer = number(prim, "shaping:cone:angle", 180.0)?.to_radians();
            let inner = outer * (1.0 - number(prim, "shaping:cone:softness", 0.0)?.clamp(0.0, 1.0));
            let cone = (0.0..FRAC_PI_2).contains(&outer).then_some(Cone {
                axis: DVec3::NEG_Z,
                inner,
                outer,
                fade: Fade::Smoothstep,
            });
            let radius = number(prim, "radius", 0.5)? * place.world.matrix3.determinant().abs().cbrt();
            let gain = if is_normalized || radius <= 0.0 {
                prim.context.metres.powi(2) / 4.0
            } else {
                PI * radius * radius
            };
            (Source::Point { position: DVec3::ZERO, inverse_square: true, range: f64::INFINITY, cone }, gain)
        }
        _ => return add_emitter(prim, place, color, is_normalized, output).map(|()| None),
    };
    output.builder.rig.lights.push((place.node, Light::new(source, tamed(color * gain))));
    Ok(None)
}

/// It shines towards −Z, or outwards, and is itself unseen.
fn add_emitter(
    prim: &Prim,
    place: &Place,
    color: DVec3,
    is_normalized: bool,
    output: &mut Output,
) -> Result<()> {
    let radius = number(prim, "radius", 0.5)?;
    let polygons = match &*prim.kind()? {
        "RectLight" => solids::rectangle(DVec2::new(
            -number(prim, "width", 1.0)?.abs(),
            number(prim, "height", 1.0)?.abs(),
        )),
        "DiskLight" => solids::lathe(&[(DVec2::ZERO, DVec2::NEG_Y), (DVec2::X * radius, DVec2::NEG_Y)]),
        _ => {
            let half = number(prim, "length", 1.0)?.abs() / 2.0;
            let mut tube = solids::lathe(&[-half, half].map(|end| (DVec2::new(radius, end), DVec2::X)));
            tube.positions.iter_mut().for_each(|own| *own = DVec3::new(own.z, own.x, own.y));
            tube
        }
    };
    let mesh = Mesh { normals: None, is_analytic: true, ..polygons.into_any_mesh(prim.context.path)?.0 };
    let corners = (0..mesh.triangles.len())
        .map(|own| mesh.vertices(own).map(|own| place.world.matrix3 * own.as_dvec3()));
    let area: f64 = corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum();
    let mut pbr = Pbr {
        alpha: 0.0,
        alpha_mode: AlphaMode::Blend,
        shines_unseen: true,
        double_sided: false,
        ..Pbr::default()
    };
    let picture = materials::picture(prim, input(prim, "texture:file")?, Slot::Emission, output)?;
    picture.into_iter().for_each(|map| pbr.set_texture(Slot::Emission, map));
    pbr.emission = tamed(if is_normalized { color * prim.context.metres.powi(2) / area } else { color });
    let mesh = output.builder.add_mesh(Mesh { materials: vec![pbr.into()], ..mesh });
    prim.check(
        output
            .builder
            .add_part(prim.name(), Part { node: place.node, mesh, is_skinned: false, copies: None }),
    )
}

/// Nothing if it is black.
fn dome(prim: &Prim, place: &Place, color: Vec3, output: &mut Output) -> Result<Option<Environment>> {
    let Some(map) = materials::picture(prim, input(prim, "texture:file")?, Slot::Emission, output)? else {
        return Ok((color != Vec3::ZERO).then(|| Environment::Uniform(color.into())));
    };
    if map.texture.size == [1, 1] {
        return Ok(Some(Environment::Uniform(tamed((color * map.linear_texel(0).truncate()).into()).into())));
    }
    let axes = [0, 1, 2].map(|axis| place.world.matrix3.col(axis).normalize_or(DVec3::AXES[axis]));
    let mut turn = DMat3::from_cols(axes[0], axes[1], axes[2]);
    // The pole is +Y, but many programs take it to be the stage's up, and so leave it lying on its side.
    if prim.context.is_z_up && turn.y_axis.y.abs() < 1e-3 {
        turn *= DMat3::from_rotation_x(FRAC_PI_2);
    }
    let picture = match map.srgb {
        true => output.assets.remapped(prim.context.path, &map, &|texel| texel)?.texture,
        false => map.texture,
    };
    // As in OpenEXR, the middle of the picture is +Z.
    let orientation = Some(turn * DMat3::from_rotation_y(PI)).filter(|own| own.determinant().abs() > 0.5);
    Ok(Some(Environment::Map(EnvironmentMap { picture, color, orientation, sun: None })))
}

/// Its lengths are in tenths of the stage's unit.
pub fn lens(prim: &Prim, place: &Place) -> Result<View> {
    let (width, height) =
        (prim.number("horizontalAperture", 20.955)?, prim.number("verticalAperture", 15.2908)?);
    let (focal_length, unit) = (prim.number("focalLength", 50.0)?, place.world.matrix3.z_axis.length());
    let orthographic = prim.word("projection")? == "orthographic";
    let is_length = |&length: &f64| length > 0.0 && length <= limits::COORDINATE;
    let fov = 2.0 * (height / 2.0 / focal_length).atan().to_degrees();
    let focus = Some(prim.number("focusDistance", 0.0)? * unit).filter(is_length);
    let aperture = Some(focal_length / 20.0 * unit / prim.number("fStop", 0.0)?).filter(is_length);
    let depths =
        <[f64; 2]>::try_from(prim.numbers("clippingRange")?).ok().map(|own| own.map(|depth| depth * unit));
    Ok(View {
        orthographic,
        fov: Some(fov).filter(|&fov| !orthographic && fov > 0.0 && fov < 180.0),
        height: Some(height / 10.0 * unit).filter(|own| orthographic && is_length(own)),
        aspect: Some(width / height).filter(|aspect| (1.0 / 16.0..=16.0).contains(aspect)),
        aperture: focus.and(aperture).unwrap_or(0.0),
        focus: aperture.and(focus),
        clip: depths
            .filter(|[near, far]| *near >= 0.0 && near < far)
            .map(|depths| Clip { depths, position: DVec3::ZERO }),
        ..View::default()
    })
}
