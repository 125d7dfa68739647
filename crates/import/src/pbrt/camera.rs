//! The camera, the film and the settings for rendering.

use glam::{DAffine3, DMat3, DVec3};
use louver_scene::error::{Result, quoted};
use louver_scene::scene::{CameraMotion, Crop, Filter, Scene, Settings, Stated, View, limits};

use super::context::Context;
use super::description::{Description, Placed};
use super::statement::{ANY, Statement};

const DEFAULT_SIZE: [u32; 2] = [1280, 720];
const DEFAULT_SAMPLES: f64 = 16.0;
const DEFAULT_DEPTH: f64 = 5.0;

/// pbrt's cameras are left-handed, unless the file flips them. To give the same picture, the world is then
/// mirrored in X. Its spherical camera is the mirror image of the others.
pub fn to_right_handed(description: &Description) -> DAffine3 {
    let is_flipped = description.camera.as_ref().is_some_and(|camera| {
        (camera.transform.matrix3.determinant() < 0.0) != is_spherical(&camera.statement)
    });
    DAffine3::from_scale(DVec3::new(if is_flipped { 1.0 } else { -1.0 }, 1.0, 1.0))
}

/// Version 3 has another name for it.
fn is_spherical(camera: &Statement) -> bool {
    matches!(camera.kind.as_str(), "spherical" | "environment")
}

/// Returns what the film multiplies radiance by.
pub fn settings(description: &Description, context: &mut Context, scene: &mut Scene) -> Result<f64> {
    let option = |directive: &str| description.options.get(directive).map(|statement| &**statement);
    let settings = &mut scene.settings;
    (settings.size, scene.stated) = (DEFAULT_SIZE, Stated { spp: true, bounces: true, ..Stated::default() });
    let mut gain =
        option("Film").map_or(Ok(1.0), |statement| film(statement, context, settings, &mut scene.crop))?;
    scene.stated.exposure = gain != 1.0;
    let exposure = (description.shutter[1] - description.shutter[0]).abs();
    gain *= if description.is_version_3 { 1.0 } else { exposure };
    scene.shutter = if description.ends.is_empty() { 0.0 } else { exposure };

    let mut within = |statement: &Statement, count: f64, most: u32, what: &str| {
        if count > most.into() {
            context.warn(&statement.place, format_args!("{count} {what} are lowered to the limit of {most}"));
        }
        count.min(most.into()) as u32
    };
    (settings.spp, settings.bounces) = (DEFAULT_SAMPLES as u32, DEFAULT_DEPTH as u32);
    if let Some(sampler) = option("Sampler") {
        let count = |name, default| sampler.number_in(name, 1.0..=*ANY.end(), default);
        let samples = match sampler.kind.as_str() {
            "stratified" => count("xsamples", 4.0)? * count("ysamples", 4.0)?,
            "independent" | "random" => count("pixelsamples", 4.0)?,
            _ => count("pixelsamples", DEFAULT_SAMPLES)?,
        };
        settings.spp = within(sampler, samples, limits::SAMPLES, "samples");
    }
    if let Some(integrator) = option("Integrator") {
        let depth = integrator.number_in("maxdepth", 0.0..=*ANY.end(), DEFAULT_DEPTH)?;
        settings.bounces = within(integrator, depth, limits::BOUNCES, "bounces");
        if !matches!(integrator.kind.as_str(), "path" | "volpath" | "simplepath" | "simplevolpath") {
            context.warn(
                &integrator.place,
                format_args!("the integrator {} is replaced by path tracing", quoted(&integrator.kind)),
            );
        }
    }
    let is_box = option("PixelFilter").map_or(description.is_version_3, |filter| filter.kind == "box");
    settings.filter = if is_box { Filter::Box } else { Filter::Gaussian };
    Ok(gain)
}

fn film(
    film: &Statement,
    context: &mut Context,
    settings: &mut Settings,
    crop: &mut Option<Crop>,
) -> Result<f64> {
    let side = |name, default: u32| film.number_in(name, 1.0..=limits::PICTURE_SIDE.into(), default.into());
    settings.size =
        [side("xresolution", DEFAULT_SIZE[0])? as u32, side("yresolution", DEFAULT_SIZE[1])? as u32];
    Settings::check_size(settings.size).map_err(|cause| film.place.error(cause))?;
    let [width, height] = settings.size.map(f64::from);
    for (name, sides) in [("pixelbounds", [width, height]), ("cropwindow", [1.0; 2])] {
        let Some(window) = film.get(name) else { continue };
        let edges: [f64; 4] = window.exactly(ANY)?;
        let span = |axis: usize| {
            let [a, b] = [0, 1].map(|end| (edges[2 * axis + end] / sides[axis]).clamp(0.0, 1.0));
            [a.min(b), a.max(b)]
        };
        let own = Crop([span(0), span(1)]);
        if own.0.iter().any(|[from, to]| from == to) {
            return Err(window.must_be("a window that is not empty"));
        }
        (*crop, settings.region) = (Some(own), own.region(settings.size));
    }
    for name in ["maxcomponentvalue", "maxsampleluminance"] {
        settings.clamp = film
            .get(name)
            .and_then(|most| most.exactly(1e-12..=limits::BRIGHTNESS).ok())
            .map(|[most]| most as f32)
            .or(settings.clamp);
    }
    let gain = film.number_in("iso", 0.0..=*ANY.end(), 100.0)? / 100.0
        * film.number_in("scale", 0.0..=*ANY.end(), 1.0)?;
    film.pass_over(&["filename", "savefp16", "diagonal"]);
    context.finish(film);
    Ok(gain)
}

/// Comes after the shapes, which say how far away to look.
pub fn view(description: &Description, context: &mut Context, scene: &mut Scene) -> Result<()> {
    let mirror = to_right_handed(description);
    let motion =
        description.camera.as_ref().map(|camera| description.motion(&camera.statement, camera.transform));
    let transforms =
        [0.0, 0.5, 1.0].map(|share| motion.as_ref().map_or(mirror, |motion| mirror * motion(share)));
    let DAffine3 { matrix3: DMat3 { x_axis, y_axis: up, z_axis }, translation: position } = transforms[1];
    let [width, height] = scene.settings.size.map(f64::from);
    // The field of view spans the shorter side.
    let fov = 2.0 * (height / width).max(1.0).atan().to_degrees();
    let lens = View { fov: Some(fov), ..View::default() };
    let (lens, shift) = description
        .camera
        .as_ref()
        .map_or(Ok((lens, DVec3::ZERO)), |camera| read_lens(camera, width / height, context))?;
    let position = position + mirror.transform_vector3(shift);
    let forward = if lens.equirectangular { -x_axis } else { z_axis };
    scene.view = lens.aimed(position, forward.normalize(), up.normalize(), scene.bounds());
    scene.camera_motion = CameraMotion::of(transforms, position);

    let sky = description.up.map_or(up, |up| mirror.transform_vector3(up));
    let axis = DVec3::AXES[sky.abs().max_position()];
    scene.up = Some(axis * sky.dot(axis).signum());
    match (&description.camera, scene.camera(scene.settings.size).check()) {
        (Some(camera), Err(cause)) => Err(camera.statement.place.error(cause)),
        _ => Ok(()),
    }
}

/// The lens, and how far the middle of an orthographic view lies from the camera's origin.
fn read_lens(
    Placed { statement: camera, transform }: &Placed,
    aspect: f64,
    context: &mut Context,
) -> Result<(View, DVec3)> {
    if !transform.is_finite() {
        return Err(camera.place.error("the camera's transform is flat"));
    }
    if is_spherical(camera) {
        let mapping = camera.string("mapping")?;
        if camera.kind == "spherical" && mapping != Some("equirectangular") {
            context
                .warn(&camera.place, "the camera's equal-area mapping is replaced by an equirectangular one");
        }
        context.finish(camera);
        return Ok((View { equirectangular: true, ..View::default() }, DVec3::ZERO));
    }
    let frame = camera.number_in("frameaspectratio", 1e-6..=1e6, aspect)?;
    let (across, down) = (frame.max(1.0), frame.recip().max(1.0));
    let [left, right, bottom, top] = camera
        .get("screenwindow")
        .map_or(Ok([-across, across, -down, down]), |window| window.exactly(ANY))?;
    let [width_scale, height_scale, depth_scale] = [0, 1, 2].map(|axis| transform.matrix3.col(axis).length());
    let (half_height, middle) =
        ((top - bottom).abs() / 2.0 * height_scale, DVec3::new(left + right, bottom + top, 0.0) / 2.0);

    let aperture = camera.number_in("lensradius", 0.0..=*ANY.end(), 0.0)? * height_scale;
    let focus = camera.number("focaldistance", 1e6)? * depth_scale;
    let mut lens = View { aperture, focus: (aperture > 0.0).then_some(focus), ..View::default() };
    let is_orthographic = camera.kind == "orthographic";
    if is_orthographic {
        (lens.orthographic, lens.height) = (true, Some(2.0 * half_height));
    } else {
        let fov =
            camera.number_in("fov", 1e-6..=179.9, 2.0 * camera.number_in("halffov", 1e-6..=89.9, 45.0)?)?;
        lens.fov =
            Some(2.0 * ((fov / 2.0).to_radians().tan() * half_height / depth_scale).atan().to_degrees());
    }
    let stretch = (right - left) * width_scale / ((top - bottom) * height_scale * aspect);
    if (stretch - 1.0).abs() > 0.01 || top < bottom || (middle != DVec3::ZERO && !is_orthographic) {
        context.warn(&camera.place, "the view is stretched or off its axis; only its height is kept");
    }
    if !is_orthographic && camera.kind != "perspective" {
        context.warn(
            &camera.place,
            format_args!("the camera {} is replaced by a perspective one", quoted(&camera.kind)),
        );
        camera.pass_over_all();
    }
    context.finish(camera);
    Ok((lens, if is_orthographic { transform.transform_vector3(middle) } else { DVec3::ZERO }))
}
