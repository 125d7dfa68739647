//! Reads OpenEXR pictures, and what their attributes say of them.

use exr::meta::MetaData;
use exr::meta::attribute::{Chromaticities, EnvironmentMap};
use exr::prelude::{ReadChannels, ReadLayers, ReadSpecificChannel};
use glam::{DMat3, DVec3, Mat3, Vec3};

use super::read::{Decoded, Source, check_memory, count_pixels};
use super::{Texels, Texture};

/// Red, green, blue and white, in CIE xy.
const REC_709: [[f32; 2]; 4] = [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]];
/// From XYZ to the cone responses of Bradford's chromatic adaptation (Lam 1985).
const BRADFORD: DMat3 =
    DMat3::from_cols_array(&[0.8951, -0.7502, 0.0389, 0.2664, 1.7135, -0.0685, -0.1614, 0.0367, 1.0296]);

/// The first layer that has colours or a luminance, in Rec. 709 and still multiplied by its alpha. Also returns
/// whether it is a cube map.
pub fn read(mut source: Box<dyn Source + '_>) -> Decoded<(Texture, bool)> {
    let headers = headers(&mut source)?;
    for header in &headers {
        check_memory(
            count_pixels([header.layer_size.0 as u64, header.layer_size.1 as u64])? * size_of::<[f32; 4]>(),
        )?;
    }
    source.rewind()?;
    let has =
        |name| headers.iter().flat_map(|header| &header.channels.list).any(|channel| channel.name.eq(name));
    let is_grey = !has("R");
    let image = exr::prelude::read()
        .no_deep_data()
        .largest_resolution_level()
        .specific_channels()
        .required(if is_grey && has("Y") { "Y" } else { "R" })
        .optional("G", 0.0)
        .optional("B", 0.0)
        .optional("A", 1.0)
        .collect_pixels(
            |size, _| (size.0, vec![[0.0; 4]; size.area()]),
            move |(width, pixels), at, (r, g, b, a): (f32, f32, f32, f32)| {
                pixels[at.1 * *width + at.0] = if is_grey { [r, r, r, a] } else { [r, g, b, a] };
            },
        )
        .first_valid_layer()
        .all_attributes()
        .from_buffered(source)?;
    let layer = image.layer_data;
    let (size, mut texels) = ([layer.size.0 as u32, layer.size.1 as u32], layer.channel_data.pixels.1);
    if let Some(matrix) = image.attributes.chromaticities.filter(|_| !is_grey).and_then(to_rec_709) {
        for texel in &mut texels {
            (matrix * Vec3::from_slice(texel)).write_to_slice(texel);
        }
    }
    let is_cube = layer.attributes.environment_map == Some(EnvironmentMap::Cube) && size[1] >= 6;
    Ok((Texture::new(size, Texels::Linear(texels)), is_cube))
}

/// Nothing if they are those of Rec. 709, or span no colours.
fn to_rec_709(Chromaticities { red, green, blue, white }: Chromaticities) -> Option<Mat3> {
    let own = [red, green, blue, white].map(|point| [point.0, point.1]);
    let is_rec_709 = own.as_flattened().iter().zip(REC_709.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-3);
    // To cone responses that are 1 for the white.
    let to_cones = |points: [[f32; 2]; 4]| {
        let [red, green, blue, white] =
            points.map(|[x, y]| DVec3::new(x.into(), y.into(), (1.0 - x - y).into()));
        let primaries = DMat3::from_cols(red, green, blue);
        let to_xyz = primaries * DMat3::from_diagonal(primaries.inverse() * white);
        DMat3::from_diagonal((BRADFORD * white).recip()) * BRADFORD * to_xyz
    };
    Some((to_cones(REC_709).inverse() * to_cones(own)).as_mat3())
        .filter(|matrix| !is_rec_709 && matrix.is_finite())
}

/// OpenEXR stores colours multiplied by their alpha.
pub fn divide_out_alpha(texture: &mut Texture) {
    let Texels::Linear(texels) = &mut texture.texels else { return };
    for [color @ .., alpha] in texels.iter_mut().filter(|texel| texel[3] > 1e-4 && texel[3] < 1.0) {
        *color = color.map(|value| value / *alpha);
    }
}

/// Not generic, since each copy of this code is large.
pub fn headers(source: &mut dyn std::io::Read) -> exr::error::Result<exr::meta::Headers> {
    MetaData::read_from_buffered(source, false).map(|all| all.headers)
}
