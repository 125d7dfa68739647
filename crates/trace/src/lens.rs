//! A camera in the kernels' terms, and where points fall in its frame.

use std::f64::consts::{PI, TAU};

use glam::{DVec2, DVec3, Vec3};
use louver_kernel::camera::Lens;
use louver_kernel::distortion::{self, model};
use louver_kernel::layout::Sweep;
use louver_kernel::math::ROUNDING_BOUND;
use louver_scene::scene::{Calibration, Camera, CameraMotion, Distortion, Projection};

/// From the axis at a depth of 1: the furthest that a distorted pinhole sees, which is 89.9°.
const WIDEST: f64 = 500.0;

pub fn new(camera: &Camera, size: [u32; 2], world_origin: DVec3) -> Lens {
    let frame = camera.frame();
    let (height, orthographic) = (camera.projection.height(), camera.projection.is_orthographic());
    let focus = camera.focus.unwrap_or(DVec3::from(camera.look_at).distance(camera.position.into()));
    let pixel = height / f64::from(size[1]);
    let plain = Lens {
        position: (DVec3::from(camera.position) - world_origin).as_vec3().into(),
        forward: frame.forward.as_vec3().into(),
        right: (frame.right * pixel).as_vec3().into(),
        down: (frame.up * -pixel).as_vec3().into(),
        middle: size.map(|side| side as f32 / 2.0),
        orthographic: orthographic.into(),
        axes: [frame.right, frame.up, -frame.forward].map(|axis| axis.as_vec3().into()),
        aperture: camera.aperture as f32,
        // Any nearer, and a ray's slope would overflow. It lies in the plane of the lens already.
        focus: focus.max(camera.aperture * 1e-9).max(1e-30) as f32,
        distortion: Default::default(),
    };
    let is_panorama = camera.projection == Projection::Equirectangular;
    if camera.calibration.is_none() && !is_panorama {
        return plain;
    }
    let calibration @ Calibration { focal: [fx, fy], principal, skew, .. } = camera.intrinsics(size);
    let panorama = distortion::Distortion { model: model::EQUIRECTANGULAR, ..Default::default() };
    Lens {
        right: (frame.right / fx).as_vec3().into(),
        down: ((-frame.up - frame.right * (skew / fx)) / fy).as_vec3().into(),
        middle: principal.map(|pixels| (pixels + 0.5) as f32),
        distortion: if is_panorama { panorama } else { flatten(&calibration) },
        aperture: if is_panorama { 0.0 } else { plain.aperture },
        ..plain
    }
}

/// Nothing unless `motion` is that of this camera.
pub fn sweeps(camera: &Camera, motion: Option<CameraMotion>) -> Option<[Sweep; 2]> {
    let CameraMotion { turns, shifts, .. } =
        motion.filter(|motion| motion.position.to_array() == camera.position)?;
    Some([0, 1].map(|end| Sweep {
        axis: turns[end].normalize_or(DVec3::Y).as_vec3().into(),
        turns: (turns[end].length() / TAU) as f32,
        shift: shifts[end].as_vec3().into(),
    }))
}

fn flatten(calibration: &Calibration) -> distortion::Distortion {
    let own @ Distortion { is_fisheye, radial, rational: [k4, k5, k6], tangential, prism, .. } =
        calibration.distortion;
    if own == Distortion::default() {
        return Default::default();
    }
    let rational = [k4, k5, k6, 0.0];
    let to_edge = |axis: usize| {
        let (side, centre) = (f64::from(calibration.size[axis]), calibration.principal[axis]);
        (centre.abs().max((side - centre).abs()) + 2.0) / calibration.focal[axis]
    };
    let (corner, widest) = (to_edge(0).hypot(to_edge(1)), if is_fisheye { PI } else { WIDEST });
    let polynomial =
        |terms: [f64; 4], r: f64| terms.iter().rfold(0.0, |sum, term| (sum + term) * r * r) + 1.0;
    // Outwards until the picture folds back, or the frame is well covered.
    let (mut limit, mut reached) = (0.0, 0.0);
    while limit < widest && reached < 2.0 * corner {
        let next = f64::min(limit + corner.min(widest).max(limit) / 256.0, widest);
        let distorted = next * polynomial(radial, next) / polynomial(rational, next);
        if distorted.is_nan() || distorted <= reached {
            break;
        }
        (limit, reached) = (next, distorted);
    }
    let narrow = |value: f64| value as f32;
    distortion::Distortion {
        model: if is_fisheye { model::FISHEYE } else { model::PINHOLE },
        radial: radial.map(narrow),
        rational: rational.map(narrow),
        tangential: tangential.map(narrow),
        prism: prism.map(narrow),
        limit: narrow(limit),
    }
}

/// Where `point` is in the frame, and a generous bound on the rounding of rays towards it, both in
/// pixels. Nothing if it is not well in front of a perspective camera, or if the lens skews or distorts.
pub fn project(lens: &Lens, point: DVec3) -> Option<(DVec2, f64)> {
    let [position, forward, right, down] =
        [lens.position, lens.forward, lens.right, lens.down].map(|v| Vec3::from(v).as_dvec3());
    if lens.distortion.model != model::NONE || right.dot(down).abs() > 1e-6 * right.length() * down.length() {
        return None;
    }
    let (offset, error) =
        (point - position, 16.0 * f64::from(ROUNDING_BOUND) * (point.length() + position.length()));
    let depth = if lens.orthographic != 0 {
        1.0
    } else {
        Some(offset.dot(forward)).filter(|&depth| depth > 4.0 * error)?
    };
    let pixel = DVec2::from([right, down].map(|step| offset.dot(step) / step.length_squared() / depth));
    // An error in depth moves a point more the further it is from the axis.
    let stretch = if lens.orthographic != 0 { 1.0 } else { 2.0 * offset.length() / depth };
    let projected = (
        pixel + DVec2::from(lens.middle.map(f64::from)),
        0.25 + error * stretch / depth / right.length().min(down.length()),
    );
    (projected.0.is_finite() && projected.1.is_finite()).then_some(projected)
}
