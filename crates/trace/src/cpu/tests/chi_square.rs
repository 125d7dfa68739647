//! Pearson's test that directions are sampled with the pdf that is claimed for them. Each lane gets numbers and
//! directions of its own.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Mat3, Vec2, Vec3};
use louver_kernel::simd::{Float, Lanes, Vector, baseline};

const ROWS: usize = 12;
const COLUMNS: usize = 20;
const SAMPLES: usize = 60_000;
/// The pdf is integrated at this many points along each side of a cell.
const POINTS: usize = 28;

/// The directions that the cells cover. A narrow lobe needs a narrow one.
#[derive(Clone, Copy, Debug)]
pub struct Cap {
    pub axis: Vec3,
    pub angle: f32,
}

pub const SPHERE: Cap = Cap { axis: Vec3::Z, angle: PI };

/// One direction to a lane. There must be enough.
pub fn in_packets<L: Lanes>(
    lanes: L,
    directions: &[Vec3],
    mut pdf: impl FnMut(Vector<L>) -> Float<L>,
) -> Vec<f32> {
    let mut pdfs = vec![0.0; directions.len()];
    for (directions, pdfs) in directions.chunks(L::WIDTH).zip(pdfs.chunks_mut(L::WIDTH)) {
        let [x, y, z] = [0, 1, 2].map(|axis| by_lane(lanes, |lane| directions[lane][axis]));
        pdf(Vector::new(x, y, z)).store(pdfs);
    }
    pdfs
}

pub fn by_lane<L: Lanes>(lanes: L, mut value: impl FnMut(usize) -> f32) -> Float<L> {
    Float::load(
        lanes,
        &std::array::from_fn::<_, 16, _>(|lane| if lane < L::WIDTH { value(lane) } else { 0.0 }),
    )
}

/// `sample` turns three numbers into a direction, and says in which lanes it has. `pdfs` takes all its directions at
/// once.
pub fn agree<L: Lanes>(
    lanes: L,
    cap: Cap,
    mut sample: impl FnMut([Float<L>; 3]) -> (Vector<L>, u32),
    pdfs: impl FnOnce(&[Vec3]) -> Vec<f32>,
) -> Result<(), String> {
    let (mut random, mut directions) = (Rng::with_seed(11), Vec::new());
    for _ in 0..SAMPLES / L::WIDTH {
        let (wi, found) = sample([(); 3].map(|()| by_lane(lanes, |_| random.f32())));
        directions.extend(
            (0..L::WIDTH).filter(|lane| found >> lane & 1 != 0).map(|lane| Vec3::from(wi.lane(lane))),
        );
    }
    let points = points(cap, &mut random);
    compare(cap, &directions, &points, &pdfs(&points))
}

fn frame(cap: Cap) -> Mat3 {
    let (x, y) = cap.axis.any_orthonormal_pair();
    Mat3::from_cols(x, y, cap.axis)
}

/// Cell by cell. Rows are even in the polar angle, which resolves lobes around the axis.
fn points(cap: Cap, random: &mut Rng) -> Vec<Vec3> {
    let frame = frame(cap);
    let point = |index: usize| {
        let (cell, within) = (index / POINTS.pow(2), index % POINTS.pow(2));
        let mut along = |cell: usize, step: usize, cells: usize| {
            (cell as f32 + (step as f32 + random.f32()) / POINTS as f32) / cells as f32
        };
        let polar = Vec2::from_angle(along(cell / COLUMNS, within / POINTS, ROWS) * cap.angle);
        frame
            * (Vec2::from_angle((along(cell % COLUMNS, within % POINTS, COLUMNS) - 0.5) * TAU) * polar.y)
                .extend(polar.x)
    };
    (0..ROWS * COLUMNS * POINTS.pow(2)).map(point).collect()
}

fn compare(cap: Cap, directions: &[Vec3], points: &[Vec3], pdfs: &[f32]) -> Result<(), String> {
    let (to_cap, mut observed) = (frame(cap).transpose(), vec![0.0; ROWS * COLUMNS]);
    for direction in directions {
        if (direction.length() - 1.0).abs() > 1e-4 {
            return Err(format!("{direction} is not a unit vector"));
        }
        let local = to_cap * *direction;
        let row = local.truncate().length().atan2(local.z) / cap.angle * ROWS as f32;
        let column = (local.y.atan2(local.x) / TAU + 0.5) * COLUMNS as f32;
        if row < ROWS as f32 {
            observed[row as usize * COLUMNS + (column as usize).min(COLUMNS - 1)] += 1.0;
        }
    }
    let mass = |(pdf, point): (&f32, &Vec3)| {
        f64::from(pdf * point.cross(cap.axis).length() * TAU * cap.angle) / points.len() as f64
    };
    let masses: Vec<_> = pdfs.iter().zip(points).map(mass).collect();
    let expected = masses.chunks(POINTS.pow(2)).map(|cell| cell.iter().sum::<f64>() * SAMPLES as f64);

    // Cells that expect little are pooled, with the samples that fail.
    let cells: Vec<_> =
        observed.into_iter().zip(expected).filter(|&(_, expected)| expected >= 10.0).collect();
    let (seen, due) = cells.iter().fold((0.0, 0.0), |sums, cell| (sums.0 + cell.0, sums.1 + cell.1));
    let statistic: f64 =
        cells.iter().map(|(observed, expected)| (observed - expected).powi(2) / expected).sum();
    let freedom = cells.len() as f64;
    let is_plausible =
        statistic < freedom + 5.0 * (2.0 * freedom).sqrt() && (seen - due).abs() < 0.01 * SAMPLES as f64;
    match is_plausible && cells.len() >= 4 {
        true => Ok(()),
        false => Err(format!("χ² is {statistic:.0} over {freedom} cells, with {seen} samples for {due:.0}")),
    }
}

#[test]
fn a_slightly_wrong_pdf_fails_and_so_does_one_wrong_lane() {
    fn check<L: Lanes>(lanes: L, cap: Cap, exponent: f32, wrong_lane: Option<usize>) -> bool {
        let sample = |[u, v, _]: [Float<L>; 3]| {
            let u = by_lane(lanes, |lane| u.lane(lane).powi(if Some(lane) == wrong_lane { 2 } else { 1 }));
            (louver_kernel::warp::cosine_hemisphere([u, v]), !0)
        };
        let pdf = |point: &Vec3| point.z.max(0.0).powf(exponent) * (exponent + 1.0) / TAU;
        agree(lanes, cap, sample, |points| points.iter().map(pdf).collect()).is_ok()
    }
    for cap in [SPHERE, Cap { axis: Vec3::new(0.28, 0.0, 0.96), angle: 0.9 }] {
        assert!(check(baseline(), cap, 1.0, None));
        assert!(!check(baseline(), cap, 1.15, None) && !check(baseline(), cap, 1.0, Some(0)));
    }
}
