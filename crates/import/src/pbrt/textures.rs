//! Parameters that may name a texture, and the textures themselves.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, DAffine3, DVec3, Vec2, Vec3};
use louver_scene::error::{Result, quoted};
use louver_scene::picture::Texture;
use louver_scene::scene::{Slot, TextureMap, Wrap, limits};
use rayon::prelude::*;

use super::context::Context;
use super::description::{Description, undefined};
use super::paint::Paint;
use super::spectrum::Spectrum;
use super::statement::{Parameter, Statement};
use super::{camera, patterns};

/// What stands in for a picture or a pattern that cannot be had.
const GREY: f32 = 0.5;

/// Works out each texture once, when something first uses it.
pub struct Painter<'a, 'b> {
    pub context: &'a mut Context<'b>,
    pub description: &'a Description,
    /// By the serial of the statement.
    made: HashMap<usize, Paint>,
    /// By that serial, and the name of a parameter.
    colors: HashMap<(usize, &'static str), Option<DVec3>>,
    depth: usize,
}

impl<'a, 'b> Painter<'a, 'b> {
    pub fn new(context: &'a mut Context<'b>, description: &'a Description) -> Result<Self> {
        let textures = description.float_textures.all().chain(description.color_textures.all());
        let files = textures.filter(|texture| texture.kind == "imagemap");
        context.assets.read_ahead(
            context.scene_file,
            files.filter_map(|texture| texture.get("filename")?.string().ok()),
        )?;
        Ok(Self { context, description, made: HashMap::new(), colors: HashMap::new(), depth: 0 })
    }

    pub fn color(&mut self, user: &Statement, name: &str, default: f32) -> Result<Paint> {
        user.get(name).map_or(Ok(default.into()), |parameter| self.paint(user, parameter, false))
    }

    pub fn number(&mut self, user: &Statement, name: &str, default: f32) -> Result<Paint> {
        user.get(name).map_or(Ok(default.into()), |parameter| self.paint(user, parameter, true))
    }

    /// For what cannot vary over a surface.
    pub fn spectrum(&mut self, user: &Statement, name: &str) -> Result<Option<Spectrum>> {
        let Some(parameter) = user.get(name) else { return Ok(None) };
        if parameter.kind != "texture" {
            return Spectrum::read(parameter, self.context).map(Some);
        }
        let paint = self.paint(user, parameter, false)?;
        if paint.constant().is_none() {
            self.context.warn(
                &parameter.place,
                format_args!("`{name}` cannot vary; the mean of its texture is used"),
            );
        }
        Ok(Some(Spectrum::Rgb(paint.mean().as_dvec3())))
    }

    /// A spectrum as a colour. It is worked out once, since any number of shapes may share a light or a medium.
    pub fn shared_color(
        &mut self,
        user: &Statement,
        name: &'static str,
        convert: impl FnOnce(&Spectrum) -> DVec3,
    ) -> Result<Option<DVec3>> {
        if let Some(&known) = self.colors.get(&(user.serial, name)) {
            return Ok(known);
        }
        let color = self.spectrum(user, name)?.as_ref().map(convert);
        self.colors.insert((user.serial, name), color);
        Ok(color)
    }

    /// From the space of a medium or a texture to the scene.
    pub fn frame(&self, statement: &Statement) -> DAffine3 {
        camera::to_right_handed(self.description) * self.description.frames[&statement.serial]
    }

    /// Goes one level further down a chain of definitions, which `statement` continues.
    pub fn descend(&mut self, statement: &Statement) -> Result<()> {
        self.depth += 1;
        if self.depth > limits::DEFINITION_DEPTH {
            let limit = limits::DEFINITION_DEPTH;
            return Err(statement
                .place
                .error(format_args!("the definitions form a cycle, or are past the limit of {limit} deep")));
        }
        Ok(())
    }

    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Counts those of `maps` that `statement` has just baked, which nothing else holds yet, towards the limit.
    pub fn count_baked<'m>(
        &mut self,
        statement: &Statement,
        maps: impl IntoIterator<Item = &'m TextureMap>,
    ) -> Result<()> {
        let baked =
            maps.into_iter().map(|map| &map.texture).filter(|texture| Arc::strong_count(texture) == 1);
        let bytes = baked.map(|texture| texture.bytes()).sum();
        self.context.assets.count_texels(bytes).map_err(|cause| statement.place.error(cause))
    }

    fn paint(&mut self, user: &Statement, parameter: &Parameter, wants_number: bool) -> Result<Paint> {
        if parameter.kind != "texture" {
            let spectrum = Spectrum::read(parameter, self.context)?;
            return Ok(spectrum.reflectance(self.description.is_version_3).as_vec3().into());
        }
        let (name, description) = (parameter.string()?, self.description);
        let find = |is_number: bool| {
            let table = if is_number { &description.float_textures } else { &description.color_textures };
            Some((table.find(name, user)?, is_number))
        };
        let (texture, is_number) = find(wants_number)
            .or_else(|| find(!wants_number))
            .ok_or_else(|| undefined(&parameter.place, "texture", name))?;
        if let Some(paint) = self.made.get(&texture.serial) {
            return Ok(paint.clone());
        }
        self.descend(texture)?;
        let paint = self.make(texture, is_number)?;
        self.ascend();
        if paint.is_flattened {
            self.context.warn(
                &texture.place,
                "of textures that are combined under different mappings, only one varies",
            );
        }
        self.count_baked(texture, paint.texture())?;
        self.context.finish(texture);
        Ok(self.made.entry(texture.serial).or_insert(paint).clone())
    }

    fn make(&mut self, texture: &Statement, is_number: bool) -> Result<Paint> {
        texture.pass_over(&["filter", "maxanisotropy", "trilinear", "aamode"]);
        let frame = self.frame(texture);
        let mut input = |name: &str, default: f32| {
            if is_number || matches!(name, "amount" | "scale") {
                self.number(texture, name, default)
            } else {
                self.color(texture, name, default)
            }
        };
        Ok(match texture.kind.as_str() {
            "constant" => input("value", 1.0)?,
            // Version 3 has other names.
            "scale" => input("tex", 1.0)?
                .times(&input("scale", 1.0)?)
                .times(&input("tex1", 1.0)?)
                .times(&input("tex2", 1.0)?),
            "mix" => input("tex1", 0.0)?.mix(&input("tex2", 1.0)?, &input("amount", 0.5)?),
            "checkerboard" if texture.number("dimension", 2.0)? == 2.0 => {
                let (even, odd) = (input("tex1", 1.0)?, input("tex2", 0.0)?);
                let (transform, mapping) = patterns::mapping(texture, frame)?;
                let transform = Affine2::from_scale(Vec2::splat(0.5)) * transform;
                even.mix(
                    &odd,
                    &Paint::tile([1.0, 0.0, 0.0, 1.0], transform, Wrap::Repeat, true).projected(mapping),
                )
            }
            "checkerboard" => {
                input("tex1", 1.0)?.mix(&input("tex2", 0.0)?, &patterns::solid(texture, frame)?)
            }
            "directionmix" => {
                input("tex2", 1.0)?.mix(&input("tex1", 0.0)?, &patterns::facing(texture, frame)?)
            }
            // pbrt has the two the other way round from their names.
            "dots" => input("inside", 1.0)?.mix(&input("outside", 0.0)?, &patterns::dots(texture, frame)?),
            "fbm" | "wrinkled" | "windy" | "marble" => patterns::solid(texture, frame)?,
            "bilerp" => {
                let [a, b, c, d] =
                    [input("v01", 1.0)?, input("v11", 1.0)?, input("v00", 0.0)?, input("v10", 0.0)?];
                let to_centres =
                    Affine2::from_scale_angle_translation(Vec2::splat(0.5), 0.0, Vec2::splat(0.25));
                let (transform, mapping) = patterns::mapping(texture, frame)?;
                let corner = Paint::tile([0.0, 1.0, 2.0, 3.0], to_centres * transform, Wrap::Clamp, false)
                    .projected(mapping);
                let values = [a, b, c, d].map(|paint| paint.mean());
                corner.map(|index| values[index.x as usize])
            }
            "imagemap" => self.image(texture, is_number)?,
            kind => {
                self.context.warn(
                    &texture.place,
                    format_args!("the texture {} is replaced by a plain value", quoted(kind)),
                );
                texture.pass_over_all();
                GREY.into()
            }
        })
    }

    /// The picture that the parameter `name` of `user` names, as `slot` reads it.
    pub fn picture(&mut self, user: &Statement, name: &str, slot: Slot) -> Result<Option<TextureMap>> {
        let Some(file) = user.string(name)? else { return Ok(None) };
        Ok(self
            .context
            .assets
            .texture(self.context.scene_file, file)?
            .map(|texture| TextureMap::for_slot(slot, texture)))
    }

    fn image(&mut self, texture: &Statement, is_number: bool) -> Result<Paint> {
        texture.require("filename")?;
        let wrap = match texture.string("wrap")?.unwrap_or("repeat") {
            "repeat" => Wrap::Repeat,
            "clamp" => Wrap::Clamp,
            other => {
                self.context.warn(
                    &texture.place,
                    format_args!("the wrap mode {} is replaced by `clamp`", quoted(other)),
                );
                Wrap::Clamp
            }
        };
        let exponent = exponent(texture)?;
        let ((transform, mapping), scale) =
            (patterns::mapping(texture, self.frame(texture))?, texture.number("scale", 1.0)? as f32);
        let nearest = texture.string("filter")? == Some("point");
        // As a number, a picture gives its alpha if it has one, and else the mean of its colours.
        let map = self.picture(texture, "filename", if is_number { Slot::Alpha } else { Slot::BaseColor })?;
        let paint = map.map_or(GREY.into(), |map| {
            let is_encoded = !map.texture.is_linear() && map.channel != 3;
            let needs_mean = is_number && map.channel != 3 && !is_grey(&map.texture);
            let map = TextureMap {
                transform,
                mapping,
                wrap: [wrap; 2],
                nearest,
                srgb: is_encoded && exponent.is_none(),
                ..map
            };
            let mut paint = Paint::mapped(map, is_number && !needs_mean);
            if let Some(exponent) = exponent.filter(|&exponent| is_encoded && exponent != 1.0) {
                paint = paint.map(|value| value.powf(exponent));
            }
            if needs_mean { paint.map(|value| Vec3::splat(value.element_sum() / 3.0)) } else { paint }
        });
        let paint = paint.times(&scale.into());
        Ok(if texture.flag("invert", false)? {
            paint.map(|value| (1.0 - value).max(Vec3::ZERO))
        } else {
            paint
        })
    }
}

/// The power that decodes an 8-bit picture, or nothing for sRGB.
fn exponent(texture: &Statement) -> Result<Option<f32>> {
    let plain = (!texture.flag("gamma", true)?).then_some(1.0);
    let Some(encoding) = texture.get("encoding") else { return Ok(plain) };
    match encoding.string()?.to_ascii_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        ["srgb"] => Some(None),
        ["linear"] => Some(Some(1.0)),
        ["gamma", number] => number.parse().ok().filter(|&number: &f32| number > 0.0).map(Some),
        _ => None,
    }
    .ok_or_else(|| encoding.must_be("\"sRGB\", \"linear\" or \"gamma\" with a number"))
}

fn is_grey(texture: &Texture) -> bool {
    texture.each().all(|texel| texel.x == texel.y && texel.y == texel.z)
}
