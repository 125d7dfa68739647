//! The cameras, lights, skins and copies that hang on nodes.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{DAffine3, DMat4, DQuat, DVec3};
use louver_scene::error::{Result, Warnings};
use louver_scene::scene::rig::{Joint, Pose};
use louver_scene::scene::{Clip, Cone, Fade, Light, Source, View, limits};

use super::accessor::{Accessor, declared_count};
use super::buffers::Buffers;
use super::json::Json;
use super::material::{brightness, color};

pub const LIGHTS: &str = "KHR_lights_punctual";

pub fn affine(columns: [f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(&columns))
}

/// Only the lens: the node gives the rest.
pub fn camera(json: Json, warnings: &mut Warnings) -> Result<View> {
    let orthographic = json.require("type")?.choice(&[("perspective", false), ("orthographic", true)])?;
    let mut lens = View { orthographic, ..View::default() };
    if orthographic {
        let height = 2.0 * json.require("orthographic")?.require("ymag")?.number()?.abs();
        lens.height = Some(height).filter(|&height| height > 0.0 && height <= limits::COORDINATE);
    } else {
        let fov = json.require("perspective")?.require("yfov")?.number()?.to_degrees();
        lens.fov = Some(fov).filter(|&fov| fov > 0.0 && fov < 180.0);
    }
    let own = json.require(if orthographic { "orthographic" } else { "perspective" })?;
    let aspect = match orthographic {
        true => (own.number_or("xmag", 0.0) / own.number_or("ymag", 1.0)).abs(),
        false => own.number_or("aspectRatio", 0.0),
    };
    lens.aspect = Some(aspect).filter(|aspect| (1.0 / 16.0..=16.0).contains(aspect));
    let depths = [own.number_or("znear", 0.0).max(0.0), own.number_or("zfar", f64::INFINITY)];
    lens.clip = (depths[0] < depths[1]).then_some(Clip { depths, position: DVec3::ZERO });
    if lens.height.or(lens.fov).is_none() {
        warnings.add(json.error("the extent of its view is impossible; the default is used"));
    }
    Ok(lens)
}

/// With its index.
pub fn light_of(node: Json<'_>) -> Result<Option<(usize, Json<'_>)>> {
    let index = node.extension(LIGHTS).and_then(|json| json.get("light"));
    index.map(|index| index.index_into(node.root().extension(LIGHTS).unwrap_or(index), "lights")).transpose()
}

/// In the space of its node.
pub fn light(json: Json) -> Result<Option<Light>> {
    let range = json.optional("range", Json::number)?.filter(|&range| range > 0.0).unwrap_or(f64::INFINITY);
    let point = |cone| Source::Point { position: DVec3::ZERO, inverse_square: true, range, cone };
    let kinds = ["directional", "point", "spot"].map(|kind| (kind, kind));
    json.require("type")?;
    let Some(kind) = json.unless_flawed("type", |kind| kind.choice(&kinds)) else { return Ok(None) };
    let source = match kind {
        "directional" => Source::Directional { towards: DVec3::Z, radius: 0.0 },
        "point" => point(None),
        _ => {
            let spot = json.get("spot").unwrap_or(json);
            let outer = spot.number_or("outerConeAngle", FRAC_PI_4).clamp(0.0, FRAC_PI_2);
            let inner = spot.number_or("innerConeAngle", 0.0).clamp(0.0, outer);
            point(Some(Cone { axis: DVec3::NEG_Z, inner, outer, fade: Fade::Square }))
        }
    };
    let color =
        color(json, "color", 1.0, limits::BRIGHTNESS).as_dvec3() * json.number_or("intensity", 1.0).max(0.0);
    Ok(Some(Light::new(source, brightness(json, color)?)))
}

pub fn skin(json: Json, buffers: &Buffers) -> Result<Vec<Joint>> {
    let joints = json.list("joints")?;
    let matrices = json.optional("inverseBindMatrices", |reference| {
        Accessor::new(reference, 16..=16, buffers)?.expect_count(joints.len(), "joints")
    })?;
    let joint = |(i, node): (usize, Json)| {
        let inverse_bind = matrices.as_ref().map_or(DAffine3::IDENTITY, |matrices| affine(matrices.get(i)));
        Ok(Joint { node: node.follow("nodes")?.0 as u32, inverse_bind })
    };
    joints.enumerate().map(joint).collect()
}

/// The attributes that `EXT_mesh_gpu_instancing` gives `node`, and the number of copies.
pub fn instancing(node: Json<'_>) -> Result<Option<(Json<'_>, usize)>> {
    let attributes = node.extension("EXT_mesh_gpu_instancing").and_then(|json| json.get("attributes"));
    let first = attributes.and_then(|json| json.keys().find_map(|key| json.get(key)));
    Ok(attributes.zip(first.map(declared_count).transpose()?))
}

pub fn copies(node: Json, buffers: &Buffers) -> Result<Option<Vec<DAffine3>>> {
    let Some((attributes, count)) = instancing(node)? else { return Ok(None) };
    let read = |name, width| {
        attributes.optional(name, |reference| {
            Accessor::new(reference, width..=width, buffers)?.expect_count(count, "copies")
        })
    };
    let (translations, rotations, scales) =
        (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let copy = |i| {
        let pose = Pose {
            translation: translations.as_ref().map_or(DVec3::ZERO, |all| all.get(i).into()),
            rotation: rotations.as_ref().map_or(DQuat::IDENTITY, |all| DQuat::from_array(all.get(i))),
            scale: scales.as_ref().map_or(DVec3::ONE, |all| all.get(i).into()),
            ..Pose::default()
        };
        pose.transform()
    };
    Ok(Some((0..count).map(copy).collect()))
}
