//! The Gaussian in three orders, and the histogram, on 2048×2048 RGB and one thread. The throughput is in pixels.

use std::hint::black_box;

use criterion::{Criterion, SamplingMode, Throughput};
use louver::Simd;
use louver_kernel::simd::{Lanes, WithLanes};
use louver_post::gaussian::{Edges, Gaussian, ROWS};
use louver_post::histogram::LevelHistogram;
use louver_post::image::Image;
use louver_post::lanes::in_lanes;

const SIDE: usize = 2048;
const ROW: usize = 3 * SIDE;
/// The vertical pass writes whole groups of rows.
const PADDED_ROWS: usize = SIDE.next_multiple_of(ROWS);

/// The same two passes, with a full-size picture between them.
struct Unfused<'a> {
    kernel: &'a Gaussian,
    image: Image<'a>,
    is_across_first: bool,
    between: &'a mut [f32],
    out: &'a mut [f32],
}

impl WithLanes for Unfused<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self, lanes: L) {
        let Self { kernel, image, between, out, .. } = self;
        let (margin, line_len) = kernel.line_layout(image);
        if self.is_across_first {
            let mut line = vec![0.0; line_len];
            for (row, between) in image.values.chunks(ROW).zip(between.chunks_mut(ROW)) {
                line[margin..][..ROW].copy_from_slice(row);
                kernel.horizontal_pass(lanes, 3, &mut line, between);
            }
            down(lanes, kernel, Image { values: between, ..image }, out, ROW, 0);
        } else {
            down(lanes, kernel, image, between, line_len, margin);
            for (line, out) in between.chunks_mut(line_len).zip(out.chunks_mut(ROW)) {
                kernel.horizontal_pass(lanes, 3, line, out);
            }
        }
    }
}

#[inline(always)]
fn down<L: Lanes>(lanes: L, kernel: &Gaussian, image: Image, out: &mut [f32], pitch: usize, margin: usize) {
    for (first_row, group) in (0..SIDE).step_by(ROWS).zip(out.chunks_mut(ROWS * pitch)) {
        let mut lines = group.chunks_mut(pitch);
        kernel.vertical_pass(
            lanes,
            image,
            first_row,
            &mut std::array::from_fn(|_| lines.next().unwrap()),
            margin,
        );
    }
}

pub fn bench(criterion: &mut Criterion) {
    let (mut random, pool) =
        (fastrand::Rng::with_seed(0), rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap());
    let values: Vec<f32> = (0..SIDE * ROW).map(|_| random.f32()).collect();
    let image = Image { size: [SIDE; 2], channels: 3, values: &values };
    let kernel = &Gaussian::new(5.0, Edges::Repeat, image.size);
    let (mut fused, mut out) = (vec![0.0; values.len()], vec![0.0; PADDED_ROWS * ROW]);
    let between = &mut vec![0.0; PADDED_ROWS * kernel.line_layout(image).1];
    pool.install(|| kernel.blur(Simd::best(), image, &mut fused));

    let mut group = criterion.benchmark_group("post");
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements((SIDE * SIDE) as u64));
    group.bench_function("copy", |bencher| {
        bencher.iter(|| black_box(&mut out)[..values.len()].copy_from_slice(&values))
    });
    for simd in Simd::available() {
        group.bench_function(format!("gaussian/fused/{simd}"), |bencher| {
            bencher.iter(|| pool.install(|| kernel.blur(simd, image, &mut out[..values.len()])));
        });
    }
    for (name, is_across_first) in [("unfused", false), ("x-then-y", true)] {
        let mut run = |out: &mut [f32]| {
            in_lanes(Simd::best(), Unfused { kernel, image, is_across_first, between, out })
        };
        run(&mut out);
        assert!(fused.iter().zip(&out).all(|(fused, other)| (fused - other).abs() < 1e-5), "{name}");
        group.bench_function(format!("gaussian/{name}/{}", Simd::best()), |bencher| {
            bencher.iter(|| run(&mut out))
        });
    }
    let noise: Vec<u8> = values.iter().map(|value| (value * 256.0) as u8).collect();
    for (name, levels) in [("noise", noise), ("flat", vec![128; values.len()])] {
        group.bench_function(format!("histogram/{name}"), |bencher| {
            bencher.iter(|| pool.install(|| LevelHistogram::of(&levels)))
        });
    }
}
