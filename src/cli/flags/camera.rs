//! The flags that place the camera.

use clap::Args;
use glam::DVec3;

use crate::cli::parse;
use crate::scene::{Scene, View, limits};

#[derive(Args)]
pub struct CameraFlags {
    /// The position of the camera
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    eye: Option<DVec3>,
    /// The point in the middle of the picture
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::vector, allow_hyphen_values = true, help_heading = "Camera")]
    look_at: Option<DVec3>,
    /// The direction that points up; z suits most CAD models [default: y; z for a framed STL]
    #[arg(long, value_name = "AXIS|X,Y,Z", value_parser = parse::direction, allow_hyphen_values = true, help_heading = "Camera")]
    up: Option<DVec3>,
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

    pub fn frames(&self) -> bool {
        self.auto_frame
    }

    /// As `--auto-frame` does, unless the camera is placed.
    pub fn prefer_framing(&mut self) {
        self.auto_frame |= self.eye.is_none();
    }

    /// Over the view of a camera file, if there is one, and else over the scene's.
    pub fn apply(&self, scene: &mut Scene, from_file: Option<View>) {
        if scene.is_up_assumed && self.eye.is_some() {
            (scene.up, scene.view.up) = (None, None);
        }
        scene.up = self.up.or(scene.up);
        let unplaced = self.auto_frame.then_some(View { up: scene.up, ..View::default() });
        scene.view = from_file.or(unplaced).unwrap_or(scene.view);
        let view = &mut scene.view;
        view.position = self.eye.or(view.position);
        view.look_at = self.look_at.or(view.look_at);
        view.up = self.up.or(view.up);
        view.fov = self.fov.or(view.fov);
        view.height = self.ortho.or(view.height);
        view.orthographic = self.ortho.is_some() || (view.orthographic && self.fov.is_none());
        view.aperture = self.aperture.unwrap_or(view.aperture);
        view.focus = self.focus.or(view.focus);
    }
}
