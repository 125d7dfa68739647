//! Whole frames on one thread, with each instruction set. The throughput is in rays.

use criterion::{Criterion, SamplingMode, Throughput};
use louver::{Options, Renderer, Scene, Simd};

pub fn bench(criterion: &mut Criterion) {
    for (name, size) in
        [("classic.toml", [512, 512]), ("meshes/knot.ply", [256, 256]), ("louver.toml", [200, 100])]
    {
        let scene = Scene::load(format!("{}/scenes/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let mut settings = scene.settings();
        (settings.size, settings.spp) = (size, 4);
        let (camera, mut pixels) = (scene.camera(size), vec![0.0; settings.buffer_len()]);
        let mut group = criterion.benchmark_group(format!("frame/{name}"));
        group.sampling_mode(SamplingMode::Flat);
        for simd in Simd::available() {
            let mut options = Options::default();
            (options.threads, options.simd) = (Some(1), Some(simd));
            let renderer = Renderer::new(&options).unwrap();
            let world = renderer.build(&scene).unwrap();
            let mut render = || renderer.render(&world, &camera, &settings, &mut pixels).unwrap();
            group.throughput(Throughput::Elements(render().rays.total()));
            group.bench_function(simd.to_string(), |bencher| bencher.iter(&mut render));
        }
    }
}
