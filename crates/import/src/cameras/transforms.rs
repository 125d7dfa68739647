//! transforms.json, as NeRF (Mildenhall et al. 2020), instant-ngp and Nerfstudio lay it out.

use glam::{DMat4, DVec3};
use louver_scene::error::quoted;
use louver_scene::scene::{Calibration, Camera, Distortion, Projection};
use serde_json::{Map, Value, json};

use super::lens::{Focal, Lens, Model, terms};
use super::{Checked, FileCamera, Keys, Pose, affine_rows, colmap, each_frame, numbers};

/// Files of other programs have none.
const VERSION: u32 = 2;
const ORTHOGRAPHIC: &str = "ORTHOPHOTO";
const EQUIRECTANGULAR: &str = "EQUIRECTANGULAR";
const RATIONAL: &str = "FULL_OPENCV";

pub(super) fn read(json: &Value) -> Checked<Vec<FileCamera>> {
    if let Some(version) = json["louver_version"].as_f64().filter(|&version| version > VERSION.into()) {
        return Err(format!(
            "its format is version {version}, and this louver reads up to version {VERSION}"
        ));
    }
    each_frame(json, "frames", |frame| Ok((pose(frame)?, lens(Keys([frame, json]))?)))
}

fn pose(frame: &Value) -> Checked<Pose> {
    let Some(matrix) = frame.get("world_to_camera").filter(|_| frame.get("transform_matrix").is_none())
    else {
        return Pose::of_opengl("transform_matrix", &frame["transform_matrix"]);
    };
    let any = Calibration::new([1; 2], [1.0; 2], [0.0; 2]);
    let camera = Camera::calibrated(any, affine_rows("world_to_camera", matrix)?)
        .map_err(|cause| format!("`world_to_camera`: {cause}"))?;
    let frame = camera.frame();
    Ok(Pose { position: camera.position.into(), forward: frame.forward, up: frame.up })
}

fn lens(keys: Keys) -> Checked<Lens> {
    let is_set = |flag| keys.get(flag).is_some_and(|value| value != false);
    let name = keys
        .get("camera_model")
        .map_or(Some("PINHOLE"), Value::as_str)
        .ok_or("`camera_model` must be a name")?;
    let model = match name {
        // Version 1 has the second name.
        ORTHOGRAPHIC | "ORTHOGRAPHIC" => Model::Orthographic,
        EQUIRECTANGULAR => Model::Equirectangular,
        _ if !colmap::model_names().any(|known| known == name) => {
            let known = Vec::from_iter(colmap::model_names()).join(", ");
            return Err(format!("the camera model {} is not {known} or {ORTHOGRAPHIC}", quoted(name)));
        }
        _ if is_set("latlong") => Model::Equirectangular,
        _ if is_set("orthographic") => Model::Orthographic,
        _ if is_set("equirectangular") || keys.get("ftheta_p0").is_some() => {
            return Err("instant-ngp's equal-area and f-theta lenses are not supported".into());
        }
        _ => Model::Perspective,
    };

    let mut lens =
        Lens { model, size: keys.size(["w", "h"])?, focus: keys.number("focus")?, ..Lens::default() };
    lens.aperture = keys.number("aperture")?.unwrap_or(0.0);
    if let Some(matrix) = keys.get("K") {
        let Some(&[fx, skew, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]) = numbers(matrix).as_deref() else {
            return Err("`K` must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]".into());
        };
        (lens.focal, lens.skew) = ([fx, fy].map(|pixels| Some(Focal::Pixels(pixels))), skew);
        lens.centre = [cx, cy].map(|pixels| Some(pixels + 0.5));
    }
    // A frame's own angle counts before its file's focal length.
    for own in keys.0.into_iter().rev().map(|own| Keys([own; 2])) {
        let focal = |axis: &str| -> Checked<_> {
            let degrees = own.number(&format!("{axis}_fov"))?.map(f64::to_radians);
            let pixels = own.number(&format!("fl_{axis}"))?.map(Focal::Pixels);
            Ok(degrees
                .map(Focal::Angle)
                .or(pixels)
                .or(own.number(&format!("camera_angle_{axis}"))?.map(Focal::Angle)))
        };
        let given = [focal("x")?, focal("y")?];
        lens.focal = if given.iter().any(Option::is_some) { given } else { lens.focal };
    }
    lens.centre = [keys.number("cx")?.or(lens.centre[0]), keys.number("cy")?.or(lens.centre[1])];

    lens.distortion.is_fisheye = name.contains("FISHEYE") || is_set("is_fisheye");
    for (key, term) in terms(&mut lens.distortion, name == RATIONAL) {
        *term = keys.number(key)?.unwrap_or(0.0);
    }
    if let Some(list) = keys.get("distortion_params") {
        let Some(&[k1, k2, k3, k4, p1, p2]) = numbers(list).as_deref() else {
            return Err("`distortion_params` must be k1, k2, k3, k4, p1 and p2".into());
        };
        (lens.distortion.radial, lens.distortion.tangential) = ([k1, k2, k3, k4], [p1, p2]);
    }
    Ok(lens)
}

/// The content of such a file. Each camera comes with the size of its picture, and the keys that name its files.
pub fn write(views: &[(Camera, [u32; 2], Value)]) -> Value {
    let is_distorted =
        views.iter().any(|(camera, size, _)| camera.intrinsics(*size).distortion != Distortion::default());
    let groups: Vec<_> =
        views.iter().map(|(camera, size, _)| intrinsics(camera, *size, is_distorted)).collect();
    // Nerfstudio lets a key of the file win, and instant-ngp one of a frame. So only what all share is in the file.
    let mut file = json!({ "louver_version": VERSION });
    let shared = |group: usize| groups.iter().all(|own| own[group] == groups[0][group]);
    let common = groups.iter().take(1).flatten().enumerate().filter(|&(group, _)| shared(group));
    common.flat_map(|(_, keys)| keys).for_each(|(key, value)| file[key] = value.clone());
    let all_share = groups.iter().all(|own| *own == groups[0]);

    let frame = |((camera, size, names), groups): (&(Camera, [u32; 2], Value), &[Map<_, _>; 5])| {
        let (mut frame, view) = (names.clone(), camera.frame());
        let axes = [view.right, view.up, -view.forward].map(|axis| axis.extend(0.0));
        let matrix = DMat4::from_cols(axes[0], axes[1], axes[2], DVec3::from(camera.position).extend(1.0));
        frame["transform_matrix"] = json!(matrix.transpose().to_cols_array_2d());
        frame["K"] = json!(camera.intrinsics(*size).matrix());
        frame["world_to_camera"] = json!(camera.world_to_camera());
        groups.iter().flatten().filter(|_| !all_share).for_each(|(key, value)| frame[key] = value.clone());
        frame
    };
    file["conventions"] = json!({
        "transform_matrix": "camera to world, by rows; the camera looks along its -Z, with +X right and +Y up (OpenGL)",
        "world_to_camera": "by rows; +Z is forward, +X right and +Y down (OpenCV)",
        "K": "as in OpenCV: the centre of the first pixel is (0, 0)",
        "world": "right-handed, in the model's own units and place, unless `normalization` has moved it",
        "pixels": "for cx and cy, x runs right and y down from the top left corner; the centre of the first pixel is (0.5, 0.5)",
        "angles": "radians",
        "depth": "along the camera's axis, through the centre of the pixel; 0 where nothing is hit; in a PNG, times integer_depth_scale",
        "distance": "likewise, along the ray",
        "normal": "in the world, on the camera's side",
        "position": "in the world, through the centre of the pixel",
        "flow": "in pixels, right and down, to the next frame; from the last, to the first",
        "unproject": "in the camera, ((x - cx) / fl_x * s, (cy - y) / fl_y * s, -depth), where s is the depth, or 1 if ORTHOPHOTO",
    });
    file["frames"] = views.iter().zip(&groups).map(frame).collect();
    file
}

/// In groups that other programs need together. `any_is_distorted` gives all of a file's cameras one model.
fn intrinsics(camera: &Camera, size: [u32; 2], any_is_distorted: bool) -> [Map<String, Value>; 5] {
    let [width, height] = size.map(f64::from);
    let Calibration { focal: [fl_x, fl_y], principal: [cx, cy], mut distortion, .. } =
        camera.intrinsics(size);
    let is_rational = distortion.rational != [0.0; 3];
    // With instant-ngp's flags.
    let model = match camera.projection {
        Projection::Orthographic { .. } => json!({ "camera_model": ORTHOGRAPHIC, "orthographic": true }),
        Projection::Equirectangular => json!({ "camera_model": EQUIRECTANGULAR, "latlong": true }),
        _ if distortion.is_fisheye && distortion.prism != [0.0; 4] => {
            json!({ "camera_model": "THIN_PRISM_FISHEYE" })
        }
        _ if distortion.is_fisheye => json!({ "camera_model": "OPENCV_FISHEYE", "is_fisheye": true }),
        _ if is_rational => json!({ "camera_model": RATIONAL }),
        _ => json!({ "camera_model": if any_is_distorted { "OPENCV" } else { "PINHOLE" } }),
    };
    let angle = |side: f64, focal: f64| 2.0 * (side / 2.0 / focal).atan();
    let mut focal = match camera.projection {
        Projection::Orthographic { .. } => json!({ "fl_x": fl_x, "fl_y": fl_y }),
        // In Nerfstudio's unit, which is half a turn.
        Projection::Equirectangular => json!({ "fl_x": width / 2.0, "fl_y": height }),
        _ => {
            json!({ "fl_x": fl_x, "fl_y": fl_y, "camera_angle_x": angle(width, fl_x), "camera_angle_y": angle(height, fl_y) })
        }
    };
    if camera.aperture > 0.0 {
        let focus = camera.focus.unwrap_or(DVec3::from(camera.look_at).distance(camera.position.into()));
        (focal["aperture"], focal["focus"]) = (camera.aperture.into(), focus.into());
    }
    let is_usual = |key: &str| any_is_distorted && ["k1", "k2", "p1", "p2"].contains(&key);
    let terms =
        terms(&mut distortion, is_rational).into_iter().filter(|(key, term)| **term != 0.0 || is_usual(key));
    let sides = json!({ "w": size[0], "h": size[1] });
    let centre = json!({ "w": size[0], "h": size[1], "cx": cx + 0.5, "cy": cy + 0.5 });
    [model, sides, focal, centre, terms.map(|(key, term)| (key, *term)).collect()]
        .map(|group| group.as_object().cloned().unwrap_or_default())
}
