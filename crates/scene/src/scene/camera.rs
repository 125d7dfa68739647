//! Cameras.

use std::f64::consts::PI;

use glam::DVec3;

use super::{Calibration, limits};
use crate::math::Bounds;

pub const DEFAULT_FOV: f64 = 35.0;

/// Where a picture is seen from. Image right is `forward × up`.
///
/// Start from the one that a scene gives, from [`Self::new`] or from [`Self::calibrated`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The eye, or the centre of an orthographic view.
    pub position: [f64; 3],
    /// The point in the middle of the picture.
    pub look_at: [f64; 3],
    /// The direction that points up in the picture.
    pub up: [f64; 3],
    /// How rays leave the camera.
    pub projection: Projection,
    /// The radius of the lens. With 0, everything is sharp.
    pub aperture: f64,
    /// The distance to the plane that is sharp. If absent, that of `look_at`.
    pub focus: Option<f64>,
    /// Takes the place of the field of view, or of the height of an orthographic view, which has no distortion.
    pub calibration: Option<Calibration>,
    #[doc(hidden)]
    pub clip: Option<Clip>,
}

/// The clipping planes of a file's camera. They suit only the place that it has there, so one that is moved has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clip {
    pub depths: [f64; 2],
    pub position: DVec3,
}

/// How rays leave a [`Camera`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// From one point.
    Perspective {
        /// The vertical field of view, in degrees.
        fov: f64,
    },
    /// In parallel.
    Orthographic {
        /// The full height of the view, in scene units.
        height: f64,
    },
    /// In every direction, by longitude and latitude. `look_at` is in the middle, and the lens has no aperture.
    Equirectangular,
}

/// What a file or the flags say of the camera. Framing supplies the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct View {
    pub position: Option<DVec3>,
    pub look_at: Option<DVec3>,
    pub up: Option<DVec3>,
    pub orthographic: bool,
    /// If so, the other keys of the lens do not count.
    pub equirectangular: bool,
    pub fov: Option<f64>,
    pub height: Option<f64>,
    pub aperture: f64,
    pub focus: Option<f64>,
    pub calibration: Option<Calibration>,
    pub clip: Option<Clip>,
    /// The width of the picture over its height.
    pub aspect: Option<f64>,
    /// For framing, in degrees: from the front, anticlockwise from above; and above the horizon.
    pub azimuth: Option<f64>,
    pub elevation: Option<f64>,
    /// The share of the picture that framing leaves free on each side.
    pub margin: Option<f64>,
}

impl View {
    pub fn of(camera: &Camera) -> Self {
        let Camera { position, look_at, up, projection, aperture, focus, calibration, clip } = *camera;
        let [position, look_at, up] = [position, look_at, up].map(|point| Some(point.into()));
        let (fov, height) = match projection {
            Projection::Perspective { fov } => (Some(fov), None),
            Projection::Orthographic { height } => (None, Some(height)),
            Projection::Equirectangular => (None, None),
        };
        let orthographic = height.is_some();
        Self {
            position,
            look_at,
            up,
            orthographic,
            equirectangular: projection == Projection::Equirectangular,
            fov,
            height,
            aperture,
            focus,
            calibration,
            clip,
            ..Self::default()
        }
    }

    /// The camera, if nothing is left to framing.
    pub fn placed(&self) -> Option<Camera> {
        let projection = match self.orthographic {
            _ if self.equirectangular => Projection::Equirectangular,
            true => Projection::Orthographic { height: self.height? },
            false => Projection::Perspective { fov: self.fov.unwrap_or(DEFAULT_FOV) },
        };
        let (position, look_at, up) =
            (self.position?.into(), self.look_at?.into(), self.up.unwrap_or(DVec3::Y).into());
        if self.equirectangular {
            return Some(Camera::new(position, look_at, up, projection));
        }
        Some(Camera {
            position,
            look_at,
            up,
            projection,
            aperture: self.aperture,
            focus: self.focus,
            calibration: self.calibration,
            clip: self.clip,
        })
    }

    /// For a file that gives only a direction. It looks at a point as deep as the middle of `scene`, which
    /// is then a useful point to focus on or to move around.
    pub fn aimed(self, position: DVec3, forward: DVec3, up: DVec3, scene: Bounds) -> Self {
        let least = if scene.is_empty() { 1.0 } else { scene.size().length() / 10.0 };
        let depth = (scene.center() - position).dot(forward).max(least).max(position.length() * 1e-6);
        // A camera that is level stays so when flags move it.
        let is_level = |axis: &DVec3| forward.cross(up).dot(*axis).abs() < 1e-7 && up.dot(*axis) > 0.1;
        let up = [DVec3::Y, DVec3::Z].into_iter().find(is_level).unwrap_or(up);
        let clip = self.clip.map(|clip| Clip { position, ..clip });
        Self {
            position: Some(position),
            look_at: Some(position + forward * depth),
            up: Some(up),
            clip,
            ..self
        }
    }
}

/// Unit vectors of a camera.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub right: DVec3,
    pub up: DVec3,
    pub forward: DVec3,
}

impl Frame {
    pub fn new(forward: DVec3, up: DVec3) -> Self {
        let forward = forward.normalize_or(DVec3::NEG_Z);
        // Looking along `up` leaves the roll open. A plan view keeps +X to the right.
        let sideways =
            |up: DVec3| Some(forward.cross(up.normalize_or_zero())).filter(|right| right.length() > 1e-9);
        let plan_up = if forward.z.abs() > 0.9 { DVec3::Y } else { DVec3::Z * forward.y.signum() };
        let right = sideways(up).unwrap_or_else(|| forward.cross(plan_up)).normalize();
        Self { right, up: right.cross(forward), forward }
    }
}

impl Projection {
    /// Of the frame: at a depth of 1, for a perspective camera, and in radians for an equirectangular one.
    pub fn height(self) -> f64 {
        match self {
            Self::Perspective { fov } => 2.0 * (fov.to_radians() / 2.0).tan(),
            Self::Orthographic { height } => height,
            Self::Equirectangular => PI,
        }
    }

    /// Whether all rays are parallel.
    pub fn is_orthographic(self) -> bool {
        matches!(self, Self::Orthographic { .. })
    }
}

impl Camera {
    /// With everything sharp.
    pub fn new(position: [f64; 3], look_at: [f64; 3], up: [f64; 3], projection: Projection) -> Self {
        Self { position, look_at, up, projection, aperture: 0.0, focus: None, calibration: None, clip: None }
    }

    #[doc(hidden)]
    pub fn frame(&self) -> Frame {
        Frame::new(DVec3::from(self.look_at) - DVec3::from(self.position), self.up.into())
    }

    /// The least and the greatest that it sees.
    #[doc(hidden)]
    pub fn depths(&self) -> Option<[f64; 2]> {
        self.clip.filter(|clip| clip.position.to_array() == self.position).map(|clip| clip.depths)
    }

    /// Says why it cannot be used.
    pub fn check(&self) -> Result<(), String> {
        self.calibration.iter().try_for_each(Calibration::check)?;
        // Framing steps back from the scene, so a camera may stand further out than shapes.
        let farthest = 1e3 * limits::COORDINATE;
        if ![self.position, self.look_at, self.up].as_flattened().iter().all(|x| x.abs() <= farthest) {
            return Err(format!(
                "the camera's coordinates must be finite and within the limit of ±{farthest:e}"
            ));
        }
        if self.position == self.look_at {
            return Err("the camera looks at its own position".into());
        }
        if self.up == [0.0; 3] {
            return Err("the camera's up vector is zero".into());
        }
        if !(0.0..=farthest).contains(&self.aperture) {
            return Err(format!("the aperture must be from 0 to {farthest:e}, not {}", self.aperture));
        }
        if let Some(focus) = self.focus.filter(|&focus| !(focus > 0.0 && focus <= farthest)) {
            return Err(format!("the focus distance must be above 0 and at most {farthest:e}, not {focus}"));
        }
        match self.projection {
            Projection::Perspective { fov } if !(fov > 0.0 && fov < 180.0) => {
                Err(format!("the field of view must be between 0 and 180 degrees, not {fov}"))
            }
            Projection::Orthographic { height } if !(height > 0.0 && height <= farthest) => {
                Err(format!("the height of the view must be above 0 and at most {farthest:e}, not {height}"))
            }
            _ => Ok(()),
        }
    }
}
