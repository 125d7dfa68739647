//! A small picture from which louver learns what a file leaves open. It has its own seed, size and depth, and
//! always comes from the CPU, so no setting changes what is learned.

use glam::Vec3;
use louver_post::image::LUMINANCE;
use louver_scene::error::Result;
use louver_scene::film::{Aov, Aovs, Film, Rows};
use louver_scene::scene::{Camera, Denoiser, Scene, Settings};
use louver_trace::{Launch, Rounds, Watch, World};

use super::Renderer;

const PIXELS: f64 = 1024.0;
pub const SAMPLES: u32 = 8;
pub const BOUNCES: u32 = 4;
const DENOISED_PIXELS: f64 = 16_384.0;
const DENOISED_SAMPLES: u32 = 16;

/// Luminances of the part of a pixel that surfaces cover.
#[derive(Clone, Copy)]
pub struct Pixel {
    pub coverage: f32,
    pub albedo: f32,
    pub radiance: f32,
}

impl Renderer {
    /// `base` gives the integrator, the samples and the bounces. With none of those, it shows only what surfaces emit.
    pub(super) fn probe(&self, scene: &Scene, world: &World, camera: &Camera, base: Settings) -> Vec<Pixel> {
        let mut settings = base;
        settings.aovs = Aovs::default().with(Aov::Alpha).with(Aov::Albedo);
        settings.size = size_with(PIXELS, scene);
        let mut values = vec![0.0; settings.buffer_len()];
        self.add_samples(world, camera, &settings, &mut values);
        let pixel = |&[r, g, b, alpha, x, y, z]: &[f32; 7]| {
            let mean = |sum: [f32; 3]| Vec3::from(sum).dot(LUMINANCE.into()) / alpha.max(1e-6);
            Pixel {
                coverage: alpha / settings.spp as f32,
                albedo: mean([x, y, z]),
                radiance: mean([r, g, b]),
            }
        };
        values.as_chunks().0.iter().map(pixel).collect()
    }

    /// The denoiser for all pictures of a series, which would flicker if each had its own.
    pub(super) fn probe_denoisers(&self, scene: &Scene, world: &World, camera: &Camera) -> Result<Denoiser> {
        let mut settings = Settings::of(scene.settings.integrator);
        (settings.spp, settings.aovs) =
            (DENOISED_SAMPLES, Aov::GUIDES.into_iter().fold(Aovs::default(), Aovs::with));
        settings.size = size_with(DENOISED_PIXELS, scene);
        let mut film = Film::new(settings.size, settings.aovs)?;
        self.add_samples(world, camera, &settings, &mut film.values);
        Rows { sums: &mut film.values, samples: &mut [DENOISED_SAMPLES] }.average(film.aovs, self.cpu.pool());
        self.install(|| louver_post::better_denoiser(&film, DENOISED_SAMPLES, self.cpu.simd))
    }

    fn add_samples(&self, world: &World, camera: &Camera, settings: &Settings, sums: &mut [f32]) {
        let launch = Launch::new(&self.cpu, world, camera, settings, settings.spp);
        let (samples, watch) = (&mut vec![0; settings.size[1] as usize], Watch::telling(&|_| {}));
        let traced = Rounds::default().trace(
            &self.cpu,
            &launch,
            Rows { sums, samples },
            watch,
            &mut |launch, rows, _| {
                self.cpu.trace(launch, rows, watch);
                Ok(())
            },
        );
        traced.expect("tracing on the CPU cannot fail");
    }
}

/// Of the shape of the scene's picture.
fn size_with(pixels: f64, scene: &Scene) -> [u32; 2] {
    let [width, height] = scene.settings.size.map(f64::from);
    let aspect = (width / height).clamp(1.0 / pixels, pixels);
    let height = (pixels / aspect).sqrt().round();
    [(height * aspect).round().max(1.0) as u32, height as u32]
}

/// For [`Renderer::probe`].
pub fn paths(bounces: u32, spp: u32) -> Settings {
    let mut settings = Settings::default();
    (settings.bounces, settings.spp) = (bounces, spp);
    settings
}
