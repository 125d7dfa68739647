//! Packets of rays against one primitive, which about half of them hit.

use std::hint::black_box;

use criterion::{Bencher, Criterion, Throughput};
use glam::Vec3;
use louver::Simd;
use louver_kernel::layout::TriangleBlock;
use louver_kernel::ray::Ray;
use louver_kernel::shapes::triangle::ShearedRay;
use louver_kernel::shapes::{Rectangle, Shape as _, Sphere};
use louver_kernel::simd::{Float, Lanes, WithLanes};

use crate::vectors::{COUNT, Columns, random_vector};

enum Shape {
    Sphere(Sphere),
    Rectangle(Rectangle),
    Triangle(TriangleBlock),
}

pub fn bench(criterion: &mut Criterion) {
    let mut random = fastrand::Rng::with_seed(1);
    let origins = Columns::new(|_| random_vector(&mut random).with_z(5.0));
    let directions = Columns::new(|_| (random_vector(&mut random) * 0.02 - Vec3::Z).normalize());
    let vertices =
        [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]].map(|vertex| vertex.map(|x| [x; 4]));
    let axes = [[1.4, 0.0, 0.0], [0.0, 1.4, 0.0]];
    let shapes = [
        (
            "sphere",
            Shape::Sphere(Sphere {
                center: [0.0; 3],
                radius: 0.8,
                radius_squared: 0.64,
                offset: 0.0,
                material: 0,
                number: 1,
            }),
        ),
        (
            "rectangle",
            Shape::Rectangle(Rectangle {
                normal: [0.0, 0.0, 1.0],
                height: 0.0,
                material: 0,
                number: 1,
                axes,
                shifts: [0.0; 2],
            }),
        ),
        ("triangle", Shape::Triangle(TriangleBlock { vertices, materials: [0; 4] })),
    ];
    for (name, shape) in &shapes {
        let mut group = criterion.benchmark_group(format!("intersect/{name}"));
        group.throughput(Throughput::Elements(COUNT as u64));
        for simd in Simd::available() {
            group.bench_function(simd.to_string(), |bencher| {
                simd.dispatch(Cast { bencher, shape, rays: [&origins, &directions] })
            });
        }
    }
}

struct Cast<'a, 'b> {
    bencher: &'a mut Bencher<'b>,
    shape: &'a Shape,
    rays: [&'a Columns; 2],
}

impl WithLanes for Cast<'_, '_> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        self.bencher.iter(|| {
            let (shape, [origins, directions]) = black_box((self.shape, self.rays));
            lanes.enter(
                #[inline(always)]
                move || {
                    for at in (0..COUNT).step_by(L::WIDTH) {
                        let ray =
                            Ray { origin: origins.load(lanes, at), direction: directions.load(lanes, at) };
                        match shape {
                            Shape::Sphere(shape) => {
                                _ = black_box(shape.intersect(&ray, Float::splat(lanes, 9.0)))
                            }
                            Shape::Rectangle(shape) => {
                                _ = black_box(shape.intersect(&ray, Float::splat(lanes, 9.0)))
                            }
                            Shape::Triangle(block) => {
                                _ = black_box(ShearedRay::new(&ray, 2).intersect_one(block, 0))
                            }
                        }
                    }
                },
            );
        });
    }
}
