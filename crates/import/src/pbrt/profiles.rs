//! The pictures of goniometric and projection lights.

use std::f64::consts::PI;

use glam::{Affine2, DAffine3, DMat3, DVec2, DVec3, Mat2, Vec2, Vec4};
use louver_scene::error::Result;
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{Mapping, Pattern, Slot, TextureMap, Wrap};

use super::equal_area;
use super::spectrum::LUMINANCE;
use super::statement::Statement;
use super::textures::Painter;

pub struct Profile {
    /// In the space of the light.
    pub map: TextureMap,
    /// The angle from +Z beyond which it is dark, in degrees.
    pub reach: f64,
    /// The integral of its luminance.
    pub solid_angle: f64,
}

pub fn fov(light: &Statement) -> Result<f64> {
    light.number_in("fov", 1e-6..=179.9, 90.0)
}

pub fn read(painter: &mut Painter, light: &Statement) -> Result<Option<Profile>> {
    if !matches!(light.kind.as_str(), "goniometric" | "projection") {
        return Ok(None);
    }
    let is_version_3 = light.get("mapname").is_some();
    let Some(map) =
        painter.picture(light, if is_version_3 { "mapname" } else { "filename" }, Slot::Emission)?
    else {
        return Ok(None);
    };
    let profile = if light.kind == "projection" {
        projection(&map, fov(light)?, is_version_3)
    } else {
        goniometric(map, is_version_3)
    };
    painter.count_baked(light, [&profile.map]).map(|()| Some(profile))
}

/// `weight` is the solid angle at a point of the picture, from (0, 0) at its top left to (1, 1).
fn integral(map: &TextureMap, weight: impl Fn(DVec2) -> f64) -> f64 {
    let [width, height] = map.texture.size.map(|side| side as usize);
    let point = |index: usize| {
        (DVec2::new((index % width) as f64, (index / width) as f64) + 0.5)
            / DVec2::new(width as f64, height as f64)
    };
    let texels = (0..width * height)
        .map(|index| map.linear_texel(index).truncate().as_dvec3().dot(LUMINANCE) * weight(point(index)));
    texels.sum::<f64>() / (width * height) as f64
}

/// Its pole is +Y. Version 4 has an equal-area square, and version 3 a picture by latitude and longitude.
fn goniometric(mut map: TextureMap, is_version_3: bool) -> Profile {
    if !is_version_3 && map.texture.size[0] == map.texture.size[1] {
        map = TextureMap::new(equal_area::to_lat_long(&map.texture).into());
    }
    let axes = DAffine3::from_mat3(DMat3::from_cols(DVec3::X, DVec3::Z, DVec3::Y));
    map.transform = Affine2::from_mat2_translation(Mat2::from_cols(Vec2::NEG_Y, Vec2::X), Vec2::Y);
    (map.wrap, map.mapping) = ([Wrap::Repeat, Wrap::Clamp], Some(Mapping::new(Pattern::Spherical, axes)));
    Profile { solid_angle: integral(&map, |point| 2.0 * PI * PI * (PI * point.y).sin()), reach: 180.0, map }
}

/// `fov` spans its shorter side. In version 3 it stands on its head.
fn projection(slide: &TextureMap, fov: f64, is_version_3: bool) -> Profile {
    let (size @ [width, height], mapping) =
        (slide.texture.size, Some(Mapping::new(Pattern::Perspective, DAffine3::IDENTITY)));
    let sides = DVec2::from(size.map(f64::from));
    let half = sides / sides.min_element() * (fov / 2.0).to_radians().tan();
    let solid_angle = integral(slide, |point| {
        4.0 * half.x * half.y * ((2.0 * point - 1.0) * half).extend(1.0).length().powi(-3)
    });
    // In a black frame, which is what lies beyond it.
    let framed = Texture::from_fn([width + 2, height + 2], &Texels::Linear(Vec::new()), |index| {
        let [x, y] = [index as u32 % (width + 2), index as u32 / (width + 2)].map(|at| at.wrapping_sub(1));
        if x < width && y < height {
            slide.linear_texel(y as usize * width as usize + x as usize)
        } else {
            Vec4::W
        }
    });
    let scale = sides / (sides + 2.0) / (2.0 * half) * DVec2::new(1.0, if is_version_3 { -1.0 } else { 1.0 });
    let transform = Affine2::from_scale_angle_translation(scale.as_vec2(), 0.0, Vec2::splat(0.5));
    let map = TextureMap {
        transform,
        mapping,
        wrap: [Wrap::Clamp; 2],
        nearest: !is_version_3,
        ..TextureMap::new(framed.into())
    };
    Profile { map, reach: half.length().atan().to_degrees(), solid_angle }
}
