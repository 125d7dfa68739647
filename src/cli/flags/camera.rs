//! The flags that place the camera.

use std::sync::Arc;

use clap::Args;
use louver::dataset::CameraFile;
use louver::{CameraOverrides, Error, Result, limits};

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
    /// A panorama of every direction, from the middle of the scene unless it has a camera [default size: 1024x512]
    #[arg(long, conflicts_with_all = ["fov", "ortho", "aperture", "margin"], help_heading = "Camera")]
    equirectangular: bool,
    /// The radius of the lens, for depth of field [default: 0]
    #[arg(long, value_name = "RADIUS", value_parser = parse::number(0.0..=limits::COORDINATE), help_heading = "Camera")]
    aperture: Option<f64>,
    /// The distance to the plane that is sharp [default: that of the point looked at]
    #[arg(long, value_name = "DISTANCE", help_heading = "Camera")]
    focus: Option<f64>,
    /// Frame the scene even if it has a camera
    #[arg(long, conflicts_with = "camera", help_heading = "Camera")]
    auto_frame: bool,
    /// Frame the scene from this side: 0 is its front, and 90 its right as seen from there [default: 25]
    #[arg(long, value_name = "DEG", value_parser = parse::number(-1e6..=1e6), allow_hyphen_values = true, help_heading = "Camera")]
    #[arg(conflicts_with_all = ["eye", "camera"])]
    azimuth: Option<f64>,
    /// Frame it from this far above the horizon; a batch also takes LOW,HIGH [default: 20; 0,60 for a batch's views]
    #[arg(long, value_name = "DEG", value_parser = elevation, allow_hyphen_values = true, help_heading = "Camera")]
    pub elevation: Option<[f64; 2]>,
    /// Frame it with this share of the picture free on each side [default: 0.05]
    #[arg(long, value_name = "SHARE", value_parser = parse::number(0.0..=limits::MARGIN), help_heading = "Camera")]
    #[arg(conflicts_with_all = ["eye", "camera"], allow_hyphen_values = true)]
    margin: Option<f64>,
    /// Which of a camera file's frames, from 0 [default: 0]
    #[arg(long, value_name = "N", help_heading = "Camera")]
    view: Option<usize>,
}

fn elevation(text: &str) -> std::result::Result<[f64; 2], String> {
    let (low, high) = text.split_once(',').unwrap_or((text, text));
    let [low, high] = [low, high].map(|angle| parse::number(-90.0..=90.0)(angle.trim()));
    Ok([low?, high?])
}

impl CameraFlags {
    pub fn is_orthographic(&self) -> bool {
        self.ortho.is_some()
    }

    pub fn view(&self) -> Option<usize> {
        self.view
    }

    /// As `--auto-frame` does, unless the camera is placed.
    pub fn prefer_framing(&mut self) {
        self.auto_frame |= self.eye.is_none();
    }

    pub fn overrides(&self, file: Option<Arc<CameraFile>>) -> Result<CameraOverrides> {
        if self.elevation.is_some_and(|[low, high]| low != high) {
            return Err(Error::usage("--elevation takes a range only in a batch"));
        }
        let mut camera = CameraOverrides::default();
        (camera.auto_frame, camera.file, camera.view) = (self.auto_frame, file, self.view);
        (camera.eye, camera.look_at, camera.up) = (self.eye, self.look_at, self.up);
        (camera.fov, camera.ortho) = (self.fov, self.ortho);
        (camera.aperture, camera.focus) = (self.aperture, self.focus);
        (camera.azimuth, camera.elevation) = (self.azimuth, self.elevation.map(|[angle, _]| angle));
        (camera.margin, camera.equirectangular) = (self.margin, self.equirectangular);
        Ok(camera)
    }
}
