//! Building a BVH over the triangles of a wavy sheet.

use criterion::{BatchSize, Criterion, SamplingMode, Throughput};
use glam::Vec3A;
use louver_trace::bvh::{Aabb, Bvh, Primitive};

fn sheet(side: u32) -> Vec<Primitive> {
    let vertex = |x: u32, z: u32| {
        Vec3A::new(x as f32, 9.0 * (x as f32 * 0.07).sin() * (z as f32 * 0.05).cos(), z as f32)
    };
    let triangle = |id: u32| {
        let (x, z, upper) = (id / 2 % side, id / 2 / side, id % 2);
        Primitive::new(
            Aabb::around([vertex(x, z), vertex(x + upper, z + 1 - upper), vertex(x + 1, z + 1)]),
            id,
        )
    };
    (0..2 * side * side).map(triangle).collect()
}

pub fn bench(criterion: &mut Criterion) {
    for side in [71, 224, 708] {
        let primitives = sheet(side);
        let mut group = criterion.benchmark_group(format!("build/{} triangles", primitives.len()));
        group.throughput(Throughput::Elements(primitives.len() as u64)).sampling_mode(SamplingMode::Flat);
        for (name, threads) in [("one thread", 1), ("all threads", 0)] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            group.bench_function(name, |bencher| {
                bencher.iter_batched_ref(
                    || primitives.clone(),
                    |boxes| pool.install(|| Bvh::build(boxes, 4)),
                    BatchSize::PerIteration,
                );
            });
        }
    }
}
