//! An image file as a film.

use std::path::Path;

use louver_post::exposure;
use louver_scene::error::Warnings;
use louver_scene::film;
use louver_scene::picture::{self, Picture, Pixels, Texture};
use louver_scene::scene::{Display, Look};

use super::Film;
use crate::measure::figures::counted;
use crate::{Aov, Aovs, DisplayOverrides, Renderer, Result, ToneMap};

impl Film {
    /// Reads a picture file, to finish it again. An EXR that louver wrote brings its exposure and its tone map, and
    /// any guides for a denoiser.
    pub fn read(renderer: &Renderer, path: impl AsRef<Path>, overrides: &DisplayOverrides) -> Result<Self> {
        let (path, mut display, mut warnings) = (path.as_ref(), Display::default(), Warnings::default());
        overrides.apply(&mut display)?;
        louver_post::choose_denoiser(&mut display, &mut warnings)?;
        let Source { film, is_linear } = Source::read(path, display.denoiser.is_some(), &mut warnings)?;
        display.look = picture::read_look(path).as_deref().and_then(Look::from_text);
        // An 8-bit picture has been through a tone map already.
        let plain = if is_linear { ToneMap::Soft } else { ToneMap::None };
        display.tone_map.get_or_insert(display.look.map_or(plain, |look| look.tone_map));
        if is_linear && overrides.exposure.is_none() {
            let rescue = || exposure::rescue(renderer.cpu.simd, &film.aov(Aov::Color).unwrap_or_default());
            display.exposure = display.look.map_or_else(|| renderer.install(rescue), |look| look.exposure);
        }
        Ok(Self { warnings, ..Self::new(film, 1, display, Vec::new()) })
    }
}

struct Source {
    film: film::Film,
    /// Whether the file held radiance, and not levels for a display.
    is_linear: bool,
}

impl Source {
    fn read(path: &Path, wants_guides: bool, warnings: &mut Warnings) -> Result<Self> {
        let (size, color, mut others, is_linear) =
            match picture::holds_floats(path).then(|| picture::read(path)) {
                Some(picture) => {
                    let Picture { size, pixels: Pixels::Linear(color) } = picture? else {
                        unreachable!("the format holds floats")
                    };
                    let aovs = [Aov::Alpha, Aov::Albedo, Aov::Normal];
                    let wanted = &aovs[..if wants_guides { aovs.len() } else { 1 }];
                    (size, color, picture::read_aovs(path, size, wanted)?, true)
                }
                None => {
                    let texture = picture::read_texture(path)?;
                    let is_linear = texture.is_linear();
                    let (color, alpha) = premultiplied(&texture);
                    (texture.size, color, vec![(Aov::Alpha, alpha)], is_linear)
                }
            };
        others.retain(|(aov, values)| *aov != Aov::Alpha || values.iter().any(|&alpha| alpha != 1.0));

        let aovs = others.iter().fold(Aovs::default(), |aovs, (aov, _)| aovs.with(*aov));
        let mut film = film::Film::new(size, aovs)?;
        let planes = [&color].into_iter().chain(others.iter().map(|(_, values)| values));
        for ((aov, first), values) in aovs.iter().zip(planes) {
            for (pixel, values) in film.values.chunks_mut(aovs.width()).zip(values.chunks(aov.width())) {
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
