//! Keyframes for one property of one node.

use glam::{DQuat, DVec3};

use super::{Pose, unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    Visibility,
    /// One that only the rig's driver knows. Its channel has no node.
    Driven,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Step,
    Linear,
    /// A Hermite spline. Each key has three rows: the slope before it, its value, and the slope after it.
    Cubic,
}

#[derive(Debug)]
pub struct Channel {
    pub node: u32,
    pub property: Property,
    pub interpolation: Interpolation,
    /// In order, and at least one.
    pub times: Vec<f32>,
    /// Rows of equal length, key after key.
    pub values: Vec<f32>,
}

impl Channel {
    pub fn apply(&self, time: f64, pose: &mut Pose) {
        let value = self.value_at(time);
        match self.property {
            Property::Translation => pose.translation = DVec3::from_slice(&value),
            Property::Rotation => pose.rotation = DQuat::from_slice(&value),
            Property::Scale => pose.scale = DVec3::from_slice(&value),
            Property::Weights => pose.weights = value,
            Property::Visibility => pose.is_visible = value[0] != 0.0,
            Property::Driven => {}
        }
    }

    pub(super) fn value_at(&self, time: f64) -> Vec<f64> {
        let rows_per_key = if self.interpolation == Interpolation::Cubic { 3 } else { 1 };
        let width = self.values.len() / (self.times.len() * rows_per_key);
        let row = |row: usize| self.values[row * width..][..width].iter().map(|&value| f64::from(value));
        let value = |key: usize| row(key * rows_per_key + rows_per_key / 2);

        // Compared as they are stored, so that the time of a key, written in decimals, reaches that key.
        let next = self.times.partition_point(|&key| key <= time as f32);
        if next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step {
            return value(next.saturating_sub(1)).collect();
        }
        let (start, end) = (f64::from(self.times[next - 1]), f64::from(self.times[next]));
        let t = ((time - start) / (end - start)).clamp(0.0, 1.0);
        let ends = value(next - 1).zip(value(next));
        match (self.interpolation, self.property) {
            (Interpolation::Cubic, _) => {
                let slopes = row(3 * next - 1).zip(row(3 * next));
                let blend = t * t * (3.0 - 2.0 * t);
                let bend = |leaving: f64, arriving: f64| t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving);
                let point = |((from, to), (leaving, arriving)): ((f64, f64), _)| {
                    from + (to - from) * blend + (end - start) * bend(leaving, arriving)
                };
                ends.zip(slopes).map(point).collect()
            }
            (_, Property::Rotation) => {
                let [from, to] =
                    [next - 1, next].map(|key| unit(DQuat::from_slice(&value(key).collect::<Vec<_>>())));
                from.slerp(to, t).to_array().into()
            }
            _ => ends.map(|(from, to)| from + (to - from) * t).collect(),
        }
    }
}
