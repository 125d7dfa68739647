//! Files of cameras: a transforms.json, a camera path of Nerfstudio's, or a COLMAP model.

mod camera_path;
pub mod colmap;
mod lens;
pub mod transforms;

use std::path::{Path, PathBuf};

use glam::DVec3;
use louver_scene::error::{Error, Result};
use louver_scene::files;
use louver_scene::math::Bounds;
use louver_scene::scene::{Settings, View};
use serde_json::Value;

use self::lens::Lens;
use crate::text::Text;

/// The cameras of a `transforms.json`, of a camera path from Nerfstudio's viewer, or of a COLMAP model.
#[derive(Debug)]
pub struct CameraFile {
    path: PathBuf,
    cameras: Vec<FileCamera>,
    is_transforms: bool,
    fps: Option<f64>,
}

#[derive(Debug)]
struct FileCamera {
    /// What a message calls it.
    label: String,
    pose: Pose,
    lens: Lens,
}

#[derive(Clone, Copy, Debug)]
struct Pose {
    position: DVec3,
    forward: DVec3,
    up: DVec3,
}

/// The error is a cause, with no file or place.
type Checked<T> = std::result::Result<T, String>;

impl CameraFile {
    /// Whether `path` is a JSON file, or a COLMAP model's folder or one of its files.
    pub fn is_named_by(path: &Path) -> bool {
        files::extension(path) == "json" || colmap::is_named_by(path)
    }

    /// The files that [`Self::read`] reads.
    pub fn files(path: &Path) -> Vec<PathBuf> {
        colmap::files(path).map_or_else(|| vec![path.to_owned()], Vec::from)
    }

    /// It fails if the file has no camera, or if any is impossible.
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = Self { path: path.to_owned(), cameras: Vec::new(), is_transforms: false, fps: None };
        if colmap::is_named_by(path) {
            file.cameras = colmap::read(path)?;
        } else {
            let json: Value = serde_json::from_str(&Text::decode(path, &files::read(path)?).content)
                .map_err(|cause| Error::input(path, cause))?;
            file.is_transforms = json.get("camera_path").is_none();
            file.fps = json["fps"].as_f64().filter(|fps| (1e-3..=1e6).contains(fps));
            let read = if file.is_transforms { transforms::read } else { camera_path::read };
            file.cameras = read(&json).map_err(|cause| Error::input(path, cause))?;
        }
        (0..file.views())
            .try_for_each(|index| file.view(index, Settings::default().size, Bounds::EMPTY).map(drop))?;
        Ok(file)
    }

    /// How many cameras it has.
    pub fn views(&self) -> usize {
        self.cameras.len()
    }

    /// Whether it is a `transforms.json`.
    pub fn is_transforms(&self) -> bool {
        self.is_transforms
    }

    /// The frames in a second, if it says.
    pub fn fps(&self) -> Option<f64> {
        self.fps
    }

    /// The width and height of a view's picture, if it says.
    pub fn size(&self, index: usize) -> Result<Option<[u32; 2]>> {
        Ok(self.camera(index)?.lens.size)
    }

    /// Of a scene within `bounds`. `size` counts only if the file has none.
    #[doc(hidden)]
    pub fn view(&self, index: usize, size: [u32; 2], bounds: Bounds) -> Result<View> {
        let FileCamera { label, pose: Pose { position, forward, up }, lens } = self.camera(index)?;
        let view = lens.view(size).map(|view| view.aimed(*position, *forward, *up, bounds));
        let checked =
            view.and_then(|view| view.placed().map_or(Ok(()), |camera| camera.check()).map(|()| view));
        checked.map_err(|cause| Error::input(&self.path, format_args!("{label}: {cause}")))
    }

    fn camera(&self, index: usize) -> Result<&FileCamera> {
        let (path, last) = (self.path.display(), self.views() - 1);
        let lack = || Error::usage(format_args!("{path} has no view {index}; it has 0 to {last}"));
        self.cameras.get(index).ok_or_else(lack)
    }
}

impl Pose {
    /// From a matrix called `key`, to the world from a camera that looks along its −Z with +Y up.
    fn of_opengl(key: &str, matrix: &Value) -> Checked<Self> {
        let [x, y, z] = affine_rows(key, matrix)?;
        let [right, up, back, position] =
            [0, 1, 2, 3].map(|column| DVec3::new(x[column], y[column], z[column]));
        let axes =
            up.try_normalize().zip(back.try_normalize()).filter(|(up, back)| up.cross(*back).length() > 1e-3);
        let (up, back) = axes.ok_or_else(|| format!("`{key}` has no rotation"))?;
        if right.dot(up.cross(back)) < 0.0 {
            return Err(format!("`{key}` mirrors the picture"));
        }
        Ok(Self { position, forward: -back, up })
    }
}

/// Those of a list, or of a list of lists.
fn numbers(list: &Value) -> Option<Vec<f64>> {
    let items = list.as_array()?.iter();
    items
        .flat_map(|item| item.as_array().map_or(std::slice::from_ref(item), Vec::as_slice))
        .map(Value::as_f64)
        .collect()
}

/// The first three of a matrix whose last row may be left out.
fn affine_rows(key: &str, matrix: &Value) -> Checked<[[f64; 4]; 3]> {
    match numbers(matrix).unwrap_or_default().as_chunks() {
        (&[x, y, z], []) => Ok([x, y, z]),
        (&[x, y, z, [a, b, c, _]], []) if a.abs() + b.abs() + c.abs() < 1e-5 => Ok([x, y, z]),
        ([_, _, _, last], []) => {
            Err(format!("the last row of `{key}` is {last:?}, not 0, 0, 0, 1; it may be transposed"))
        }
        _ => Err(format!("`{key}` must have four rows of four numbers")),
    }
}

/// Reads each item of the list `key`, which messages call a frame.
fn each_frame(
    json: &Value,
    key: &str,
    read: impl Fn(&Value) -> Checked<(Pose, Lens)>,
) -> Checked<Vec<FileCamera>> {
    let frames = json[key].as_array().ok_or_else(|| format!("expected a list of cameras under `{key}`"))?;
    if frames.is_empty() {
        return Err(format!("`{key}` is empty"));
    }
    let camera = |(index, frame)| {
        let label = format!("frame {index}");
        let (pose, lens) = read(frame).map_err(|cause| format!("{label}: {cause}"))?;
        Ok(FileCamera { label, pose, lens })
    };
    frames.iter().enumerate().map(camera).collect()
}

/// The keys of a frame, and behind them those of its file.
#[derive(Clone, Copy)]
struct Keys<'a>([&'a Value; 2]);

impl<'a> Keys<'a> {
    fn get(self, key: &str) -> Option<&'a Value> {
        self.0.into_iter().map(|own| &own[key]).find(|value| !value.is_null())
    }

    /// Python's `float` also takes one in quotes.
    fn number(self, key: &str) -> Checked<Option<f64>> {
        let number = |value: &Value| value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        self.get(key)
            .map(|value| number(value).ok_or_else(|| format!("`{key}` must be a number")))
            .transpose()
    }

    fn size(self, [width, height]: [&str; 2]) -> Checked<Option<[u32; 2]>> {
        let size = self
            .number(width)?
            .zip(self.number(height)?)
            .map(|(width, height)| [width as u32, height as u32]);
        size.map(|size| Settings::check_size(size).map(|()| size)).transpose()
    }
}
