//! The camera paths that Nerfstudio's viewer saves.

use louver_scene::error::quoted;
use serde_json::Value;

use super::lens::{Focal, Lens, Model};
use super::{Checked, FileCamera, Keys, Pose, each_frame};

pub(super) fn read(json: &Value) -> Checked<Vec<FileCamera>> {
    let mut lens = Lens { size: Keys([json; 2]).size(["render_width", "render_height"])?, ..Lens::default() };
    match json["camera_type"].as_str().unwrap_or("perspective").to_ascii_lowercase().as_str() {
        "perspective" => {}
        "fisheye" => lens.distortion.is_fisheye = true,
        "equirectangular" => lens.model = Model::Equirectangular,
        other => {
            return Err(format!(
                "the camera type {} is not perspective, fisheye or equirectangular",
                quoted(other)
            ));
        }
    }
    each_frame(json, "camera_path", |frame| {
        let fov = Keys([frame, json]).number("fov")?.map(|degrees| Focal::Angle(degrees.to_radians()));
        if fov.is_none() && lens.model != Model::Equirectangular {
            return Err("it needs `fov`".into());
        }
        Ok((
            Pose::of_opengl("camera_to_world", &frame["camera_to_world"])?,
            Lens { focal: [None, fov], ..lens },
        ))
    })
}
