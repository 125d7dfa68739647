//! Functions of one number, as textures one texel high.

use glam::{Affine2, Vec2, Vec3};
use louver_scene::picture::{Texels, Texture};
use louver_scene::scene::{TextureMap, Wrap};

const TEXELS: u32 = 256;

/// It has `function` of u, for a u from `least` to `most`, and the nearer end beyond them.
pub fn ramp([least, most]: [f32; 2], function: &dyn Fn(f32) -> Vec3) -> TextureMap {
    let step = (most - least).max(1e-30) / (TEXELS - 1) as f32;
    let texels = (0..TEXELS).map(|index| function(least + step * index as f32).extend(1.0).into());
    let (scale, shift) = (step.recip() / TEXELS as f32, (0.5 - least / step) / TEXELS as f32);
    TextureMap {
        transform: Affine2::from_scale_angle_translation(Vec2::new(scale, 1.0), 0.0, Vec2::new(shift, 0.0)),
        wrap: [Wrap::Clamp; 2],
        ..TextureMap::new(Texture::new([TEXELS, 1], Texels::Linear(texels.collect())).into())
    }
}
