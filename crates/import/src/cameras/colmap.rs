//! The cameras of a COLMAP model, in its text and its binary form.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3, DVec4};
use louver_scene::error::{Error, Result, quoted};
use louver_scene::files;
use louver_scene::scene::{Camera, Projection, Settings};

use super::lens::{Focal, Lens, Model, terms};
use super::{Checked, FileCamera, Pose};
use crate::text::{Text, Words};

struct CameraModel {
    id: i32,
    name: &'static str,
    parameters: &'static [&'static str],
}

const fn model(id: i32, name: &'static str, parameters: &'static [&'static str]) -> CameraModel {
    CameraModel { id, name, parameters }
}

/// A camera is written with the first that can hold it.
const MODELS: [CameraModel; 13] = [
    model(1, "PINHOLE", &["fx", "fy", "cx", "cy"]),
    model(4, "OPENCV", &["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2"]),
    model(6, "FULL_OPENCV", &["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]),
    model(5, "OPENCV_FISHEYE", &["fx", "fy", "cx", "cy", "k1", "k2", "k3", "k4"]),
    model(
        10,
        "THIN_PRISM_FISHEYE",
        &["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3", "k4", "sx1", "sy1"],
    ),
    model(0, "SIMPLE_PINHOLE", &["f", "cx", "cy"]),
    model(2, "SIMPLE_RADIAL", &["f", "cx", "cy", "k1"]),
    model(3, "RADIAL", &["f", "cx", "cy", "k1", "k2"]),
    model(8, "SIMPLE_RADIAL_FISHEYE", &["f", "cx", "cy", "k1"]),
    model(9, "RADIAL_FISHEYE", &["f", "cx", "cy", "k1", "k2"]),
    model(14, "SIMPLE_FISHEYE", &["f", "cx", "cy"]),
    model(15, "FISHEYE", &["fx", "fy", "cx", "cy"]),
    model(17, "EQUIRECTANGULAR", &["w", "h"]),
];

pub(super) fn model_names() -> impl Iterator<Item = &'static str> {
    MODELS.iter().map(|model| model.name)
}

impl CameraModel {
    fn find(is_it: impl Fn(&Self) -> bool, called: &str) -> Checked<&'static Self> {
        let lack = || {
            format!("the camera model {called} is not one of {}", Vec::from_iter(model_names()).join(", "))
        };
        MODELS.iter().find(|model| is_it(model)).ok_or_else(lack)
    }

    fn lens(&self, size: [u64; 2], values: &[f64]) -> Checked<Lens> {
        let size = size.map(|side| side.try_into().unwrap_or(u32::MAX));
        Settings::check_size(size)?;
        let get = |name: &str| Some(values[self.parameters.iter().position(|own| *own == name)?]);
        let mut lens = Lens {
            model: if self.name == "EQUIRECTANGULAR" { Model::Equirectangular } else { Model::Perspective },
            size: Some(size),
            focal: ["fx", "fy"].map(|name| get(name).or(get("f")).map(Focal::Pixels)),
            centre: ["cx", "cy"].map(get),
            ..Lens::default()
        };
        lens.distortion.is_fisheye = self.name.contains("FISHEYE");
        for (name, term) in terms(&mut lens.distortion, self.name == "FULL_OPENCV") {
            *term = get(name).unwrap_or(0.0);
        }
        Ok(lens)
    }
}

/// What follows the id in a line of cameras.txt. The error says why COLMAP cannot hold the camera.
pub fn camera_line(camera: &Camera, size: [u32; 2]) -> Checked<String> {
    let own = camera.intrinsics(size);
    let ([fx, fy], [cx, cy], [width, height]) = (own.focal, own.principal.map(|pixels| pixels + 0.5), size);
    let line = |model: &CameraModel| {
        let (mut rest, mut values) =
            (own.distortion, HashMap::from([("fx", fx), ("fy", fy), ("cx", cx), ("cy", cy)]));
        let held = terms(&mut rest, model.name == "FULL_OPENCV").into_iter();
        values.extend(
            held.filter(|(name, _)| model.parameters.contains(name))
                .map(|(name, term)| (name, std::mem::take(term))),
        );
        rest.is_fisheye ^= model.name.contains("FISHEYE");
        let values: Option<Vec<_>> =
            model.parameters.iter().map(|name| Some(values.get(name)?.to_string())).collect();
        Some(format!(
            "{} {width} {height} {}",
            model.name,
            values.filter(|_| rest == Default::default())?.join(" ")
        ))
    };
    match camera.projection {
        Projection::Orthographic { .. } => Err("COLMAP has no orthographic camera".into()),
        Projection::Equirectangular => Ok(format!("EQUIRECTANGULAR {width} {height} {width} {height}")),
        _ if own.skew != 0.0 => Err("COLMAP has no camera with a skew".into()),
        _ => MODELS.iter().find_map(line).ok_or_else(|| "COLMAP has no camera with this distortion".into()),
    }
}

pub(super) fn is_named_by(path: &Path) -> bool {
    is_part(path) || files(path).is_some() || (path.is_dir() && path.components().count() > 1)
}

fn is_part(path: &Path) -> bool {
    let is_known =
        ["cameras", "images", "points3D"].iter().any(|&stem| path.file_stem() == Some(stem.as_ref()));
    is_known && matches!(files::extension(path).as_str(), "bin" | "txt")
}

/// Those of the cameras and of the images. `path` may be one of them, their folder, or the project above that.
pub(super) fn files(path: &Path) -> Option<[PathBuf; 2]> {
    if is_part(path) {
        return Some(
            ["cameras", "images"]
                .map(|stem| path.with_file_name(stem).with_extension(files::extension(path))),
        );
    }
    let folders = ["", "0", "sparse", "sparse/0", "colmap/sparse/0"].map(|folder| path.join(folder));
    let mut images =
        folders.iter().flat_map(|folder| ["images.bin", "images.txt"].map(|name| folder.join(name)));
    files(&images.find(|images| images.is_file())?)
}

struct Image {
    name: String,
    /// The quaternion, with w first, and the translation from the world to the camera.
    pose: [f64; 7],
    camera: u32,
}

/// In the order of the images' names.
pub(super) fn read(path: &Path) -> Result<Vec<FileCamera>> {
    let lack = || Error::input(path, "there is no COLMAP model here: it needs images.bin or images.txt");
    let [cameras, images] = &files(path).ok_or_else(lack)?;
    let (of_cameras, of_images) = (files::read(cameras)?, files::read(images)?);
    let (lenses, mut posed) = if files::extension(images) == "bin" {
        let lenses = each_record(cameras, &of_cameras, "camera", binary_camera)?;
        (lenses, each_record(images, &of_images, "image", binary_image)?)
    } else {
        let (cameras, images) = (Text::decode(cameras, &of_cameras), Text::decode(images, &of_images));
        (lines(&cameras).map(text_camera).collect::<Result<_>>()?, text_images(&images)?)
    };
    if posed.is_empty() {
        return Err(Error::input(images, "it has no image"));
    }
    posed.sort_by(|a, b| a.name.cmp(&b.name));
    let lenses = HashMap::<u32, Lens>::from_iter(lenses);
    let camera = |Image { name, pose: [w, x, y, z, translation @ ..], camera }| {
        let label = format!("image {}", quoted(&name));
        let fault = |cause: &str| Error::input(images, format_args!("{label}: {cause}"));
        let lens = *lenses.get(&camera).ok_or_else(|| fault(&format!("there is no camera {camera}")))?;
        let unit = DVec4::new(x, y, z, w).try_normalize().ok_or_else(|| fault("it has no rotation"))?;
        let to_world = DQuat::from_vec4(unit).conjugate();
        let [position, forward, up] =
            [-DVec3::from(translation), DVec3::Z, DVec3::NEG_Y].map(|own| to_world * own);
        Ok(FileCamera { label, pose: Pose { position, forward, up }, lens })
    };
    posed.into_iter().map(camera).collect()
}

/// Those that are neither blank nor comments.
fn lines<'a>(text: &'a Text) -> impl Iterator<Item = Words<'a>> {
    let mut words = text.words();
    std::iter::from_fn(move || words.line())
        .filter(|line| line.peek().is_some_and(|word| !word.starts_with('#')))
}

fn whole<T: std::str::FromStr>(line: &mut Words) -> Result<T> {
    line.parse("a whole number", |word| word.parse().ok())
}

fn text_camera(mut line: Words) -> Result<(u32, Lens)> {
    let (id, name) = (whole(&mut line)?, line.parse("a camera model", Some)?);
    let fault = |cause: String| line.text.error(name, cause);
    let model = CameraModel::find(|model| model.name == name, &quoted(name)).map_err(fault)?;
    let size = [whole(&mut line)?, whole(&mut line)?];
    let values = model.parameters.iter().map(|_| line.number()).collect::<Result<Vec<_>>>()?;
    match line.next() {
        Some(word) => Err(line.expected(format_args!("only {} parameters", values.len()), Some(word))),
        None => Ok((id, model.lens(size, &values).map_err(fault)?)),
    }
}

fn text_images(text: &Text) -> Result<Vec<Image>> {
    let (mut images, mut lines) = (Vec::new(), lines(text).peekable());
    while let Some(mut line) = lines.next() {
        whole::<u32>(&mut line)?;
        let mut pose = [0.0; 7];
        pose.iter_mut().try_for_each(|value| line.number().map(|number| *value = number))?;
        let camera = whole(&mut line)?;
        line.clone().parse("the name of the image", Some)?;
        images.push(Image { name: line.remainder().into(), pose, camera });
        // Its line of points may be blank. They come in threes, and an image has ten words.
        lines.next_if(|points| {
            let mut last = points.clone().enumerate().last().into_iter();
            last.any(|(index, word)| index % 3 == 2 && word.parse::<i64>().is_ok())
        });
    }
    Ok(images)
}

const ENDS_EARLY: &str = "the file ends early";

fn take<const N: usize>(bytes: &mut &[u8]) -> Checked<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk().ok_or(ENDS_EARLY)?;
    *bytes = rest;
    Ok(*first)
}

fn each_record<T>(
    path: &Path,
    mut bytes: &[u8],
    kind: &str,
    read: fn(&mut &[u8]) -> Checked<T>,
) -> Result<Vec<T>> {
    let count = take(&mut bytes).map(u64::from_le_bytes).map_err(|cause| Error::input(path, cause))?;
    let record = |index| {
        read(&mut bytes)
            .map_err(|cause| Error::input(path, format_args!("{kind} {index} of {count}: {cause}")))
    };
    (1..=count).map(record).collect()
}

fn binary_camera(bytes: &mut &[u8]) -> Checked<(u32, Lens)> {
    let (id, model) = (u32::from_le_bytes(take(bytes)?), i32::from_le_bytes(take(bytes)?));
    let model = CameraModel::find(|own| own.id == model, &model.to_string())?;
    let size = [take(bytes)?, take(bytes)?].map(u64::from_le_bytes);
    let values =
        model.parameters.iter().map(|_| take(bytes).map(f64::from_le_bytes)).collect::<Checked<Vec<_>>>()?;
    Ok((id, model.lens(size, &values)?))
}

fn binary_image(bytes: &mut &[u8]) -> Checked<Image> {
    const POINT_BYTES: usize = 24;
    take::<4>(bytes)?;
    let pose = bytemuck::cast::<_, [[u8; 8]; 7]>(take::<56>(bytes)?).map(f64::from_le_bytes);
    let camera = u32::from_le_bytes(take(bytes)?);
    let name = memchr::memchr(0, bytes).and_then(|end| bytes.split_off(..=end)).ok_or(ENDS_EARLY)?;
    let points = usize::try_from(u64::from_le_bytes(take(bytes)?)).unwrap_or(usize::MAX);
    bytes.split_off(..points.saturating_mul(POINT_BYTES)).ok_or(ENDS_EARLY)?;
    Ok(Image { name: String::from_utf8_lossy(&name[..name.len() - 1]).into(), pose, camera })
}
