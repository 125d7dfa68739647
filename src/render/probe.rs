//! A small picture from which louver learns what a file leaves open. It has its own seed, size and depth, and
//! always comes from the CPU, so no setting changes what is learned.

use glam::Vec3;
use louver_post::image::LUMINANCE;
use louver_scene::film::{Aov, Aovs, Rows};
use louver_scene::scene::{Camera, Scene, Settings};
use louver_trace::{Launch, Watch, World};

use super::Renderer;

const PIXELS: f64 = 1024.0;
const SAMPLES: u32 = 8;
pub const BOUNCES: u32 = 4;

/// Luminances of the part of a pixel that surfaces cover.
#[derive(Clone, Copy)]
pub struct Pixel {
    pub coverage: f32,
    pub albedo: f32,
    pub radiance: f32,
}

impl Renderer {
    /// `base` gives the integrator and the bounces. With none, it shows only what surfaces emit.
    pub(super) fn probe(&self, scene: &Scene, world: &World, camera: &Camera, base: Settings) -> Vec<Pixel> {
        let aspect = (f64::from(scene.settings.size[0]) / f64::from(scene.settings.size[1]))
            .clamp(1.0 / PIXELS, PIXELS);
        let height = (PIXELS / aspect).sqrt().round();
        let size = [(height * aspect).round().max(1.0) as u32, height as u32];
        let aovs = Aovs::default().with(Aov::Alpha).with(Aov::Albedo);
        let mut settings = base;
        (settings.size, settings.spp, settings.aovs) = (size, SAMPLES, aovs);
        let (mut values, mut samples) = (vec![0.0; settings.buffer_len()], vec![0; size[1] as usize]);
        let launch = Launch::new(&self.cpu, world, camera, &settings, SAMPLES);
        self.cpu.trace(&launch, Rows { sums: &mut values, samples: &mut samples }, Watch::telling(&|_| {}));
        let pixel = |&[r, g, b, alpha, x, y, z]: &[f32; 7]| {
            let mean = |sum: [f32; 3]| Vec3::from(sum).dot(LUMINANCE.into()) / alpha.max(1e-6);
            Pixel { coverage: alpha / SAMPLES as f32, albedo: mean([x, y, z]), radiance: mean([r, g, b]) }
        };
        values.as_chunks().0.iter().map(pixel).collect()
    }
}

/// For [`Renderer::probe`].
pub fn paths(bounces: u32) -> Settings {
    let mut settings = Settings::default();
    settings.bounces = bounces;
    settings
}
