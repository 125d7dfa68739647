//! What a caller asks of a scene's camera.

use std::sync::Arc;

use glam::DVec3;
use louver_import::CameraFile;
use louver_scene::scene::{self as description, View, limits};

use super::Scene;
use crate::{Camera, Error, Result};

/// Changes to a scene's camera. Framing supplies whatever is still open.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CameraOverrides {
    /// Drops the scene's own camera.
    pub auto_frame: bool,
    /// Takes one of these cameras in its place.
    pub file: Option<Arc<CameraFile>>,
    /// Which of those, from 0. By default, the first.
    pub view: Option<usize>,
    /// Or this one. With either, `up` leaves the camera alone.
    pub whole: Option<Camera>,
    /// The position.
    pub eye: Option<[f64; 3]>,
    /// The point in the middle of the picture.
    pub look_at: Option<[f64; 3]>,
    /// Also for the studio, environment maps and the shadow catcher.
    pub up: Option<[f64; 3]>,
    /// A perspective view with this vertical field of view, in degrees.
    pub fov: Option<f64>,
    /// An orthographic view of this full height.
    pub ortho: Option<f64>,
    /// A panorama of every direction, by longitude and latitude. By default it is twice as wide as high.
    pub equirectangular: bool,
    /// The radius of the lens.
    pub aperture: Option<f64>,
    /// The distance to the plane that is sharp.
    pub focus: Option<f64>,
    /// In degrees from the front, anticlockwise from above. This and the next two frame the scene, even if it has a
    /// camera.
    pub azimuth: Option<f64>,
    /// In degrees above the horizon.
    pub elevation: Option<f64>,
    /// The share of the picture that stays free on each side. By default, 0.05.
    pub margin: Option<f64>,
}

impl Scene {
    /// Changes only the camera, also for later poses.
    pub fn aim(&mut self, overrides: &CameraOverrides) -> Result<()> {
        overrides.check()?;
        (self.aim, self.camera) = (overrides.over(&self.aim), None);
        overrides.apply(&mut self.contents)
    }

    /// A view of the [camera file](CameraOverrides::file) that it was given, and the size of its picture.
    pub fn file_view(&self, index: usize) -> Result<(Camera, [u32; 2])> {
        let (file, scene) =
            (self.aim.file.as_ref().ok_or_else(|| Error::usage("there is no camera file"))?, &self.contents);
        let size = file.size(index)?.filter(|_| !scene.stated.size).unwrap_or(scene.settings.size);
        let camera = scene.camera_for(&self.aim.adjust(file.view(index, size, scene.bounds())?));
        camera.check().map(|()| (camera, size)).map_err(Error::usage)
    }
}

impl CameraOverrides {
    fn steers_framing(&self) -> bool {
        self.azimuth.or(self.elevation).or(self.margin).is_some()
    }

    /// Whether the scene's own camera is set aside.
    pub(super) fn replaces_camera(&self) -> bool {
        self.auto_frame || self.steers_framing() || self.file.is_some() || self.whole.is_some()
    }

    fn check(&self) -> Result<()> {
        if self.steers_framing() && (self.eye.is_some() || self.file.is_some() || self.whole.is_some()) {
            return Err(Error::usage(
                "an azimuth, an elevation or a margin is for framing, not for a camera that is placed",
            ));
        }
        let ranges = [
            ("azimuth", self.azimuth, -1e6..=1e6),
            ("elevation", self.elevation, -90.0..=90.0),
            ("margin", self.margin, 0.0..=limits::MARGIN),
        ];
        match ranges.iter().find(|(_, value, range)| value.is_some_and(|value| !range.contains(&value))) {
            Some((name, _, range)) => Err(Error::usage(format_args!(
                "the {name} is outside the limit of {} to {}",
                range.start(),
                range.end()
            ))),
            None => Ok(()),
        }
    }

    /// Those that do what `earlier` and then these would.
    fn over(&self, earlier: &Self) -> Self {
        if self.replaces_camera() {
            return Self { up: self.up.or(earlier.up), ..self.clone() };
        }
        Self {
            eye: self.eye.or(earlier.eye),
            look_at: self.look_at.or(earlier.look_at),
            up: self.up.or(earlier.up),
            fov: self.fov.or(earlier.fov),
            ortho: self.ortho.or(earlier.ortho.filter(|_| self.fov.is_none())),
            equirectangular: self.equirectangular
                || (earlier.equirectangular && self.fov.or(self.ortho).is_none()),
            aperture: self.aperture.or(earlier.aperture),
            focus: self.focus.or(earlier.focus),
            ..earlier.clone()
        }
    }

    pub(crate) fn apply(&self, scene: &mut description::Scene) -> Result<()> {
        if scene.is_up_assumed && self.eye.is_some() {
            (scene.up, scene.view.up) = (None, None);
        }
        scene.up = self.up.map(DVec3::from).or(scene.up);
        let Self { azimuth, elevation, margin, .. } = *self;
        scene.view = self.adjust(match (&self.file, &self.whole) {
            (Some(file), _) => file.view(self.view.unwrap_or(0), scene.settings.size, scene.bounds())?,
            (_, Some(camera)) => View::of(camera),
            _ if self.replaces_camera() => {
                View { up: scene.up, azimuth, elevation, margin, ..View::default() }
            }
            _ => scene.view,
        });
        Ok(())
    }

    fn adjust(&self, view: View) -> View {
        let [eye, look_at, up] = [self.eye, self.look_at, self.up].map(|point| point.map(DVec3::from));
        let keeps_lens = self.fov.or(self.ortho).is_none();
        View {
            position: eye.or(view.position),
            look_at: look_at.or(view.look_at),
            // These have their own roll.
            up: up.filter(|_| self.whole.is_none() && self.file.is_none()).or(view.up),
            calibration: view.calibration.filter(|_| keeps_lens),
            fov: self.fov.or(view.fov),
            height: self.ortho.or(view.height),
            orthographic: self.ortho.is_some() || (view.orthographic && self.fov.is_none()),
            equirectangular: self.equirectangular || (view.equirectangular && keeps_lens),
            aperture: self.aperture.unwrap_or(view.aperture),
            focus: self.focus.or(view.focus),
            ..view
        }
    }
}
