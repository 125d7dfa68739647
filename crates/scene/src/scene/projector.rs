//! From the world to a camera's pixels, in the terms of OpenCV.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3};

use super::{Calibration, Camera, Distortion, Projection};

impl Camera {
    /// For a picture of `size`. The focal lengths of an orthographic camera are pixels to a unit of length, and those
    /// of an equirectangular one are pixels to a radian.
    pub fn intrinsics(&self, size: [u32; 2]) -> Calibration {
        let [width, height] = size.map(f64::from);
        let centred = |focal| Calibration::new(size, focal, [width, height].map(|side| side / 2.0 - 0.5));
        match (self.projection, self.calibration) {
            (Projection::Equirectangular, _) => centred([width / TAU, height / PI]),
            (Projection::Orthographic { .. }, Some(own)) => {
                Calibration { distortion: Distortion::default(), ..own.resized(size) }
            }
            (_, Some(own)) => own.resized(size),
            (projection, None) => centred([height / projection.height(); 2]),
        }
    }

    /// By rows: the rigid motion to where +Z is forward and +Y down.
    pub fn world_to_camera(&self) -> [[f64; 4]; 4] {
        let frame = self.frame();
        let row = |axis: DVec3| (axis.extend(-axis.dot(self.position.into())) + 0.0).to_array();
        [row(frame.right), row(-frame.up), row(frame.forward), [0.0, 0.0, 0.0, 1.0]]
    }

    /// For a picture of `size`.
    pub fn projector(&self, size: [u32; 2]) -> Projector {
        let frame = self.frame();
        Projector {
            position: self.position.into(),
            axes: [frame.right, -frame.up, frame.forward],
            projection: self.projection,
            calibration: self.intrinsics(size),
        }
    }
}

impl Calibration {
    /// OpenCV's `K`, by rows.
    pub fn matrix(&self) -> [[f64; 3]; 3] {
        let Self { focal: [fx, fy], principal: [cx, cy], skew, .. } = *self;
        [[fx, skew, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]]
    }
}

/// Says where points of the world lie in a [`Camera`]'s picture.
#[derive(Clone, Copy, Debug)]
pub struct Projector {
    position: DVec3,
    axes: [DVec3; 3],
    projection: Projection,
    calibration: Calibration,
}

impl Projector {
    /// The centre of the first pixel is (0, 0). The answer may be outside the frame; there is none behind a pinhole.
    pub fn project(&self, point: [f64; 3]) -> Option<[f64; 2]> {
        let [x, y, z] = self.axes.map(|axis| axis.dot(DVec3::from(point) - self.position));
        let Calibration { focal: [fx, fy], principal: [cx, cy], skew, distortion, .. } = self.calibration;
        let across = DVec2::new(x, y);
        let DVec2 { x, y } = match self.projection {
            Projection::Orthographic { .. } => across,
            Projection::Equirectangular => DVec2::new(x.atan2(z), y.atan2(x.hypot(z))),
            _ if distortion.is_fisheye => {
                distortion.apply(across.normalize_or_zero() * across.length().atan2(z))
            }
            _ if z > 0.0 => distortion.apply(across / z),
            _ => return None,
        };
        Some([fx * x + skew * y + cx, fy * y + cy])
    }

    /// From where this one sees `point` to where `next` sees `moved`. Around a panorama, that is the shorter way.
    pub fn flow(&self, point: [f64; 3], next: &Self, moved: [f64; 3]) -> Option<[f64; 2]> {
        let mut flow = DVec2::from(next.project(moved)?) - DVec2::from(self.project(point)?);
        if next.projection == Projection::Equirectangular {
            let width = f64::from(next.calibration.size[0]);
            flow.x -= width * (flow.x / width).round();
        }
        Some(flow.into())
    }
}

impl Distortion {
    fn apply(&self, point: DVec2) -> DVec2 {
        let Self { radial, rational, tangential: [p1, p2], prism: [s1, s2, s3, s4], .. } = *self;
        let squared = point.length_squared();
        let polynomial = |terms: &[f64]| terms.iter().rfold(0.0, |sum, term| (sum + term) * squared) + 1.0;
        let gain = polynomial(&radial) / polynomial(&rational) + 2.0 * (p1 * point.y + p2 * point.x);
        point * gain + DVec2::new(p2 + s1 + s2 * squared, p1 + s3 + s4 * squared) * squared
    }
}
