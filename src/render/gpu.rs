//! Renders on a GPU, and turns the sums that it delivers into means.

use rayon::prelude::*;

use super::{RenderStats, Renderer, World};
use crate::device::Watch;
use crate::device::cuda::{BandSums, Rendered};
use crate::error::Result;
use crate::kernel::Launch;
use crate::scene::{Camera, Settings};

/// The pixels that a thread takes at a time.
const GRAIN: usize = 1 << 13;

impl Renderer {
    /// Nothing if there is no GPU.
    pub(super) fn render_on_gpu(
        &self,
        world: &World,
        camera: &Camera,
        settings: &Settings,
        pixels: &mut [f32],
        watch: Watch,
    ) -> Option<Result<RenderStats>> {
        let (cuda, launch) = (self.cuda.as_ref()?, Launch::new(&world.arrays, camera, settings));
        let rendered = self.cpu.pool.install(|| {
            cuda.render(&launch, &world.copies, watch, &mut |band| store_means(&launch, &band, pixels))
        });
        Some(rendered.map(|Rendered { rays, time, complete, band_height, stats }| RenderStats {
            rays,
            time,
            cancelled: !complete,
            bands: Vec::new(),
            band_height,
            gpu: Some(stats),
        }))
    }
}

fn store_means(launch: &Launch, band: &BandSums, pixels: &mut [f32]) {
    let (pixel, channels, samples) = (launch.layers.width(), band.floats.len(), band.samples as f32);
    let pixels = &mut pixels[band.first_row as usize * launch.window.width as usize * pixel..];
    let divide = |means: &mut [f32], sums: &[f32]| {
        means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean = sum / samples)
    };
    pixels.par_chunks_mut(GRAIN * pixel).zip(band.sums.par_chunks(GRAIN * channels)).for_each(
        |(pixels, sums)| {
            if channels == pixel {
                return divide(pixels, sums);
            }
            for (pixel, sums) in pixels.chunks_exact_mut(pixel).zip(sums.chunks_exact(channels)) {
                divide(&mut pixel[band.floats.clone()], sums);
            }
        },
    );
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::Command;

    use crate::device::Device;
    use crate::film::Layer;
    use crate::render::{Options, Renderer};
    use crate::scene::{Integrator, Scene};

    /// No flag writes this layer. The loader reads its path when a process starts, so the test starts itself
    /// again, on the stand-in driver.
    #[test]
    fn the_moment_matches_the_cpu() {
        let (root, standin) = (env!("CARGO_MANIFEST_DIR"), "target/tmp/standin");
        if std::env::var_os("STANDIN_DEVICES").is_none() {
            let mut make = Command::new("make");
            make.args(["-j2", "-f", "tests/standin/Makefile", &format!("OUT={standin}")]);
            assert!(make.current_dir(root).output().unwrap().status.success());
            let mut again = Command::new(std::env::current_exe().unwrap());
            again.args([std::thread::current().name().unwrap(), "--exact"]);
            again.env("STANDIN_DEVICES", "1").env("LD_LIBRARY_PATH", format!("{root}/{standin}"));
            let stdout = String::from_utf8(again.output().unwrap().stdout).unwrap();
            return assert!(stdout.contains("1 passed"), "{stdout}");
        }
        let mut scene = Scene::load(format!("{root}/scenes/classic.toml")).unwrap();
        scene.ground = true;
        let renderers = [Device::Cpu, Device::Cuda(0)]
            .map(|device| Renderer::new(&Options { device, ..Options::default() }).unwrap());
        let (world, mut settings) = (renderers[0].build(&scene).unwrap(), scene.settings());
        settings.size = [32, 32];
        settings.layers = settings.layers.with(Layer::Moment).with(Layer::Normal);
        for integrator in [Integrator::Whitted, Integrator::Path] {
            settings.integrator = integrator;
            let [cpu, gpu] = renderers.each_ref().map(|renderer| {
                let mut values = vec![0.0; settings.buffer_len()];
                renderer.render(&world, &scene.camera(settings.size), &settings, &mut values).unwrap();
                values.into_iter().skip(3).step_by(settings.layers.width()).collect::<Vec<_>>()
            });
            let agree = cpu.iter().zip(&gpu).filter(|&(cpu, gpu)| (cpu - gpu).abs() <= 1e-3 * cpu).count();
            assert!(cpu.iter().any(|&moment| moment > 0.1) && agree >= 1014, "{integrator:?}: {agree}");
        }
    }
}
