//! A camera in the kernels' terms, and where points fall in its frame.

use glam::{DVec2, DVec3, Vec3};
use louver_kernel::camera::Lens;
use louver_kernel::math::ROUNDING_BOUND;
use louver_scene::scene::Camera;

pub fn new(camera: &Camera, size: [u32; 2], world_origin: DVec3) -> Lens {
    let frame = camera.frame();
    let (height, orthographic) = (camera.projection.height(), camera.projection.is_orthographic());
    let focus = camera.focus.unwrap_or(DVec3::from(camera.look_at).distance(camera.position.into()));
    let pixel = height / f64::from(size[1]);
    Lens {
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
    }
}

/// Where `point` is in the frame, and a generous bound on the rounding of rays towards it, both in
/// pixels. Nothing if it is not well in front of a perspective camera.
pub fn project(lens: &Lens, point: DVec3) -> Option<(DVec2, f64)> {
    let [position, forward, right, down] =
        [lens.position, lens.forward, lens.right, lens.down].map(|v| Vec3::from(v).as_dvec3());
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
    let projected =
        (pixel + DVec2::from(lens.middle.map(f64::from)), 0.25 + error * stretch / depth / right.length());
    (projected.0.is_finite() && projected.1.is_finite()).then_some(projected)
}
