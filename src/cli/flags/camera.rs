//! The flags that place the camera.

use std::sync::Arc;

use clap::Args;
use louver::dataset::CameraFile;
use louver::{CameraOverrides, limits};

use crate::cli::parse;

#[derive(Args)]
pub struct CameraFlags {
    /// The position of the camera
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    eye: Option<[f64; 3]>,
    /// The point in the middle of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    look_at: Option<[f64; 3]>,
    /// The direction that points up; z suits most CAD models [default: y; z for a framed STL]
    #[arg(long, value_name = "AXIS|X,Y,Z", value_parser = parse::direction, allow_hyphen_values = true, help_heading = "Camera")]
    up: Option<[f64; 3]>,
    /// A perspective view with this vertical field of view [default: 35]
    #[arg(long, value_name = "DEG", help_heading = "Camera")]
    fov: Option<f64>,
    /// An orthographic view of this full height
    #[arg(long, value_name = "HEIGHT", conflicts_with = "fov", help_heading = "Camera")]
    ortho: Option<f64>,
    /// The radius of the lens, for depth of field [default: 0]
    #[arg(long, value_name = "RADIUS", value_parser = parse::number(0.0..=limits::COORDINATE), help_heading = "Camera")]
    aperture: Option<f64>,
    /// The distance to the plane that is sharp [default: that of the point looked at]
    #[arg(long, value_name = "DISTANCE", help_heading = "Camera")]
    focus: Option<f64>,
    /// Frame the scene even if it has a camera
    #[arg(long, conflicts_with = "camera", help_heading = "Camera")]
    auto_frame: bool,
    /// Which of a camera file's frames, from 0 [default: 0]
    #[arg(long, value_name = "N", help_heading = "Camera")]
    view: Option<usize>,
}

impl CameraFlags {
    pub fn view(&self) -> Option<usize> {
        self.view
    }

    /// As `--auto-frame` does, unless the camera is placed.
    pub fn prefer_framing(&mut self) {
        self.auto_frame |= self.eye.is_none();
    }

    pub fn overrides(&self, file: Option<Arc<CameraFile>>) -> CameraOverrides {
        let mut camera = CameraOverrides::default();
        (camera.auto_frame, camera.file, camera.view) = (self.auto_frame, file, self.view);
        (camera.eye, camera.look_at, camera.up) = (self.eye, self.look_at, self.up);
        (camera.fov, camera.ortho) = (self.fov, self.ortho);
        (camera.aperture, camera.focus) = (self.aperture, self.focus);
        camera
    }
}
