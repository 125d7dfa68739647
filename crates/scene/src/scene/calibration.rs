//! Calibrated cameras, in the terms of OpenCV's calib3d.

use glam::{DMat3, DVec3};

use super::{Camera, Projection, Settings};

/// How far the product of a rotation and its transpose may be from the identity. Files often hold few digits.
const ROTATION_TOLERANCE: f64 = 1e-2;
/// Of focal lengths, principal points and coefficients.
const LARGEST: f64 = 1e12;

/// The intrinsics of a [`Camera`], in pixels. A picture of another size shows the same view, stretched to fit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Calibration {
    /// The width and height of the picture.
    pub size: [u32; 2],
    /// `fx` and `fy`.
    pub focal: [f64; 2],
    /// `cx` and `cy`. The centre of the first pixel is (0, 0).
    pub principal: [f64; 2],
    /// The second number in the first row of `K`.
    pub skew: f64,
    /// By default, none.
    pub distortion: Distortion,
}

/// How a lens bends the picture. With r the distance from the axis at a depth of 1, a point moves outwards by
/// the factor (1 + `radial`₀ r² + `radial`₁ r⁴ + …) / (1 + `rational`₀ r² + …).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Distortion {
    /// If so, r is the angle from the axis, which may pass a right angle.
    pub is_fisheye: bool,
    /// OpenCV's k1 to k3, and for its fisheye k4.
    pub radial: [f64; 4],
    /// Its k4 to k6.
    pub rational: [f64; 3],
    /// Its p1 and p2.
    pub tangential: [f64; 2],
    /// Its s1 to s4.
    pub prism: [f64; 4],
}

impl Distortion {
    /// From `distCoeffs`: k1, k2, p1, p2, and optionally k3; k4 to k6; s1 to s4; and two zeros for the sensor's tilt.
    pub fn opencv(coefficients: &[f64]) -> Result<Self, String> {
        if ![4, 5, 8, 12, 14].contains(&coefficients.len()) {
            return Err(format!("expected 4, 5, 8, 12 or 14 coefficients, not {}", coefficients.len()));
        }
        let at = |index: usize| coefficients.get(index).copied().unwrap_or(0.0);
        if [12, 13].map(at) != [0.0; 2] {
            return Err("a tilted sensor is not supported, so the last two coefficients must be 0".into());
        }
        Ok(Self {
            is_fisheye: false,
            radial: [at(0), at(1), at(4), 0.0],
            rational: [5, 6, 7].map(at),
            tangential: [2, 3].map(at),
            prism: [8, 9, 10, 11].map(at),
        })
    }

    /// That of `cv2.fisheye` (Kannala and Brandt 2006), from k1 to k4.
    pub fn fisheye(radial: [f64; 4]) -> Self {
        Self { is_fisheye: true, radial, ..Self::default() }
    }
}

impl Calibration {
    /// With no skew and no distortion.
    pub fn new(size: [u32; 2], focal: [f64; 2], principal: [f64; 2]) -> Self {
        Self { size, focal, principal, skew: 0.0, distortion: Distortion::default() }
    }

    /// `focal`, `principal` and `skew` for a picture of another size.
    pub fn resized(&self, size: [u32; 2]) -> Self {
        let scale = [0, 1].map(|axis| f64::from(size[axis]) / f64::from(self.size[axis]));
        Self {
            size,
            focal: [0, 1].map(|axis| self.focal[axis] * scale[axis]),
            principal: [0, 1].map(|axis| (self.principal[axis] + 0.5) * scale[axis] - 0.5),
            skew: self.skew * scale[0],
            ..*self
        }
    }

    /// All but the size.
    #[doc(hidden)]
    pub fn numbers(&self) -> Vec<f64> {
        let Distortion { is_fisheye, radial, rational, tangential, prism } = self.distortion;
        let others = [self.skew, is_fisheye.into()];
        [&self.focal[..], &self.principal, &others, &radial, &rational, &tangential, &prism].concat()
    }

    pub(super) fn check(&self) -> Result<(), String> {
        Settings::check_size(self.size)?;
        if !self.numbers().iter().all(|number| number.abs() <= LARGEST) {
            return Err(format!("the calibration must be finite and within the limit of ±{LARGEST:e}"));
        }
        match self.focal {
            [fx, fy] if fx.min(fy) < 1e-3 => {
                Err(format!("the focal lengths must be positive, not {fx} and {fy}"))
            }
            _ => Ok(()),
        }
    }
}

impl Camera {
    /// `world_to_camera` is the first three rows of a rigid motion, to where +Z is forward and +Y down.
    pub fn calibrated(calibration: Calibration, world_to_camera: [[f64; 4]; 3]) -> Result<Self, String> {
        let [right, down, forward] = world_to_camera.map(|row| DVec3::from_slice(&row));
        let rotation = DMat3::from_cols(right, down, forward).transpose();
        if !(rotation * rotation.transpose()).abs_diff_eq(DMat3::IDENTITY, ROTATION_TOLERANCE) {
            return Err("it must be a rotation and a translation, with no scale".into());
        }
        if rotation.determinant() < 0.0 {
            return Err("it mirrors the picture".into());
        }
        let position = rotation.inverse() * -DVec3::from(world_to_camera.map(|row| row[3]));
        let look_at = position + forward * (position.length() * 1e-6).max(1.0);
        let fov = 2.0 * (f64::from(calibration.size[1]) / 2.0 / calibration.focal[1]).atan().to_degrees();
        let plain =
            Self::new(position.into(), look_at.into(), (-down).into(), Projection::Perspective { fov });
        let camera = Self { calibration: Some(calibration), ..plain };
        camera.check().map(|()| camera)
    }
}
