//! Fits a cell's mixture to its rays, by weighted expectation maximisation (Vorba et al. 2014).
//!
//! The later iterations weigh each ray by the variance that it would cause, so they cover what the likeliest fit would
//! leave to make fireflies.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3A};
use louver_kernel::guiding::UNIT_PEAK;
use louver_kernel::in_lanes;
use louver_kernel::layout::{Field, GUIDING_LOBES, GuidingCell, GuidingLobe};
use louver_kernel::simd::{Float, Lanes, MAX_WIDTH, Simd, Vector, WithLanes, splat_each};

const ITERATIONS: u32 = 8;
/// The first ones maximise the likelihood.
const PLAIN_ITERATIONS: u32 = 2;
const FEWEST_SAMPLES: usize = 16;
const MOST_SAMPLES: f32 = 384.0;
/// The cosine covers whatever training has missed.
const LEAST_COSINE_PMF: f32 = 0.25;
/// It also counts as this many samples.
const COSINE_PRIOR: f32 = 12.0;
/// Widths are slopes. A lobe is blurred by `BLUR` over the number of its samples, and by `LEAST_WIDTH`.
const FIRST_WIDTH: f32 = 0.5;
const BLUR: f32 = 1.0;
const LEAST_WIDTH: f32 = 0.02;
const MOST_WIDTH: f32 = 2.0;
/// A lobe's rays meet no nearer than the cell's radius over this.
const MOST_PARALLAX: f32 = 0.5;

/// A ray and the light that it brought.
#[derive(Clone, Copy)]
pub struct Sample {
    pub origin: Vec3A,
    pub wi: Vec3A,
    pub cosine_pdf: f32,
    pub light: f32,
    /// The light times the cosine's pdf, over the ray's own.
    pub weight: f32,
}

/// Samples in columns: offsets from the centre, directions, and then the other fields.
type Block = [[f32; MAX_WIDTH]; 9];

/// What each sample adds to a lobe, by its responsibility.
#[derive(Clone, Copy, Zeroable, bytemuck::Pod)]
#[repr(C)]
struct Moments {
    weight: f32,
    squared_weight: f32,
    /// The rest are less for samples in the tail.
    cosine: f32,
    /// Of the two slopes, in the lobe's widths.
    mean: [f32; 2],
    /// Their squares, and then their product.
    squares: [f32; 3],
    /// Of the offsets across the axis, in the same units, and of their products with the slopes and themselves.
    offset: [f32; 2],
    offset_slope: f32,
    offset_squared: f32,
}

const MOMENTS: usize = size_of::<Moments>() / 4;

pub type Fitted = (GuidingCell, [GuidingLobe; GUIDING_LOBES]);

pub fn fit(simd: Simd, samples: &[Sample]) -> Fitted {
    let unguided = (GuidingCell { cosine_pmf: 1.0, ..Zeroable::zeroed() }, Zeroable::zeroed());
    let total: f32 = samples.iter().map(|sample| sample.weight).sum();
    if samples.len() < FEWEST_SAMPLES || !total.is_normal() {
        return unguided;
    }
    let samples = resample(samples, total);
    let first = samples[0].origin;
    let center = first + samples.iter().map(|sample| (sample.origin - first) * sample.weight).sum::<Vec3A>();
    let radius = samples
        .iter()
        .map(|sample| sample.origin.distance_squared(center) * sample.weight)
        .sum::<f32>()
        .sqrt();
    // Offsets are in radii while it is fitted.
    let scale = if radius.is_normal() { radius.recip() } else { 0.0 };
    let blocks = in_blocks(&samples, center, scale);
    let effective = samples.iter().map(|sample| sample.weight * sample.weight).sum::<f32>().recip();

    let mut lobes = seeds(&samples);
    let mut pmfs = [0.7 / GUIDING_LOBES as f32; GUIDING_LOBES];
    let weighted = |lobes: [GuidingLobe; GUIDING_LOBES], pmfs: [f32; GUIDING_LOBES]| {
        std::array::from_fn(|index| GuidingLobe { peak: lobes[index].peak * pmfs[index], ..lobes[index] })
    };
    for iteration in 0..ITERATIONS {
        let cosine_pmf = 1.0 - pmfs.iter().sum::<f32>();
        let is_plain = iteration < PLAIN_ITERATIONS;
        let (moments, all) = simd.dispatch(Expectation {
            blocks: &blocks,
            lobes: weighted(lobes, pmfs),
            cosine_pmf,
            is_plain,
        });
        for index in 0..GUIDING_LOBES {
            lobes[index] = maximize(&lobes[index], &moments[index]).unwrap_or(lobes[index]);
            pmfs[index] = moments[index].weight / all;
        }
        let sum: f32 = pmfs.iter().sum();
        let most = (1.0 - LEAST_COSINE_PMF) * effective / (effective + COSINE_PRIOR);
        pmfs = pmfs.map(|pmf| pmf * (most / sum).min(1.0));
    }
    if !pmfs.iter().all(|pmf| pmf.is_finite()) {
        return unguided;
    }
    let cell = GuidingCell { center: center.into(), cosine_pmf: 1.0 - pmfs.iter().sum::<f32>(), pmfs };
    (cell, weighted(lobes, pmfs).map(|lobe| GuidingLobe { parallax: lobe.parallax * scale, ..lobe }))
}

fn in_blocks(samples: &[Sample], center: Vec3A, scale: f32) -> Vec<Block> {
    let mut blocks: Vec<Block> = vec![Zeroable::zeroed(); samples.len().div_ceil(MAX_WIDTH)];
    for (index, sample) in samples.iter().enumerate() {
        let ([x, y, z], [u, v, w]) = (((sample.origin - center) * scale).to_array(), sample.wi.to_array());
        for (column, value) in blocks[index / MAX_WIDTH].iter_mut().zip([
            x,
            y,
            z,
            u,
            v,
            w,
            sample.cosine_pdf,
            sample.light,
            sample.weight,
        ]) {
            column[index % MAX_WIDTH] = value;
        }
    }
    blocks
}

/// At most `MOST_SAMPLES`, whose weights sum to 1. Light ones are dropped by roulette.
fn resample(samples: &[Sample], total: f32) -> Vec<Sample> {
    let (mut kept, mut credit, least) =
        (Vec::with_capacity(MOST_SAMPLES as usize + 1), 0.5, MOST_SAMPLES.recip());
    for sample in samples {
        let weight = sample.weight / total;
        credit += (weight * MOST_SAMPLES).min(1.0);
        if credit >= 1.0 {
            credit -= 1.0;
            kept.push(Sample { weight: weight.max(least), ..*sample });
        }
    }
    let sum: f32 = kept.iter().map(|sample| sample.weight).sum();
    kept.iter_mut().for_each(|sample| sample.weight /= sum);
    kept
}

/// Each is drawn by weight among the samples that those before leave uncovered (Arthur and Vassilvitskii 2007).
fn seeds(samples: &[Sample]) -> [GuidingLobe; GUIDING_LOBES] {
    let mut left: Vec<_> = samples.iter().map(|sample| sample.weight).collect();
    [(); GUIDING_LOBES].map(|()| {
        let mut rest = 0.5 * left.iter().sum::<f32>();
        let reaches = |weight: &f32| {
            rest -= weight;
            rest <= 0.0
        };
        let axis = samples[left.iter().position(reaches).unwrap_or(0)].wi;
        for (left, sample) in left.iter_mut().zip(samples) {
            *left *= ((1.0 - axis.dot(sample.wi)) / FIRST_WIDTH.powi(2)).clamp(0.01, 1.0);
        }
        let (across, up) = axis.any_orthonormal_pair();
        lobe(axis, [across, up].map(|tangent| tangent * FIRST_WIDTH), 0.0, 0.0)
    })
}

/// Its covariance is that of `spans` across the axis, plus `blur` squared in every direction.
fn lobe(axis: Vec3A, spans: [Vec3A; 2], blur: f32, parallax: f32) -> GuidingLobe {
    let across = axis.any_orthonormal_vector();
    let up = axis.cross(across);
    let [x, y] = [across, up].map(|tangent| Vec2::from(spans.map(|span| span.dot(tangent))));
    // Cholesky's factors.
    let width = (x.length_squared() + blur * blur).sqrt();
    let shear = x.dot(y) / width;
    let height = (y.length_squared() + blur * blur - shear * shear).max(blur * blur).sqrt();
    let first = across / width;
    let rows = [first, (up - first * shear) / height, axis].map(Into::into);
    GuidingLobe { rows, parallax, peak: UNIT_PEAK / (width * height), unused: 0.0 }
}

/// Nothing if it has no samples to go by.
fn maximize(old: &GuidingLobe, moments: &Moments) -> Option<GuidingLobe> {
    let [a, b, axis] = old.rows.map(Vec3A::from);
    let determinant = a.cross(b).dot(axis);
    let spans = [b.cross(axis), axis.cross(a)].map(|span| span / determinant);
    let (mean, offset) =
        (Vec2::from(moments.mean) / moments.cosine, Vec2::from(moments.offset) / moments.cosine);
    let effective = moments.weight * moments.weight / moments.squared_weight;

    // The regression of slopes on offsets.
    let spread = moments.offset_squared / moments.cosine - offset.length_squared();
    let drift = moments.offset_slope / moments.cosine - offset.dot(mean);
    let parallax = (old.parallax - drift / (spread + 1.0 / effective)).clamp(0.0, MOST_PARALLAX);
    let moved = mean + offset * (parallax - old.parallax);
    let new_axis = axis + spans[0] * moved.x + spans[1] * moved.y;

    // The factor is that of the tail's exponent.
    let gain = 6.0 * moments.cosine / moments.weight;
    let [xx, yy, xy] = moments.squares.map(|square| square / moments.cosine);
    let width = (gain * (xx - mean.x * mean.x)).max(1e-4).sqrt();
    let shear = gain * (xy - mean.x * mean.y) / width;
    let height = (gain * (yy - mean.y * mean.y) - shear * shear).max(1e-4).sqrt();
    let spans = [spans[0] * width + spans[1] * shear, spans[1] * height]
        .map(|span| (span / new_axis.length()).clamp_length_max(MOST_WIDTH));
    let blur = (BLUR / effective).hypot(LEAST_WIDTH);
    let lobe = lobe(new_axis.normalize(), spans, blur, parallax);
    lobe.words().iter().all(|word| word.is_finite()).then_some(lobe)
}

struct Expectation<'a> {
    blocks: &'a [Block],
    lobes: [GuidingLobe; GUIDING_LOBES],
    cosine_pmf: f32,
    is_plain: bool,
}

impl WithLanes for Expectation<'_> {
    /// Also the weight of all samples.
    type Output = ([Moments; GUIDING_LOBES], f32);

    #[inline(never)]
    fn run<L: Lanes>(self, lanes: L) -> Self::Output {
        in_lanes!(lanes, {
            let zero = Float::splat(lanes, 0.0);
            let mut sums = [[zero; MOMENTS]; GUIDING_LOBES];
            let mut all = zero;
            for (block, at) in self
                .blocks
                .iter()
                .flat_map(|block| (0..MAX_WIDTH).step_by(L::WIDTH).map(move |at| (block, at)))
            {
                let mut columns = [zero; 9];
                for (column, values) in columns.iter_mut().zip(block) {
                    *column = Float::load(lanes, &values[at..]);
                }
                let (offset, wi) = (Vector::at(&columns, 0), Vector::at(&columns, 3));
                let mut pdf = columns[6].mul_add(self.cosine_pmf, 1e-9);
                for lobe in &self.lobes {
                    let lobe = GuidingLobe::read(&splat_each(lanes, lobe.words()));
                    pdf = pdf + lobe.pdf(&lobe.project(wi, offset));
                }
                let [.., cosine_pdf, light, weight] = columns;
                let own = if self.is_plain { weight } else { weight * light * cosine_pdf / pdf };
                all = all + own;
                let share = own / pdf;
                for (lobe, sums) in self.lobes.iter().zip(&mut sums) {
                    let lobe = GuidingLobe::read(&splat_each(lanes, lobe.words()));
                    let seen = lobe.project(wi, offset);
                    let (weight, [u, v], z) = (share * lobe.pdf(&seen), seen.across, seen.cosine);
                    let (s, t) = (lobe.rows[0].dot(offset) * z, lobe.rows[1].dot(offset) * z);
                    let near = weight * seen.nearness;
                    let terms = [
                        z * z,
                        u * z,
                        v * z,
                        u * u,
                        v * v,
                        u * v,
                        s * z,
                        t * z,
                        s.mul_add(u, t * v),
                        s.mul_add(s, t * t),
                    ];
                    sums[0] = sums[0] + weight;
                    sums[1] = weight.mul_add(weight, sums[1]);
                    for (sum, term) in sums[2..].iter_mut().zip(terms) {
                        *sum = near.mul_add(term, *sum);
                    }
                }
            }
            let mut totals = [[0.0f32; MOMENTS]; GUIDING_LOBES];
            for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
                *total = sum.to_array()[..L::WIDTH].iter().sum();
            }
            (bytemuck::cast(totals), all.to_array().iter().sum())
        })
    }
}
