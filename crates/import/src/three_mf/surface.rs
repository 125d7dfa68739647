//! Turns an object's triangles and their properties into a mesh.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;

use glam::{Vec2, Vec3, Vec4};
use louver_scene::error::{Error, Result};
use louver_scene::math::NONE;
use louver_scene::scene::{Material, Mesh, TextureMap};

use super::model::{Group, Model, Object};
use crate::assets::Assets;
use crate::polygons::Polygons;

/// What a corner has: a colour, and over it perhaps a picture and a place in that.
#[derive(Clone, Copy, Default)]
struct Paint {
    color: Option<Vec3>,
    picture: Option<(u32, Vec2)>,
}

impl Paint {
    /// Nothing if there is no such group or index. Of several layers, the top colour and the top picture count.
    fn of(model: &Model, group: u32, index: u32, is_layer: bool) -> Option<Self> {
        let index = index as usize;
        Some(match model.groups.get(&group)? {
            Group::Colors(colors) => Self { color: Some(*colors.get(index)?), picture: None },
            Group::Coordinates { picture, uvs } => {
                Self { color: None, picture: Some((*picture, *uvs.get(index)?)) }
            }
            Group::Layers { .. } if is_layer => return None,
            Group::Layers { groups, entries } => {
                let mut layers =
                    groups.iter().zip(entries.get(index)?.iter().chain([0].iter().cycle())).take(16);
                layers.try_fold(Self::default(), |below, (&group, &index)| {
                    let own = Self::of(model, group, index, true)?;
                    Some(Self { color: own.color.or(below.color), picture: own.picture.or(below.picture) })
                })?
            }
        })
    }
}

pub fn mesh(path: &Path, object: &Object, model: &Model, assets: &mut Assets) -> Result<Mesh> {
    let mut polygons = Polygons {
        positions: object.positions.clone(),
        corners: object.triangles.as_flattened().to_vec(),
        sizes: vec![3; object.triangles.len()],
        materials: vec![Material::part()],
        ..Polygons::default()
    };
    let (mut materials, mut colors) = (HashMap::new(), HashMap::new());
    for (triangle, &(group, indices)) in object.properties.iter().enumerate().filter(|(_, own)| own.0 != NONE)
    {
        let [Some(a), Some(b), Some(c)] = indices.map(|index| Paint::of(model, group, index, false)) else {
            assets
                .warnings
                .add(format_args!("{}: a triangle names a property that is not defined", path.display()));
            continue;
        };
        let picture = a.picture.map(|(picture, _)| picture);
        if let Entry::Vacant(entry) = materials.entry(picture) {
            entry.insert(polygons.materials.len() as u32);
            let map = picture.map(|picture| texture(path, model, picture, a.color, assets)).transpose()?;
            polygons.materials.push(Material::satin(Vec3::ONE, map.flatten()));
        }
        polygons.face_materials.resize(triangle, 0);
        polygons.face_materials.push(materials[&picture]);
        for (corner, paint) in (3 * triangle..).zip([a, b, c]) {
            if let Some((_, uv)) = paint.picture {
                polygons.uvs.push_corner(corner, uv);
            } else if let Some(color) = paint.color {
                let next = colors.len() as u32;
                let index = *colors.entry(color.to_array().map(f32::to_bits)).or_insert(next);
                polygons.colors.values.extend((index == next).then_some(color));
                polygons.colors.set_corner(corner, index);
            }
        }
    }
    polygons.face_materials.resize(polygons.sizes.len(), 0);
    polygons.uvs.finish_corners(polygons.corners.len());
    polygons.colors.finish_corners(polygons.corners.len());
    let (mesh, flaws) = polygons.into_any_mesh(path)?;
    flaws.report(usize::from(!mesh.bounds.is_empty()), &mut assets.warnings)?;
    Ok(mesh)
}

/// Where the picture is clear, it shows any colour `below`.
fn texture(
    path: &Path,
    model: &Model,
    id: u32,
    below: Option<Vec3>,
    assets: &mut Assets,
) -> Result<Option<TextureMap>> {
    let picture = model
        .pictures
        .get(&id)
        .ok_or_else(|| Error::input(path, format_args!("texture {id} is not defined")))?;
    let Some(texture) = assets.texture(path, &super::decoded(&picture.name))? else { return Ok(None) };
    let map = TextureMap { wrap: picture.wrap, nearest: picture.is_nearest, ..TextureMap::new(texture) };
    let over = |color: Vec3| move |texel: Vec4| color.lerp(texel.truncate(), texel.w).extend(1.0);
    below.map_or(Ok(map.clone()), |color| assets.remapped(path, &map, &over(color))).map(Some)
}
