//! What the command line cannot reach.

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
