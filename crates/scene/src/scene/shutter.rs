//! How shapes and the camera move while the shutter is open. The scene itself is as in the middle of that time.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::{Instance, limits};

/// Between two keys a transform changes linearly, so it may turn by only this much, in radians.
const TURN: f64 = 0.06;
const FEWEST_STEPS: usize = 8;
const MOST_STEPS: usize = 256;

/// The keys of an instance, evenly spaced in time. Each applies before its own transform.
#[derive(Clone, Debug)]
pub struct Trajectory(pub Arc<[DAffine3]>);

/// It suits only a camera at `position`, so one that has been put elsewhere stands still.
#[derive(Clone, Copy, Debug)]
pub struct CameraMotion {
    pub position: DVec3,
    /// To the opening of the shutter, and to its closing: an axis as long as the angle, and a shift.
    pub turns: [DVec3; 2],
    pub shifts: [DVec3; 2],
}

/// Splits a matrix into a rotation, and a stretch that comes before it (Higham 1986).
fn polar(matrix: DMat3) -> (DQuat, DMat3) {
    let mut turn = matrix / matrix.determinant().cbrt();
    for _ in 0..32 {
        turn = (turn + turn.inverse().transpose()) * 0.5;
    }
    let turn = if turn.is_finite() { DQuat::from_mat3(&turn).normalize() } else { DQuat::IDENTITY };
    (turn, DMat3::from_quat(turn).transpose() * matrix)
}

/// From one transform at 0 to another at 1, turning the shorter way (Shoemake and Duff 1992).
pub fn interpolate([from, to]: [DAffine3; 2]) -> impl Fn(f64) -> DAffine3 {
    let [(first_turn, first), (last_turn, last)] = [from, to].map(|end| polar(end.matrix3));
    move |time| {
        let linear = DMat3::from_quat(first_turn.slerp(last_turn, time)) * (first + (last - first) * time);
        DAffine3::from_mat3_translation(linear, from.translation.lerp(to.translation, time))
    }
}

impl Trajectory {
    /// The steps that it takes to follow `transforms`, which gives any number of them at a time from 0 to 1.
    pub fn steps_for(transforms: impl Fn(f64) -> Vec<DAffine3>) -> usize {
        // A prime, so that a wheel which turns a whole number of times between keys does not seem still.
        const PROBES: usize = 37;
        let (mut before, mut fastest) = (transforms(0.0), 0.0f64);
        for probe in 1..=PROBES {
            let after = transforms(probe as f64 / PROBES as f64);
            for (a, b) in before.iter().zip(&after) {
                let apart = |axis| {
                    a.matrix3.col(axis).normalize_or_zero().distance(b.matrix3.col(axis).normalize_or_zero())
                };
                fastest = (0..3).map(apart).fold(fastest, f64::max);
            }
            before = after;
        }
        ((fastest * PROBES as f64 / TURN) as usize).clamp(FEWEST_STEPS, MOST_STEPS).next_power_of_two()
    }

    /// For an instance that has these `keys` in place of its transform. Nothing if it stands still, or vanishes on
    /// the way.
    pub fn of(instance: &Instance, keys: impl Iterator<Item = DAffine3>) -> Option<Self> {
        let inverse = instance.transform.inverse();
        let mut keys: Vec<_> = keys.collect();
        let is_sound = |&transform: &DAffine3| {
            (inverse * transform).matrix3.determinant() > 1e-9
                && limits::holds(transform.translation)
                && Instance { transform, ..*instance }.is_invertible()
        };
        if keys.iter().all(|key| *key == keys[0]) || !keys.iter().all(is_sound) {
            return None;
        }
        let (first, last, steps) = (keys[0], keys[keys.len() - 1], (keys.len() - 1) as f64);
        let is_on_line = |(step, key): (usize, &DAffine3)| {
            let expected = first.translation.lerp(last.translation, step as f64 / steps);
            key.matrix3.abs_diff_eq(first.matrix3, 1e-9 * first.matrix3.x_axis.length())
                && key.translation.distance(expected) <= 1e-4 * first.translation.distance(last.translation)
        };
        if keys.iter().enumerate().all(is_on_line) {
            keys = vec![first, last];
        }
        Some(Self(keys.into_iter().map(|key| inverse * key).collect()))
    }
}

impl CameraMotion {
    /// From its transforms at the opening, in the middle and at the closing. Nothing if it stands still.
    pub fn of([open, middle, close]: [DAffine3; 3], position: DVec3) -> Option<Self> {
        let steps = [open, close].map(|end| end * middle.inverse());
        let turn = |step: DAffine3| {
            let turn = polar(step.matrix3).0;
            if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis()
        };
        let shifts = steps.map(|step| step.transform_point3(position) - position);
        let moves = (open != middle || close != middle) && shifts.into_iter().all(limits::holds);
        moves.then(|| Self { position, turns: steps.map(turn), shifts })
    }
}
