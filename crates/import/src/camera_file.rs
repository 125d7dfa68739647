//! The cameras of a transforms.json, as NeRF (Mildenhall et al. 2020) and Nerfstudio lay it out.

use std::path::{Path, PathBuf};

use glam::{DMat4, DVec3};
use louver_scene::error::{Error, Result, Warnings, quoted};
use louver_scene::files;
use louver_scene::math::Bounds;
use louver_scene::scene::{Calibration, Camera, Distortion, Settings, View};
use serde::Deserialize;
use serde_json::{Value, json};

use super::text::Text;

/// Files of other programs have none.
const VERSION: u32 = 1;
const ORTHOGRAPHIC: &str = "ORTHOGRAPHIC";
const FISHEYE: &str = "OPENCV_FISHEYE";
/// In Nerfstudio, k4 is the next term after k3 for any model.
const TERMS: [&str; 6] = ["k1", "k2", "k3", "k4", "p1", "p2"];

/// The cameras of a `transforms.json`, as NeRF and Nerfstudio lay it out.
#[derive(Debug, Deserialize)]
pub struct CameraFile {
    #[serde(skip)]
    path: PathBuf,
    louver_version: Option<f64>,
    #[serde(flatten)]
    lens: Lens,
    frames: Vec<Frame>,
}

#[derive(Debug, Deserialize)]
struct Frame {
    /// By rows. The last may be left out.
    transform_matrix: Vec<[f64; 4]>,
    #[serde(flatten)]
    lens: Lens,
}

/// A frame's own values override the file's.
#[derive(Debug, Deserialize)]
struct Lens {
    camera_model: Option<String>,
    #[serde(flatten)]
    others: serde_json::Map<String, Value>,
}

/// One of a file's cameras.
pub struct FileCamera<'a> {
    index: usize,
    file: &'a CameraFile,
}

impl CameraFile {
    /// It fails if the file has no camera.
    pub fn read(path: &Path) -> Result<Self> {
        let file: Self = serde_json::from_str(&Text::decode(path, &files::read(path)?).content)
            .map_err(|cause| Error::input(path, cause))?;
        match file.louver_version {
            Some(version) if version > VERSION.into() => Err(Error::input(
                path,
                format_args!("its format is version {version}, and this louver reads version {VERSION}"),
            )),
            _ if file.frames.is_empty() => Err(Error::input(path, "`frames` is empty")),
            _ => Ok(Self { path: path.to_owned(), ..file }),
        }
    }

    /// How many cameras it has.
    pub fn views(&self) -> usize {
        self.frames.len()
    }

    #[doc(hidden)]
    pub fn camera(&self, index: usize) -> Result<FileCamera<'_>> {
        if index >= self.views() {
            let (path, last) = (self.path.display(), self.views() - 1);
            return Err(Error::usage(format_args!("{path} has no view {index}; it has 0 to {last}")));
        }
        Ok(FileCamera { index, file: self })
    }

    /// The content of such a file, for pictures of `size`. `cameras` must share their projection. Each comes with the keys that name its pictures.
    pub fn json(size: [u32; 2], cameras: impl IntoIterator<Item = (Camera, Value)>) -> Value {
        let (mut file, mut frames) = (json!({ "louver_version": VERSION }), Vec::<Value>::new());
        for (camera, mut frame) in cameras {
            let (view, position) = (camera.frame(), DVec3::from(camera.position));
            let axes = [view.right, view.up, -view.forward].map(|axis| axis.extend(0.0));
            let matrix = DMat4::from_cols(axes[0], axes[1], axes[2], position.extend(1.0));
            frame["transform_matrix"] = json!(matrix.transpose().to_cols_array_2d());
            for (key, value) in intrinsics(&camera, size) {
                match frames.is_empty() {
                    true => file[key] = value,
                    false if file[key] != value => frame[key] = value,
                    false => {}
                }
            }
            frames.push(frame);
        }
        file["conventions"] = json!({
            "transform_matrix": "camera to world, by rows; the camera looks along its -Z, with +X right and +Y up (OpenGL)",
            "world": "right-handed, in the model's own units and place",
            "pixels": "x runs right and y down from the top left corner; the centre of the first pixel is (0.5, 0.5)",
            "angles": "radians",
            "depth": "along the camera's axis, through the centre of the pixel; 0 where nothing is hit",
            "distance": "along the ray through the centre of the pixel; 0 where nothing is hit",
            "normal": "in the world, on the camera's side",
            "unproject": "in the camera, ((x - cx) / fl_x * s, (cy - y) / fl_y * s, -depth), where s is the depth, or 1 if ORTHOGRAPHIC",
        });
        file["frames"] = frames.into();
        file
    }
}

fn intrinsics(camera: &Camera, size: [u32; 2]) -> Vec<(&'static str, Value)> {
    let [width, height] = size.map(f64::from);
    let focal = height / camera.projection.height();
    let calibration = camera.calibration.map(|calibration| calibration.resized(size));
    let centred = Calibration::new(size, [focal; 2], [width, height].map(|side| side / 2.0 - 0.5));
    let Calibration { focal: [fl_x, fl_y], principal: [cx, cy], distortion, .. } =
        calibration.unwrap_or(centred);
    let model = match distortion {
        _ if camera.projection.is_orthographic() => ORTHOGRAPHIC,
        Distortion { is_fisheye: true, .. } => FISHEYE,
        _ if distortion != Distortion::default() => "OPENCV",
        _ => "PINHOLE",
    };
    let mut numbers = vec![("fl_x", fl_x), ("fl_y", fl_y), ("cx", cx + 0.5), ("cy", cy + 0.5)];
    if model != ORTHOGRAPHIC {
        let angle = |side: f64, focal: f64| 2.0 * (side / 2.0 / focal).atan();
        numbers.extend([("camera_angle_x", angle(width, fl_x)), ("camera_angle_y", angle(height, fl_y))]);
    }
    if calibration.is_some() {
        numbers.extend(TERMS.into_iter().zip(distortion.radial.into_iter().chain(distortion.tangential)));
    }
    if camera.aperture > 0.0 {
        let focus = camera.focus.unwrap_or(DVec3::from(camera.look_at).distance(camera.position.into()));
        numbers.extend([("aperture", camera.aperture), ("focus", focus)]);
    }
    let keys = [("camera_model", model.into()), ("w", size[0].into()), ("h", size[1].into())];
    keys.into_iter().chain(numbers.into_iter().map(|(key, number)| (key, number.into()))).collect()
}

impl FileCamera<'_> {
    fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(&self.file.path, format_args!("frame {}: {cause}", self.index))
    }

    fn lenses(&self) -> [&Lens; 2] {
        [&self.file.frames[self.index].lens, &self.file.lens]
    }

    fn number(&self, key: &str) -> Result<Option<f64>> {
        let value =
            self.lenses().into_iter().find_map(|lens| lens.others.get(key)).filter(|value| !value.is_null());
        value
            .map(|value| value.as_f64().ok_or_else(|| self.error(format_args!("`{key}` must be a number"))))
            .transpose()
    }

    pub fn size(&self) -> Result<Option<[u32; 2]>> {
        let size =
            self.number("w")?.zip(self.number("h")?).map(|(width, height)| [width as u32, height as u32]);
        size.map(|size| Settings::check_size(size).map(|()| size).map_err(|cause| self.error(cause)))
            .transpose()
    }

    /// For a picture of `size`, of a scene within `bounds`.
    pub fn view(&self, size: [u32; 2], bounds: Bounds, warnings: &mut Warnings) -> Result<View> {
        let rows = &self.file.frames[self.index].transform_matrix;
        let ([x, y, z] | [x, y, z, _]) = rows[..] else {
            return Err(self.error("`transform_matrix` must have four rows"));
        };
        let [right, up, back, position] =
            [0, 1, 2, 3].map(|column| DVec3::new(x[column], y[column], z[column]));
        let axes =
            up.try_normalize().zip(back.try_normalize()).filter(|(up, back)| up.cross(*back).length() > 1e-3);
        let (up, back) = axes.ok_or_else(|| self.error("`transform_matrix` has no rotation"))?;
        if right.dot(up.cross(back)) < 0.0 {
            return Err(self.error("`transform_matrix` mirrors the picture"));
        }
        let view = self.lens(size, warnings)?.aimed(position, -back, up, bounds);
        view.placed().map_or(Ok(()), |camera| camera.check()).map_err(|cause| self.error(cause))?;
        Ok(view)
    }

    fn lens(&self, size: [u32; 2], warnings: &mut Warnings) -> Result<View> {
        let model =
            self.lenses().into_iter().find_map(|lens| lens.camera_model.as_deref()).unwrap_or("PINHOLE");
        if !["PINHOLE", "SIMPLE_PINHOLE", "OPENCV", FISHEYE, ORTHOGRAPHIC].contains(&model) {
            return Err(self.error(format_args!(
                "the camera model {} is not PINHOLE, OPENCV, {FISHEYE} or {ORTHOGRAPHIC}",
                quoted(model)
            )));
        }
        let size = self.size()?.unwrap_or(size);
        let [width, height] = size.map(f64::from);
        let focal = |length: &str, angle: &str, side: f64| {
            Ok::<_, Error>(
                self.number(length)?.or(self.number(angle)?.map(|angle| side / 2.0 / (angle / 2.0).tan())),
            )
        };
        let (across, down) =
            (focal("fl_x", "camera_angle_x", width)?, focal("fl_y", "camera_angle_y", height)?);
        let focal = down
            .or(across)
            .ok_or_else(|| self.error("it needs `fl_x`, `fl_y`, `camera_angle_x` or `camera_angle_y`"))?;

        let calibration = self.calibration(size, [across.unwrap_or(focal), focal], model == FISHEYE)?;
        let orthographic = model == ORTHOGRAPHIC;
        if orthographic && calibration.is_some() {
            let path = self.file.path.display();
            warnings.add(format_args!(
                "{path}: an orthographic camera is taken to be centred, square and undistorted"
            ));
        }
        Ok(View {
            orthographic,
            fov: (!orthographic).then(|| 2.0 * (height / 2.0 / focal).atan().to_degrees()),
            height: orthographic.then_some(height / focal),
            aperture: self.number("aperture")?.unwrap_or(0.0),
            focus: self.number("focus")?,
            calibration: calibration.filter(|_| !orthographic),
            ..View::default()
        })
    }

    /// Nothing if a field of view says it all, to a hundredth of a pixel.
    fn calibration(&self, size: [u32; 2], focal: [f64; 2], is_fisheye: bool) -> Result<Option<Calibration>> {
        let middle = size.map(|side| f64::from(side) / 2.0);
        let centre = [self.number("cx")?.unwrap_or(middle[0]), self.number("cy")?.unwrap_or(middle[1])];
        let mut calibration = Calibration::new(size, focal, centre.map(|pixels| pixels - 0.5));
        let distortion = &mut calibration.distortion;
        distortion.is_fisheye = is_fisheye;
        for (term, key) in distortion.radial.iter_mut().chain(&mut distortion.tangential).zip(TERMS) {
            *term = self.number(key)?.unwrap_or(0.0);
        }
        let shifts = [centre[0] - middle[0], centre[1] - middle[1], middle[0] * (focal[0] / focal[1] - 1.0)];
        let is_plain = *distortion == Distortion::default() && shifts.iter().all(|shift| shift.abs() < 0.01);
        Ok((!is_plain).then_some(calibration))
    }
}
