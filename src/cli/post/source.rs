//! An image file as a film.

use std::path::Path;

use crate::error::{Result, Warnings};
use crate::film::{Film, Layer, Layers};
use crate::measure::figures::counted;
use crate::picture::{self, Picture, Pixels, Texture};

pub struct Source {
    pub film: Film,
    /// Whether the file held radiance, and not levels for a display.
    pub is_linear: bool,
}

impl Source {
    pub fn read(path: &Path, wants_guides: bool, warnings: &mut Warnings) -> Result<Self> {
        let (size, color, mut others, is_linear) =
            match picture::holds_floats(path).then(|| picture::read(path)) {
                Some(picture) => {
                    let Picture { size, pixels: Pixels::Linear(color) } = picture? else {
                        unreachable!("the format holds floats")
                    };
                    let layers =
                        [Layer::Alpha, Layer::Albedo, Layer::Normal].map(|layer| (layer, layer.channels()));
                    let wanted = &layers[..if wants_guides { layers.len() } else { 1 }];
                    (size, color, picture::read_channels(path, size, wanted)?, true)
                }
                None => {
                    let texture = picture::read_texture(path)?;
                    let is_linear = texture.is_linear();
                    let (color, alpha) = premultiplied(&texture);
                    (texture.size, color, vec![(Layer::Alpha, alpha)], is_linear)
                }
            };
        others.retain(|(layer, values)| *layer != Layer::Alpha || values.iter().any(|&alpha| alpha != 1.0));

        let layers = others.iter().fold(Layers::default(), |layers, (layer, _)| layers.with(*layer));
        let mut film = Film::new(size, layers)?;
        let planes = [&color].into_iter().chain(others.iter().map(|(_, values)| values));
        for ((layer, first), values) in layers.iter().zip(planes) {
            for (pixel, values) in film.values.chunks_mut(layers.width()).zip(values.chunks(layer.width())) {
                pixel[first..].iter_mut().zip(values).for_each(|(to, from)| *to = *from);
            }
        }
        // One of these would spread as far as any filter reaches.
        let repaired = film.values.iter_mut().filter(|value| !value.is_finite()).map(repair).count() as u64;
        if repaired > 0 {
            let values = counted(repaired, "value");
            warnings.add(format_args!("{}: replaced {values} of NaN or infinity", path.display()));
        }
        Ok(Self { film, is_linear })
    }
}

/// Infinity mostly means that a half float overflowed, so it becomes the largest of those.
fn repair(value: &mut f32) {
    *value = if *value > 0.0 { 65_504.0 } else { 0.0 };
}

fn premultiplied(texture: &Texture) -> (Vec<f32>, Vec<f32>) {
    let colors = (0..texture.size[0] as usize * texture.size[1] as usize).map(|index| texture.color(index));
    let (color, alpha): (Vec<[f32; 3]>, Vec<f32>) =
        colors.map(|color| ((color.truncate() * color.w).to_array(), color.w)).unzip();
    (color.into_flattened(), alpha)
}
