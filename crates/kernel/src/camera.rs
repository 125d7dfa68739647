//! From a point of the picture to a ray.

use bytemuck::{Pod, Zeroable};

use super::distortion::Distortion;
use super::ray::Ray;
use super::ray::Rays;
use super::warp;
use crate::in_lanes;
use crate::simd::{Float, Lanes, Scalar, Vector};

/// A camera, for a frame of one size, in the coordinates of a world.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Lens {
    pub position: [f32; 3],
    pub forward: [f32; 3],
    /// The steps of one pixel.
    pub right: [f32; 3],
    pub down: [f32; 3],
    /// The principal point, in pixels from the corner of the frame.
    pub middle: [f32; 2],
    /// 1 or 0.
    pub orthographic: u32,
    /// Unit vectors: right, up and backwards.
    pub axes: [[f32; 3]; 3],
    pub aperture: f32,
    pub focus: f32,
    pub distortion: Distortion,
}

impl Lens {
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

    /// Bends rays that [`Self::ray`] has made. Where the lens shows nothing, they point up and hit nothing.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn undistort<L: Lanes>(&self, lanes: L, rays: &mut Rays) {
        in_lanes!(lanes, {
            let [right, up, back] = Vector::splat_rows(lanes, self.axes);
            for at in rays.packets::<L>() {
                let (point, t_max) = (rays.direction.load(lanes, at), rays.t_max.load(lanes, at));
                let (local, exists) = self.distortion.undo([point.dot(right), -point.dot(up)]);
                rays.direction.store(at, local.by_columns(&[right, -up, -back]).where_else(exists, up));
                rays.t_max.store(at, exists.select(t_max, t_max.min(1e-30)));
            }
        });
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

    /// From the camera's frame, where +X is right, +Y up and +Z behind.
    #[inline(always)]
    pub fn direction_in_world(&self, direction: [f32; 3]) -> [f32; 3] {
        let [x, y, z] = Vector::splat_rows(Scalar::default(), self.axes);
        let direction = Vector::of(direction);
        (x * direction.x + y * direction.y + z * direction.z).lane(0)
    }
}

/// In pixels. The Gaussian filter has a deviation of a third of it.
pub const GAUSSIAN_RADIUS: f32 = 1.5;

/// From a point of the pixel to one that is drawn from the filter, so that all samples weigh the same.
#[inline(always)]
pub fn gaussian<L: Lanes>([u, v]: [Float<L>; 2]) -> [Float<L>; 2] {
    // The share of a Gaussian that lies within three deviations of its centre.
    const INSIDE: f32 = 0.988_891;
    let deviations = ((u * INSIDE).complement().log2() * (-2.0 * core::f32::consts::LN_2)).max(0.0).sqrt();
    let offset = warp::on_circle(deviations * (GAUSSIAN_RADIUS / 3.0), v, u);
    [offset.x + 0.5, offset.y + 0.5]
}
