//! The inner vector maths: as calls, inlined, and in the lanes of each instruction set.

use std::hint::black_box;

use criterion::{Bencher, Criterion, Throughput};
use glam::Vec3;
use louver::Simd;
use louver_kernel::simd::{Float, Lanes, Vector, WithLanes};

/// Few enough to stay in the first-level cache.
pub const COUNT: usize = 512;

/// `COUNT` vectors, component by component.
#[repr(align(64))]
pub struct Columns(pub [[f32; COUNT]; 3]);

impl Columns {
    pub fn new(vector: impl FnMut(usize) -> Vec3) -> Self {
        let vectors: [Vec3; COUNT] = std::array::from_fn(vector);
        Self([0, 1, 2].map(|axis| vectors.map(|vector| vector[axis])))
    }

    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Vector<L> {
        let [x, y, z] = &self.0;
        Vector::new(Float::load(lanes, &x[at..]), Float::load(lanes, &y[at..]), Float::load(lanes, &z[at..]))
    }
}

pub fn random_vector(random: &mut fastrand::Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| 2.0 * random.f32() - 1.0))
}

trait Operation {
    fn scalar(a: Vec3, b: Vec3) -> Vec3;
    fn lanes<L: Lanes>(a: Vector<L>, b: Vector<L>) -> Vector<L>;
}

macro_rules! operation {
    ($name:ident, $vector:ident, |$a:ident, $b:ident| $body:expr) => {
        struct $name;
        impl Operation for $name {
            #[inline(always)]
            fn scalar($a: Vec3, $b: Vec3) -> Vec3 {
                #[allow(unused, reason = "only some operations build a vector")]
                type $vector = Vec3;
                $body
            }
            #[inline(always)]
            fn lanes<L: Lanes>($a: Vector<L>, $b: Vector<L>) -> Vector<L> {
                #[allow(unused, reason = "only some operations build a vector")]
                use Vector as $vector;
                $body
            }
        }
    };
}

operation!(Add, V, |a, b| a + b);
operation!(Subtract, V, |a, b| a - b);
operation!(Multiply, V, |a, b| a * b);
// Carries two components along, so that every operation stores as much.
operation!(Dot, V, |a, b| V::new(a.dot(b), a.y, a.z));
operation!(Cross, V, |a, b| a.cross(b));

pub fn bench(criterion: &mut Criterion) {
    bench_operation::<Add>(criterion, "add");
    bench_operation::<Subtract>(criterion, "subtract");
    bench_operation::<Multiply>(criterion, "multiply");
    bench_operation::<Dot>(criterion, "dot");
    bench_operation::<Cross>(criterion, "cross");
}

fn bench_operation<O: Operation>(criterion: &mut Criterion, name: &str) {
    let mut random = fastrand::Rng::with_seed(1);
    let [a, b] = [(); 2].map(|()| [(); COUNT].map(|()| random_vector(&mut random)));
    let mut group = criterion.benchmark_group(format!("vector/{name}"));
    group.throughput(Throughput::Elements(COUNT as u64));
    let call: fn(Vec3, Vec3) -> Vec3 = black_box(O::scalar);
    group.bench_function("call", |bencher| one_by_one(bencher, &a, &b, call));
    group.bench_function("inlined", |bencher| one_by_one(bencher, &a, &b, O::scalar));
    let inputs = [a, b].map(|vectors| Columns::new(|i| vectors[i]));
    for simd in Simd::available().filter(|&simd| simd != Simd::Scalar) {
        group.bench_function(simd.to_string(), |bencher| {
            simd.dispatch(InLanes::<O> { bencher, inputs: &inputs, operation: std::marker::PhantomData });
        });
    }
}

fn one_by_one(
    bencher: &mut Bencher,
    a: &[Vec3; COUNT],
    b: &[Vec3; COUNT],
    operation: impl Fn(Vec3, Vec3) -> Vec3,
) {
    let mut results = [Vec3::ZERO; COUNT];
    bencher.iter(|| {
        let (a, b, results) = black_box((a, b, &mut results));
        (0..COUNT).for_each(|i| results[i] = operation(a[i], b[i]));
    });
}

struct InLanes<'a, 'b, O> {
    bencher: &'a mut Bencher<'b>,
    inputs: &'a [Columns; 2],
    operation: std::marker::PhantomData<O>,
}

impl<O: Operation> WithLanes for InLanes<'_, '_, O> {
    type Output = ();

    fn run<L: Lanes>(self, lanes: L) {
        let mut results = Columns([[0.0; COUNT]; 3]);
        self.bencher.iter(|| {
            let ([a, b], Columns([x, y, z])) = black_box((self.inputs, &mut results));
            lanes.enter(
                #[inline(always)]
                move || {
                    for at in (0..COUNT / L::WIDTH).map(|packet| packet * L::WIDTH) {
                        let result = O::lanes(a.load(lanes, at), b.load(lanes, at));
                        result.x.store(&mut x[at..]);
                        result.y.store(&mut y[at..]);
                        result.z.store(&mut z[at..]);
                    }
                },
            );
        });
    }
}
