//! Cameras around a scene, for turntables and datasets.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Camera, Scene, framing};

/// Of a turn: one over the golden ratio, which keeps any number of views evenly apart (Vogel 1979).
const GOLDEN_TURN: f64 = 0.618_033_988_749_894_9;

/// Cameras around a scene. They start from the scene's own, or else from where it fits the picture from every side.
pub struct Orbit {
    start: Camera,
    axis: DVec3,
}

impl Orbit {
    #[doc(hidden)]
    pub fn new(scene: &Scene) -> Self {
        let start = match scene.view.position {
            Some(_) => scene.camera(scene.settings.size),
            None => framing::all_round(scene, scene.settings.size),
        };
        Self { start, axis: scene.up.unwrap_or(start.up.into()).normalize_or(DVec3::Y) }
    }

    /// The `step`th of a ring of `steps`, anticlockwise from above.
    pub fn ring(&self, step: u32, steps: u32) -> Camera {
        self.moved(self.turn(f64::from(step) / f64::from(steps)))
    }

    /// The `step`th of `steps` that cover evenly the zone between two elevations, in degrees.
    pub fn spiral(&self, step: u32, steps: u32, zone: [f64; 2]) -> Camera {
        let turns = f64::from(step) * if zone[0] == zone[1] { f64::from(steps).recip() } else { GOLDEN_TURN };
        self.within(zone, (f64::from(step) + 0.5) / f64::from(steps), turns)
    }

    /// Anywhere in that zone with equal chance. It depends only on `step` and `seed`.
    pub fn random(&self, step: u32, seed: u64, zone: [f64; 2]) -> Camera {
        let hash = xxh3_64_with_seed(&step.to_le_bytes(), seed);
        let [share, turns] = [hash, hash >> 32].map(|bits| f64::from(bits as u32) / 2f64.powi(32));
        self.within(zone, share, turns)
    }

    /// With this `share` of the zone's area below it.
    fn within(&self, [low, high]: [f64; 2], share: f64, turns: f64) -> Camera {
        let frame = self.start.frame();
        let elevation = (low.to_radians().sin() * (1.0 - share) + high.to_radians().sin() * share).asin();
        let rise = elevation - (-frame.forward).dot(self.axis).clamp(-1.0, 1.0).asin();
        let moved = self.moved(self.turn(turns) * DQuat::from_axis_angle(frame.right, -rise));
        Camera { up: self.start.up, ..moved }
    }

    fn turn(&self, turns: f64) -> DQuat {
        DQuat::from_axis_angle(self.axis, TAU * turns.fract())
    }

    fn moved(&self, rotation: DQuat) -> Camera {
        let (position, up) = (DVec3::from(self.start.position), DVec3::from(self.start.up));
        let arm = position - DVec3::from(self.start.look_at);
        Camera {
            position: (position + (rotation * arm - arm)).into(),
            clip: None,
            up: (rotation * up).into(),
            ..self.start
        }
    }
}
