//! From a point of the picture to a ray.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Mat3, Vec3};

use super::ray::Ray;
use super::warp;
use crate::math::ROUNDING_BOUND;
use crate::scene::{Camera, Projection};
use crate::simd::{Float, Lanes, Vector};

/// A camera, for a frame of one size, in the coordinates of a world.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lens {
    pub position: [f32; 3],
    pub forward: [f32; 3],
    /// The steps of one pixel.
    pub right: [f32; 3],
    pub down: [f32; 3],
    /// The middle of the frame, in pixels.
    pub middle: [f32; 2],
    /// 1 or 0.
    pub orthographic: u32,
    /// Unit vectors: right, up and backwards.
    pub axes: [[f32; 3]; 3],
    pub aperture: f32,
    pub focus: f32,
}

impl Lens {
    pub fn new(camera: &Camera, size: [u32; 2], world_origin: DVec3) -> Self {
        let basis = camera.basis();
        let (height, orthographic) = match camera.projection {
            Projection::Perspective { fov } => (2.0 * (fov.to_radians() / 2.0).tan(), false),
            Projection::Orthographic { height } => (height, true),
        };
        let focus = camera.focus.unwrap_or(DVec3::from(camera.look_at).distance(camera.position.into()));
        let pixel = height / f64::from(size[1]);
        Self {
            position: (DVec3::from(camera.position) - world_origin).as_vec3().into(),
            forward: basis.forward.as_vec3().into(),
            right: (basis.right * pixel).as_vec3().into(),
            down: (basis.up * -pixel).as_vec3().into(),
            middle: size.map(|side| side as f32 / 2.0),
            orthographic: orthographic.into(),
            axes: [basis.right, basis.up, -basis.forward].map(|axis| axis.as_vec3().into()),
            aperture: camera.aperture as f32,
            // Any nearer, and a ray's slope would overflow. It lies in the plane of the lens already.
            focus: focus.max(camera.aperture * 1e-9).max(1e-30) as f32,
        }
    }

    /// The ray through the point `within` pixel (`x`, `y`). Its direction is not yet a unit vector.
    #[inline(always)]
    pub fn ray<L: Lanes>(&self, x: Float<L>, y: Float<L>, within: [Float<L>; 2]) -> Ray<L> {
        let lanes = x.lanes();
        let (x, y) = (x - self.middle[0] + within[0], y - self.middle[1] + within[1]);
        let (position, forward) = (Vector::splat(lanes, self.position), Vector::splat(lanes, self.forward));
        let middle = if self.orthographic != 0 { position } else { forward };
        let point = Vector::splat(lanes, self.right)
            .scale_add(x, Vector::splat(lanes, self.down).scale_add(y, middle));
        if self.orthographic != 0 {
            Ray { origin: point, direction: forward }
        } else {
            Ray { origin: position, direction: point }
        }
    }

    /// A `ray` through the middle of the lens, moved to another point of it.
    #[inline(always)]
    pub fn defocus<L: Lanes>(&self, ray: Ray<L>, [u, v]: [Float<L>; 2]) -> Ray<L> {
        let (lanes, [right, up, _]) = (u.lanes(), self.axes);
        let on_lens = warp::on_circle(u.sqrt() * self.aperture, v, u);
        let shift = Vector::splat(lanes, right).scale_add(on_lens.x, Vector::splat(lanes, up) * on_lens.y);
        let slant = ray.direction.dot(Vector::splat(lanes, self.forward));
        let direction = shift.scale_add(slant * -self.focus.recip(), ray.direction).normalize();
        Ray { origin: ray.origin + shift, direction }
    }

    /// Where `point` is in the frame, and a generous bound on the rounding of rays towards it, both in
    /// pixels. Nothing if it is not well in front of a perspective camera.
    pub fn project(&self, point: DVec3) -> Option<(DVec2, f64)> {
        let [position, forward, right, down] =
            [self.position, self.forward, self.right, self.down].map(|v| Vec3::from(v).as_dvec3());
        let (offset, error) =
            (point - position, 16.0 * f64::from(ROUNDING_BOUND) * (point.length() + position.length()));
        let depth = if self.orthographic != 0 {
            1.0
        } else {
            Some(offset.dot(forward)).filter(|&depth| depth > 4.0 * error)?
        };
        let pixel = DVec2::from([right, down].map(|step| offset.dot(step) / step.length_squared() / depth));
        // An error in depth moves a point more the further it is from the axis.
        let stretch = if self.orthographic != 0 { 1.0 } else { 2.0 * offset.length() / depth };
        let projected = (
            pixel + DVec2::from(self.middle.map(f64::from)),
            0.25 + error * stretch / depth / right.length(),
        );
        (projected.0.is_finite() && projected.1.is_finite()).then_some(projected)
    }

    /// From the camera's frame, where +X is right, +Y up and +Z behind.
    pub fn direction_in_world(&self, direction: [f32; 3]) -> [f32; 3] {
        (Mat3::from_cols_array_2d(&self.axes) * Vec3::from(direction)).into()
    }
}

/// In pixels. The Gaussian filter has a deviation of a third of it.
pub const GAUSSIAN_RADIUS: f32 = 1.5;

/// From a point of the pixel to one that is drawn from the filter, so that all samples weigh the same.
#[inline(always)]
pub fn gaussian<L: Lanes>([u, v]: [Float<L>; 2]) -> [Float<L>; 2] {
    // The share of a Gaussian that lies within three deviations of its centre.
    const INSIDE: f32 = 0.988_891;
    let deviations = ((u * INSIDE).complement().log2() * (-2.0 * std::f32::consts::LN_2)).max(0.0).sqrt();
    let offset = warp::on_circle(deviations * (GAUSSIAN_RADIUS / 3.0), v, u);
    [offset.x + 0.5, offset.y + 0.5]
}
