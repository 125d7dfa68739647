//! Pearson's test that directions are drawn with the density that is claimed for them.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Vec2, Vec3};

const ROWS: usize = 12;
const COLUMNS: usize = 20;
const SAMPLES: usize = 60_000;
/// The density is integrated at this many points along each side of a cell.
const POINTS: usize = 28;

/// `draw` turns three numbers into a direction, or fails to. `densities` takes all its directions at once.
pub fn agree(
    mut draw: impl FnMut([f32; 3]) -> Option<Vec3>,
    densities: impl FnOnce(&[Vec3]) -> Vec<f32>,
) -> Result<(), String> {
    let (mut random, mut observed) = (Rng::with_seed(11), vec![0.0; ROWS * COLUMNS]);
    for direction in (0..SAMPLES).filter_map(|_| draw([(); 3].map(|()| random.f32()))) {
        if (direction.length() - 1.0).abs() > 1e-4 {
            return Err(format!("{direction} is not a unit vector"));
        }
        // Even in the polar angle, which resolves lobes around the normal.
        let row = direction.z.clamp(-1.0, 1.0).acos() / TAU * 2.0 * ROWS as f32;
        let column = (direction.y.atan2(direction.x) / TAU + 0.5) * COLUMNS as f32;
        observed[(row as usize).min(ROWS - 1) * COLUMNS + (column as usize).min(COLUMNS - 1)] += 1.0;
    }

    let point = |index: usize| {
        let (cell, within) = (index / POINTS.pow(2), index % POINTS.pow(2));
        let mut along = |cell: usize, step: usize, cells: usize| {
            (cell as f32 + (step as f32 + random.f32()) / POINTS as f32) / cells as f32
        };
        let polar = Vec2::from_angle(along(cell / COLUMNS, within / POINTS, ROWS) * TAU / 2.0);
        (Vec2::from_angle((along(cell % COLUMNS, within % POINTS, COLUMNS) - 0.5) * TAU) * polar.y)
            .extend(polar.x)
    };
    let points: Vec<_> = (0..ROWS * COLUMNS * POINTS.pow(2)).map(point).collect();
    let masses: Vec<_> = (densities(&points).into_iter().zip(&points))
        .map(|(density, point)| {
            f64::from(density * point.truncate().length() * TAU * TAU / 2.0) / points.len() as f64
        })
        .collect();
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
fn a_slightly_wrong_density_fails() {
    let draw = |[u, v, _]: [f32; 3]| Some((Vec2::from_angle(TAU * v) * (1.0 - u).sqrt()).extend(u.sqrt()));
    let power = |exponent: f32| {
        move |points: &[Vec3]| {
            points.iter().map(|point| point.z.max(0.0).powf(exponent) * (exponent + 1.0) / TAU).collect()
        }
    };
    assert_eq!(agree(draw, power(1.0)), Ok(()));
    assert!(agree(draw, power(1.15)).is_err());
}
