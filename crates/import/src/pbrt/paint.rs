//! A value that may vary over a surface. Where one factor and one texture cannot hold it, it is baked.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};
use louver_scene::parallel::tabulate;
use louver_scene::picture::color::{Quantizer, Transfer};
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{Mapping, Pbr, Slot, TextureMap, Wrap};

/// For textures that are combined though they lie differently on the surface.
const LARGEST_RESAMPLED_SIDE: f32 = 2048.0;

#[derive(Clone)]
pub struct Paint {
    factor: Vec3,
    map: Option<TextureMap>,
    /// Whether the map's `channel` stands for all three.
    is_number: bool,
    /// Whether one of the textures that it was made of has given only its mean.
    pub is_flattened: bool,
}

impl From<Vec3> for Paint {
    fn from(factor: Vec3) -> Self {
        Self { factor, map: None, is_number: false, is_flattened: false }
    }
}

impl From<f32> for Paint {
    fn from(value: f32) -> Self {
        Vec3::splat(value).into()
    }
}

impl Paint {
    pub fn mapped(map: TextureMap, is_number: bool) -> Self {
        Self { factor: Vec3::ONE, map: Some(map), is_number, is_flattened: false }
    }

    /// A texture of two by two numbers, given from the top left.
    pub fn tile(values: [f32; 4], transform: Affine2, wrap: Wrap, nearest: bool) -> Self {
        let texels = Texels::Linear(values.map(|value| [value, value, value, 1.0]).into());
        let map = TextureMap::new(Arc::new(Texture::new([2, 2], texels)));
        Self::mapped(TextureMap { transform, wrap: [wrap; 2], nearest, ..map }, true)
    }

    pub fn projected(self, mapping: Option<Mapping>) -> Self {
        Self { map: self.map.map(|map| TextureMap { mapping, ..map }), ..self }
    }

    pub fn of(pbr: &Pbr, slot: Slot) -> Self {
        Self {
            factor: pbr.factor(slot),
            map: pbr.texture(slot).cloned(),
            is_number: !slot.is_color(),
            is_flattened: false,
        }
    }

    pub fn constant(&self) -> Option<Vec3> {
        self.map.is_none().then_some(self.factor)
    }

    pub fn factor(&self) -> Vec3 {
        self.factor
    }

    pub fn texture(&self) -> Option<&TextureMap> {
        self.map.as_ref()
    }

    /// For a quantity that cannot vary.
    pub fn mean(&self) -> Vec3 {
        const SIDE: usize = 32;
        let Some(map) = &self.map else { return self.factor };
        let upright = Self { map: Some(TextureMap { transform: Affine2::IDENTITY, ..map.clone() }), ..*self };
        let sample =
            |i: usize| upright.at((Vec2::new((i % SIDE) as f32, (i / SIDE) as f32) + 0.5) / SIDE as f32);
        (0..SIDE * SIDE).map(sample).sum::<Vec3>() / (SIDE * SIDE) as f32
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(factor), _) => Self { factor: factor * other.factor, ..other.clone() },
            (_, Some(_)) => other.times(self),
            _ => Self::combine([self, other], |[a, b]| a * b),
        }
    }

    /// `self` where `amount` is 0, and `other` where it is 1.
    pub fn mix(&self, other: &Self, amount: &Self) -> Self {
        match amount.constant() {
            Some(Vec3::ZERO) => self.clone(),
            Some(Vec3::ONE) => other.clone(),
            _ if self.constant().is_some() && self.constant() == other.constant() => self.clone(),
            _ => Self::combine([self, other, amount], |[a, b, t]| a + (b - a) * t),
        }
    }

    pub fn map(&self, function: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        Self::combine([self], |[value]| function(value))
    }

    /// Puts it in a slot whose values reach from 0 to `most`.
    pub fn apply(&self, pbr: &mut Pbr, slot: Slot, most: f32) {
        let clamp = |value: Vec3| value.map(|x| if x > 0.0 { x.min(most) } else { 0.0 });
        let is_plain = |map: &TextureMap| {
            let is_within = !map.texture.is_linear() || slot == Slot::Emission;
            is_within && clamp(self.factor) == self.factor && !(slot.is_color() && map.channel == 3)
        };
        let paint = if self.map.as_ref().is_some_and(is_plain) { self.clone() } else { self.map(clamp) };
        pbr.textures.retain(|(own, _)| *own != slot);
        pbr.textures.extend(paint.map.map(|map| (slot, map)));
        pbr.set_factor(slot, paint.factor);
    }

    /// The result lies on the surface as the most widely spread of the inputs does. That is exact if the
    /// others repeat a whole number of times within it.
    pub fn combine<const N: usize>(inputs: [&Self; N], function: impl Fn([Vec3; N]) -> Vec3 + Sync) -> Self {
        // A texture has one mapping. The surface's own coordinates come first.
        let mappings = inputs.iter().filter_map(|paint| Some(paint.map.as_ref()?.mapping));
        let mapping = mappings.clone().min_by_key(Option::is_some).flatten();
        let is_flattened =
            mappings.into_iter().any(|own| own != mapping) || inputs.iter().any(|paint| paint.is_flattened);
        let inputs = inputs.map(|paint| match &paint.map {
            Some(map) if map.mapping != mapping => paint.mean().into(),
            _ => paint.clone(),
        });
        let inputs = inputs.each_ref();
        let maps = || inputs.iter().filter_map(|paint| paint.map.as_ref());
        let density = |map: &TextureMap| map.transform.matrix2.determinant().abs();
        let Some(frame) = maps().min_by(|a, b| density(a).total_cmp(&density(b))) else {
            return function(inputs.map(|paint| paint.factor)).into();
        };
        let to_surface =
            Some(frame.transform.inverse()).filter(Affine2::is_finite).unwrap_or(Affine2::IDENTITY);
        let size_needed = |map: &TextureMap| {
            let own = Vec2::from(map.texture.size.map(|side| side as f32));
            let repeats = (map.transform * to_surface).matrix2;
            let needed = own * Vec2::new(repeats.x_axis.length(), repeats.y_axis.length());
            needed.round().min(own.max(Vec2::splat(LARGEST_RESAMPLED_SIDE))).max(Vec2::ONE)
        };
        let size = maps().map(size_needed).fold(Vec2::ONE, Vec2::max);
        let width = size.x as usize;
        let texel = |i: usize| {
            let within = Vec2::new((i % width) as f32 + 0.5, size.y - (i / width) as f32 - 0.5) / size;
            let value = function(inputs.map(|paint| paint.at(to_surface.transform_point2(within))));
            value.map(|x| if x > 0.0 { x.min(f32::MAX) } else { 0.0 })
        };
        let values: Vec<Vec3> = tabulate(width * size.y as usize, texel);

        let peak = values.iter().fold(1.0f32, |peak, value| peak.max(value.max_element()));
        let is_deep = maps().all(|map| !matches!(map.texture.texels, Texels::Levels(_)));
        let texels = if is_deep {
            Texels::Linear(values.iter().map(|&value| (value / peak).extend(1.0).into()).collect())
        } else {
            let curve = Quantizer::new(Transfer::Srgb);
            let level = |i: usize| (values[i] / peak).extend(1.0).to_array().map(|x| curve.level(x));
            Texels::Levels(tabulate(values.len(), level))
        };
        let map = TextureMap {
            transform: frame.transform,
            wrap: frame.wrap,
            mapping,
            nearest: maps().all(|map| map.nearest),
            ..TextureMap::new(Arc::new(Texture::new([size.x as u32, size.y as u32], texels)))
        };
        Self { factor: Vec3::splat(peak), map: Some(map), is_number: false, is_flattened }
    }

    /// Between the four nearest texels.
    pub fn filtered(&self, uv: Vec2) -> Vec3 {
        let Some(map) = self.map.as_ref().filter(|map| !map.nearest) else { return self.at(uv) };
        let size = Vec2::from(map.texture.size.map(|side| side as f32));
        let (place, upright) = (map.transform.transform_point2(uv) * size - 0.5, map.transform.inverse());
        let texel = |x, y| self.at(upright.transform_point2((place.floor() + Vec2::new(x, y)) / size));
        let (share, row) = (place - place.floor(), |y, share| texel(0.5, y).lerp(texel(1.5, y), share));
        row(0.5, share.x).lerp(row(1.5, share.x), share.y)
    }

    /// The value of the nearest texel.
    fn at(&self, uv: Vec2) -> Vec3 {
        let Some(map) = &self.map else { return self.factor };
        let (point, [width, height]) = (map.transform.transform_point2(uv), map.texture.size);
        let index = |at: f32, side: u32, wrap: Wrap| {
            let within = if wrap == Wrap::Clamp { at } else { at.rem_euclid(1.0) };
            ((within * side as f32) as u32).min(side - 1) as usize
        };
        let i =
            index(1.0 - point.y, height, map.wrap[1]) * width as usize + index(point.x, width, map.wrap[0]);
        let texel = map.linear_texel(i);
        self.factor * if self.is_number { Vec3::splat(texel[map.channel.into()]) } else { texel.truncate() }
    }
}
