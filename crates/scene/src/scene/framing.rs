//! Places a camera so that the whole scene is in the picture.

use glam::{DAffine3, DVec3};
use rayon::prelude::*;

use super::camera::{DEFAULT_FOV, Frame};
use super::{Camera, Environment, Floor, Projection, Scene, Source, View, point_scale};
use crate::math::Bounds;

const DEFAULT_MARGIN: f64 = 0.05;
/// Straight above, the azimuth would no longer turn the picture.
const STEEPEST: f64 = 89.9999;
/// Of the height of the shapes: how much of a reflection is kept in the picture. The rest has all but faded.
const FRAMED_REFLECTION: f64 = 0.65;
/// Past this many instanced vertices, framing fits the instances' boxes, which is looser but quick.
const MOST_VERTICES: usize = 1 << 26;
/// The lengths of shadows that are kept in the picture, over the heights that cast them: the sky's, and at most.
const SKY_SHADOW: f64 = 0.5;
const LONGEST_SHADOW: f64 = 1.0;
/// Likewise, for a model that is seen from every side.
const SHADOW_ALL_ROUND: f64 = 0.6;
/// Towards the studio's key light, with +Y up.
const STUDIO_KEY: DVec3 = DVec3::new(-0.283, 0.743, 0.606);

/// The camera that `view` describes, with what it leaves open fitted to `scene`.
pub fn complete(view: &View, scene: &Scene, [width, height]: [u32; 2]) -> Camera {
    if let Some(camera) = view.placed() {
        return camera;
    }
    let shown = shown(scene);
    let bounds = shown.unwrap_or(Bounds { min: DVec3::NEG_ONE, max: DVec3::ONE });
    if view.equirectangular {
        return from_within(view, bounds);
    }
    let aspect = f64::from(width) / f64::from(height);
    let (up, fov) = (view.up.unwrap_or(DVec3::Y), view.fov.unwrap_or(DEFAULT_FOV));
    let target = view.look_at.unwrap_or(bounds.center());
    let forward =
        view.position.map_or_else(|| -side_to_show(scene, view, bounds), |position| target - position);
    let basis = Frame::new(forward, up);

    // The side planes of the view open by `slopes`; orthographic ones are parallel.
    let slope = if view.orthographic { 0.0 } else { (fov.to_radians() / 2.0).tan() * fill(view) };
    let (axes, slopes) = ([basis.right, basis.up], [slope * aspect, slope]);
    let reach = |axis: usize| {
        [1.0, -1.0]
            .map(|side| support_with_shadow(scene, target, axes[axis] * side - basis.forward * slopes[axis]))
    };
    let needs_fit = view.position.is_none() || (view.orthographic && view.height.is_none());
    let reaches = if needs_fit && shown.is_some() { [reach(0), reach(1)] } else { [[1.0; 2]; 2] };

    // Sliding sideways centres the scene in the picture, unless the view is pinned.
    let slides = view.position.is_none() && view.look_at.is_none();
    let shifts = reaches.map(|[positive, negative]| if slides { (positive - negative) / 2.0 } else { 0.0 });
    let half_spans =
        [0, 1].map(|axis| (reaches[axis][0] - shifts[axis]).max(reaches[axis][1] + shifts[axis]));
    let look_at = target + axes[0] * shifts[0] + axes[1] * shifts[1];

    let diagonal = bounds.size().length();
    let (projection, distance) = if view.orthographic {
        let fitted = 2.0 * half_spans[1].max(half_spans[0] / aspect).max(diagonal * 1e-3) / fill(view);
        (
            Projection::Orthographic { height: view.height.unwrap_or(fitted) },
            diagonal + target.distance(bounds.center()),
        )
    } else {
        (
            Projection::Perspective { fov },
            (half_spans[0] / slopes[0]).max(half_spans[1] / slopes[1]).max(diagonal * 1e-3),
        )
    };
    let position = view.position.unwrap_or(look_at - basis.forward * distance);
    Camera {
        position: position.into(),
        look_at: look_at.into(),
        up: up.into(),
        projection,
        aperture: view.aperture,
        focus: view.focus,
        calibration: view.calibration,
        clip: view.clip,
    }
}

/// Like [`complete`], but far enough away for the scene to fit from every side.
pub fn all_round(scene: &Scene, size: [u32; 2]) -> Camera {
    let view = scene.view;
    let Some(bounds) = shown(scene).filter(|_| !view.equirectangular) else {
        return complete(&view, scene, size);
    };
    let target = view.look_at.unwrap_or(bounds.center());
    let mut radius = radius(scene, target).max(bounds.reach() * 1e-6).max(1e-12);
    if let Some(floor) = scene.shadow_catcher {
        let (below, above) = (scene.lowest(target, scene.zenith()), support(scene, target, scene.zenith()));
        let across = (radius * radius - below.abs().min(above.abs()).powi(2)).max(0.0).sqrt();
        radius = radius.max((across + SHADOW_ALL_ROUND * (above - below)).hypot(below));
        if floor == Floor::Glossy {
            radius = radius.max(across.hypot(below - FRAMED_REFLECTION * (above - below)));
        }
    }
    // The share of the height that the picture's shorter side has, less the margin.
    let room = fill(&view) * (f64::from(size[0]) / f64::from(size[1])).min(1.0);
    let slope = (view.fov.unwrap_or(DEFAULT_FOV).to_radians() / 2.0).tan() * room;
    let distance = if view.orthographic { 2.0 * radius } else { radius / slope.atan().sin() };
    let position = Some(target + side_to_show(scene, &view, bounds) * distance);
    let height = view.height.or(Some(2.0 * radius / room));
    complete(&View { position, look_at: Some(target), height, ..view }, scene, size)
}

/// The share of the picture's width or height that the scene may span.
fn fill(view: &View) -> f64 {
    1.0 - 2.0 * view.margin.unwrap_or(DEFAULT_MARGIN)
}

/// A panorama is level, and taken from the middle of the scene.
fn from_within(view: &View, bounds: Bounds) -> Camera {
    let (up, position) = (view.up.unwrap_or(DVec3::Y), view.position.unwrap_or(bounds.center()));
    let back = direction(front(up), view.azimuth.unwrap_or(0.0), view.elevation.unwrap_or(0.0));
    let look_at = view.look_at.unwrap_or(position - back * (bounds.size().length() / 10.0));
    Camera::new(position.into(), look_at.into(), up.into(), Projection::Equirectangular)
}

/// The least box around what [`support`] goes by, if there is anything.
pub fn tight_bounds(scene: &Scene) -> Option<Bounds> {
    let corner =
        |sign: f64| DVec3::from(DVec3::AXES.map(|axis| sign * support(scene, DVec3::ZERO, axis * sign)));
    shown(scene).map(|_| Bounds { min: corner(-1.0), max: corner(1.0) })
}

/// The bounds of what must be in the picture, if there is anything.
fn shown(scene: &Scene) -> Option<Bounds> {
    let envelope = scene.envelope.iter().copied().reduce(Bounds::union);
    Some(envelope.or_else(|| Some(scene.subject()?.bounds)).unwrap_or_else(|| scene.bounds()))
        .filter(|bounds| !bounds.is_empty())
}

/// That of a level camera which sees the front of a model.
fn front(up: DVec3) -> Frame {
    let forward = match up.normalize_or_zero() {
        up if up.z.abs() > 0.9 => DVec3::Y,
        // As OpenCV's cameras look, which have Y down.
        up if up.y < -0.9 => DVec3::Z,
        _ => DVec3::NEG_Z,
    };
    Frame::new(forward.reject_from(up), up)
}

/// The direction from the scene to the camera: a three-quarter view, turned to face a cut or a flat model.
fn side_to_show(scene: &Scene, view: &View, bounds: Bounds) -> DVec3 {
    let front @ Frame { right, up, forward } = front(view.up.unwrap_or(DVec3::Y));
    let size = bounds.size();
    let is_flat_along = |axis: DVec3| size.dot(axis.abs()) < 0.1 * (size.element_sum() - size.max_element());
    let opening = scene.cut.as_ref().map(|cut| cut.plane.truncate().normalize());
    let (azimuth, elevation) = match (opening, is_flat_along(right), is_flat_along(up)) {
        (Some(normal), ..) if normal.dot(up).abs() > 0.7 => (25.0, 55f64.copysign(normal.dot(up))),
        (Some(normal), ..) => (normal.dot(right).atan2(-normal.dot(forward)).to_degrees() + 25.0, 20.0),
        (_, true, _) => (65.0, 20.0),
        (_, _, true) => (25.0, 55.0),
        _ => (25.0, 20.0),
    };
    direction(front, view.azimuth.unwrap_or(azimuth), view.elevation.unwrap_or(elevation))
}

/// The angles are in degrees.
fn direction(Frame { right, up, forward }: Frame, azimuth: f64, elevation: f64) -> DVec3 {
    let (sin_azimuth, cos_azimuth) = azimuth.to_radians().sin_cos();
    let (sin_elevation, cos_elevation) = elevation.clamp(-STEEPEST, STEEPEST).to_radians().sin_cos();
    (right * sin_azimuth - forward * cos_azimuth) * cos_elevation + up * sin_elevation
}

/// The greatest `(point - from) · direction` over the points of the scene.
pub fn support(scene: &Scene, from: DVec3, direction: DVec3) -> f64 {
    greatest(scene, direction.length(), |placement| {
        let (local, offset) =
            (placement.matrix3.transpose() * direction, (placement.translation - from).dot(direction));
        move |point| offset + point.dot(local)
    })
}

/// Likewise, and over the dark part of its shadow and its reflection on the shadow catcher, if there is one.
fn support_with_shadow(scene: &Scene, from: DVec3, direction: DVec3) -> f64 {
    let own = support(scene, from, direction);
    let Some(floor) = scene.shadow_catcher else { return own };
    let (up, upright) = (scene.zenith(), scene.environment_turn() * scene.upright());
    let suns = scene.lights.iter().filter_map(|light| match light.source {
        Source::Directional { towards, .. } => towards.try_normalize(),
        Source::Point { .. } => None,
    });
    let in_studio = matches!(scene.environment, Environment::Studio | Environment::StudioUnlessLit);
    let key = in_studio.then(|| upright * STUDIO_KEY);
    // A sky darkens the ground all around. The shadow that reaches furthest is cast along `direction`.
    let sky = up - direction.reject_from_normalized(up).normalize_or_zero() * SKY_SHADOW;
    let ground = scene.lowest(from, up);
    // Each point moves by this much along `direction`, for each unit of its height.
    let sheared = |stretch: f64| support(scene, from, direction - up * stretch) + ground * stretch;
    let of_shadow = |light: DVec3| {
        let slant = light.reject_from_normalized(up) / light.dot(up);
        sheared(direction.dot(up + slant.clamp_length_max(LONGEST_SHADOW)))
    };
    let mirrored = direction.dot(up) * (1.0 + FRAMED_REFLECTION);
    let shadows = suns.take(2).filter(|sun| sun.dot(up) > 0.0).chain(key).chain([sky]).map(of_shadow);
    shadows.chain((floor == Floor::Glossy).then(|| sheared(mirrored))).fold(own, f64::max)
}

/// The greatest distance of a point of the scene from `centre`.
fn radius(scene: &Scene, centre: DVec3) -> f64 {
    greatest(scene, 1.0, |placement| move |point| placement.transform_point3(point).distance(centre))
}

/// Of a convex function that rises by at most `slope` over a unit of length. `measure` gives it for points that a
/// transform places in the scene.
fn greatest<F: Fn(DVec3) -> f64 + Sync>(
    scene: &Scene,
    slope: f64,
    measure: impl Fn(DAffine3) -> F + Sync,
) -> f64 {
    let in_scene = measure(DAffine3::IDENTITY);
    let of_box = |bounds: Bounds| bounds.corners().map(&in_scene).into_iter().fold(f64::MIN, f64::max);
    if !scene.envelope.is_empty() {
        return scene.envelope.iter().copied().map(of_box).fold(f64::MIN, f64::max);
    }
    let subject = scene.subject().map(|subject| subject.bounds);
    let counts = |point: DVec3| {
        subject.is_none_or(|subject| point.cmpge(subject.min).all() && point.cmple(subject.max).all())
    };
    let vertices: usize =
        scene.instances.iter().map(|instance| scene.mesh_of(instance).positions.len()).sum();
    let instances = scene.instances.par_iter().map(|instance| {
        let mesh = scene.mesh_of(instance);
        if mesh.bounds.is_empty() {
            return f64::MIN;
        }
        if vertices > MOST_VERTICES {
            return of_box(subject.unwrap_or(instance.bounds(mesh)));
        }
        let placement = instance.placement(mesh);
        let counts = |position: &DVec3| subject.is_none() || counts(placement.transform_point3(*position));
        let positions = mesh.positions.par_iter().with_min_len(1 << 14).map(|position| position.as_dvec3());
        let in_mesh = measure(placement);
        let scale = point_scale(&placement) * slope;
        let reach = |(index, position): (usize, DVec3)| {
            in_mesh(position) + mesh.radii.get(index).map_or(0.0, |&radius| f64::from(radius) * scale)
        };
        positions
            .enumerate()
            .filter(|(_, position)| counts(position))
            .map(reach)
            .reduce(|| f64::MIN, f64::max)
    });
    let spheres = scene.spheres.iter().filter(|sphere| counts(sphere.center));
    let spheres = spheres.map(|sphere| in_scene(sphere.center) + sphere.radius * slope);
    let corners = scene.rectangles.iter().flat_map(|rectangle| rectangle.corners());
    let rectangles = corners.filter(|&corner| counts(corner)).map(&in_scene);
    spheres.chain(rectangles).fold(instances.reduce(|| f64::MIN, f64::max), f64::max)
}
