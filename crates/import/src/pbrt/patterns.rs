//! The mappings of textures, and the textures that are patterns. The noise is louver's own, so it lies otherwise than pbrt's.

use glam::{Affine2, DAffine3, DMat3, DVec2, DVec3, Vec2, Vec3};
use louver_scene::error::Result;
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{Mapping, Pattern, TextureMap};
use xxhash_rust::xxh3::xxh3_64;

use super::paint::Paint;
use super::statement::Statement;
use crate::ramp::ramp;

/// Dots repeat after this many cells, each of this many texels.
const DOT_CELLS: u32 = 16;
const DOT_TEXELS: u32 = 48;
const DOT_RADIUS: f32 = 0.35;

/// The control points of marble's colours.
const STONE: [f32; 3] = [0.58, 0.58, 0.6];
const MARBLE: [[f32; 3]; 9] =
    [STONE, STONE, STONE, [0.5; 3], [0.6, 0.59, 0.58], STONE, STONE, [0.2, 0.2, 0.33], STONE];

/// From the scene to the space of a texture whose `frame` is the other way round.
fn into_space(texture: &Statement, frame: DAffine3) -> Result<DAffine3> {
    Some(frame.inverse())
        .filter(DAffine3::is_finite)
        .ok_or_else(|| texture.place.error("the texture's transform is flat"))
}

fn with_rows(rows: [DVec3; 2]) -> DAffine3 {
    DAffine3::from_mat3(DMat3::from_cols(rows[0], rows[1], DVec3::ZERO).transpose())
}

/// Of a flat texture: what takes the place of the surface's coordinates, after the transform of those.
pub fn mapping(texture: &Statement, frame: DAffine3) -> Result<(Affine2, Option<Mapping>)> {
    let pair = |[u, v]: [&str; 2], default| {
        Ok(DVec2::new(texture.number(u, default)?, texture.number(v, default)?).as_vec2())
    };
    let shift = || pair(["udelta", "vdelta"], 0.0);
    let (pattern, transform, after) = match texture.string("mapping")?.unwrap_or("uv") {
        "uv" => {
            return Ok((
                Affine2::from_scale_angle_translation(pair(["uscale", "vscale"], 1.0)?, 0.0, shift()?),
                None,
            ));
        }
        "planar" => (
            Pattern::Planar,
            Affine2::from_translation(shift()?),
            with_rows([texture.point("v1", DVec3::X)?, texture.point("v2", DVec3::Y)?]),
        ),
        "spherical" => (Pattern::Spherical, Affine2::IDENTITY, DAffine3::IDENTITY),
        "cylindrical" => (Pattern::Cylindrical, Affine2::IDENTITY, DAffine3::IDENTITY),
        _ => {
            return Err(texture
                .require("mapping")?
                .must_be("\"uv\", \"planar\", \"spherical\" or \"cylindrical\""));
        }
    };
    Ok((transform, Some(Mapping::new(pattern, after * into_space(texture, frame)?))))
}

/// One that fills space.
pub fn solid(texture: &Statement, frame: DAffine3) -> Result<Paint> {
    let mut mapping = Mapping::new(Pattern::Checker, into_space(texture, frame)?);
    let layers = || {
        Ok((
            texture.number_in("octaves", 0.0..=1e3, 8.0)?.min(Mapping::MOST_OCTAVES.into()) as u32,
            texture.number_in("roughness", 0.0..=4.0, 0.5)? as f32,
        ))
    };
    let kind = texture.kind.as_str();
    (mapping.pattern, (mapping.octaves, mapping.gain)) = match kind {
        "fbm" => (Pattern::Fbm, layers()?),
        "wrinkled" => (Pattern::Turbulence, layers()?),
        "windy" => (Pattern::Windy, (6, 0.5)),
        "marble" => (Pattern::Marble, layers()?),
        _ => (Pattern::Checker, (0, 0.0)),
    };
    let reach = (0..mapping.octaves).map(|octave| mapping.gain.powi(octave as i32)).sum::<f32>().max(1.0);
    let map = match mapping.pattern {
        Pattern::Marble => {
            mapping.variation = texture.number("variation", 0.2)? as f32;
            mapping.transform =
                DAffine3::from_scale(DVec3::splat(texture.number("scale", 1.0)?)) * mapping.transform;
            ramp([0.0, 1.0], &marble)
        }
        Pattern::Checker => ramp([0.0, 1.0], &Vec3::splat),
        Pattern::Turbulence => ramp([0.0, reach], &Vec3::splat),
        _ => ramp([-reach, reach], &Vec3::splat),
    };
    Ok(Paint::mapped(map, kind != "marble").projected(Some(mapping)))
}

fn marble(value: f32) -> Vec3 {
    let place = value * (MARBLE.len() - 3) as f32;
    let first = (place as usize).min(MARBLE.len() - 4);
    let (t, [a, b, c, d]) = (place - first as f32, [0, 1, 2, 3].map(|step| Vec3::from(MARBLE[first + step])));
    let middle = b.lerp(c, t);
    1.5 * a.lerp(b, t).lerp(middle, t).lerp(middle.lerp(c.lerp(d, t), t), t)
}

/// How squarely the surface faces a direction, or faces away from it.
pub fn facing(texture: &Statement, frame: DAffine3) -> Result<Paint> {
    let direction = frame.transform_vector3(texture.point("dir", DVec3::Y)?).normalize_or_zero();
    let mapping = Mapping::new(Pattern::Facing, with_rows([direction, DVec3::ZERO]));
    Ok(Paint::mapped(ramp([0.0, 1.0], &Vec3::splat), true).projected(Some(mapping)))
}

/// 1 within a dot. Half of the whole points have one nearby.
pub fn dots(texture: &Statement, frame: DAffine3) -> Result<Paint> {
    let ((transform, mapping), side) = (mapping(texture, frame)?, DOT_CELLS * DOT_TEXELS);
    let texel = |index: u32| {
        let point = (Vec2::new((index % side) as f32, (index / side) as f32) + 0.5) / DOT_TEXELS as f32;
        let [is_there, x, y, ..] =
            xxh3_64(&point.round().to_array().map(|at| (at as u32 % DOT_CELLS) as u8)).to_le_bytes();
        let center = point.round() + (Vec2::new(x.into(), y.into()) / 255.0 - 0.5) * (1.0 - 2.0 * DOT_RADIUS);
        let cover = ((DOT_RADIUS - point.distance(center)) * DOT_TEXELS as f32 + 0.5).clamp(0.0, 1.0);
        [(cover * 255.0) as u8 * (is_there & 1); 4]
    };
    let picture = Texture::new([side; 2], Texels::Levels((0..side * side).map(texel).collect()));
    let transform = Affine2::from_scale(Vec2::splat(1.0 / DOT_CELLS as f32)) * transform;
    Ok(Paint::mapped(TextureMap { transform, mapping, srgb: false, ..TextureMap::new(picture.into()) }, true))
}
