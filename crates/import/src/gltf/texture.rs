//! The textures that materials use, and the images behind them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{Affine2, DVec2, Vec2};
use louver_scene::error::Result;
use louver_scene::picture::{Encoded, Texture, Undecoded};
use louver_scene::scene::{Slot, TextureMap, Wrap};
use rayon::prelude::*;

use super::buffers::Buffers;
use super::json::Json;
use super::uri::Resource;
use crate::assets::Assets;
use crate::resolver::{Kind, Resolver};

/// Each names an image that takes the place of a texture's own.
pub const SOURCE_EXTENSIONS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

const NEAREST: usize = 9728;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

pub struct TextureUse<'a> {
    pub slot: Slot,
    pub uv_set: usize,
    channel: u8,
    image: Option<(usize, Json<'a>)>,
    /// The bits of the factor, if the image's alpha is a glossiness that must become a roughness.
    glossiness: Option<u32>,
    transform: Affine2,
    wrap: [Wrap; 2],
    nearest: bool,
}

impl<'a> TextureUse<'a> {
    pub fn read(info: Json<'a>, slot: Slot, channel: u8) -> Result<Self> {
        let texture = info.require("index")?.follow("textures")?.1;
        let owners = SOURCE_EXTENSIONS.iter().filter_map(|name| texture.extension(name));
        let source = owners.chain([texture]).find_map(|owner| owner.get("source"));
        let sampler = texture.optional("sampler", |sampler| sampler.follow("samplers"))?;
        let setting = |key| sampler.map_or(Ok(0), |(_, sampler)| sampler.whole_or(key, 0));
        let wrap = |key| {
            setting(key).map(|code| match code {
                CLAMP_TO_EDGE => Wrap::Clamp,
                MIRRORED_REPEAT => Wrap::Mirror,
                _ => Wrap::Repeat,
            })
        };
        let (uv_set, moved) = (info.whole_or("texCoord", 0)?, info.extension("KHR_texture_transform"));
        Ok(Self {
            slot,
            uv_set: moved.map_or(Ok(uv_set), |json| json.whole_or("texCoord", uv_set))?,
            channel,
            image: source.map(|source| source.follow("images")).transpose()?,
            glossiness: None,
            transform: moved.map_or(Ok(Affine2::IDENTITY), transform)?,
            wrap: [wrap("wrapS")?, wrap("wrapT")?],
            nearest: setting("magFilter")? == NEAREST,
        })
    }

    pub fn with_glossiness(self, factor: f32) -> Self {
        Self { glossiness: Some(factor.to_bits()), ..self }
    }

    pub fn map(&self, images: &Images) -> Option<TextureMap> {
        let map = TextureMap::new(images.0.get(&(self.image?.0, self.glossiness))?.clone());
        Some(TextureMap {
            srgb: map.srgb && self.slot.is_color(),
            transform: self.transform,
            wrap: self.wrap,
            nearest: self.nearest,
            channel: self.channel,
            ..map
        })
    }
}

/// glTF counts v from the top, so the transform is made there, between two flips.
fn transform(json: Json) -> Result<Affine2> {
    let pair = |key, default| DVec2::from(json.numbers_or(key, [default; 2])).as_vec2();
    let (scale, angle) = (pair("scale", 1.0), json.number_or("rotation", 0.0) as f32);
    let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
    let transform = flip * Affine2::from_scale_angle_translation(scale, -angle, pair("offset", 0.0)) * flip;
    if transform.is_finite() { Ok(transform) } else { Err(json.error("its numbers are too large")) }
}

/// By index and glossiness.
#[derive(Debug, Default)]
pub struct Images(HashMap<(usize, Option<u32>), Arc<Texture>>);

impl Images {
    /// Decodes each image of `uses` once. One that cannot be had is a warning.
    pub fn decode<'a>(
        uses: impl Iterator<Item = &'a TextureUse<'a>>,
        buffers: &Buffers,
        assets: &mut Assets,
    ) -> Result<Self> {
        let mut wanted = BTreeMap::new();
        for (used, (index, json)) in uses.filter_map(|used| Some((used, used.image?))) {
            let (_, forms) = wanted.entry(index).or_insert((json, Vec::new()));
            if !forms.contains(&used.glossiness) {
                forms.push(used.glossiness);
            }
        }
        let found = wanted.values().map(|&(json, _)| Image::find(json, buffers, &assets.resolver));
        let found = found.collect::<Result<Vec<_>>>()?;
        let sizes: Vec<_> =
            found.par_iter().map(|image| image.as_ref().ok()?.encoded().texel_bytes()).collect();
        for ((json, forms), bytes) in wanted.values().zip(sizes) {
            assets.count_texels(bytes.unwrap_or(0) * forms.len()).map_err(|cause| json.error(cause))?;
        }
        let decoded: Vec<_> =
            found.into_par_iter().map(|image| image.map_err(Undecoded::Broken)?.encoded().decode()).collect();
        let mut images = HashMap::new();
        for ((index, (json, forms)), texture) in wanted.into_iter().zip(decoded) {
            match texture.map(Arc::new) {
                Ok(texture) => images.extend(forms.into_iter().map(|form| {
                    let made = form.map(|bits| Arc::new(gloss_to_roughness(&texture, f32::from_bits(bits))));
                    ((index, form), made.unwrap_or_else(|| texture.clone()))
                })),
                Err(cause) if cause.stops_a_load() => return Err(json.error(&cause).of_kind(cause.kind())),
                Err(cause) => assets.warnings.add(format_args!(
                    "{}: images[{index}]: {cause}; the plain colour is used",
                    json.path().display()
                )),
            }
        }
        Ok(Self(images))
    }
}

enum Image<'a> {
    InBuffer(&'a [u8]),
    Named(Resource),
}

impl<'a> Image<'a> {
    /// The outer error is a fault in the glTF file; the inner one is in the image alone.
    fn find(
        json: Json,
        buffers: &'a Buffers,
        resolver: &Resolver,
    ) -> Result<std::result::Result<Self, String>> {
        Ok(match json.get("bufferView") {
            Some(view) => Ok(Self::InBuffer(buffers.view(view)?)),
            None => Resource::find(resolver, json.path(), json.require("uri")?.string()?, Kind::Texture)
                .map(Self::Named),
        })
    }

    fn encoded(&self) -> Encoded<'_> {
        match self {
            Self::InBuffer(bytes) => Encoded::Bytes(bytes),
            Self::Named(Resource::Data(bytes)) => Encoded::Bytes(bytes),
            Self::Named(Resource::File(input)) => input.picture(),
        }
    }
}

fn gloss_to_roughness(texture: &Texture, factor: f32) -> Texture {
    Texture::from_fn(texture.size, &texture.texels, |index| {
        let texel = texture.texel(index);
        texel.with_w(1.0 - factor * texel.w.min(1.0))
    })
}
