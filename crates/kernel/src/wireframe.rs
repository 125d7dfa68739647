//! Draws the edges of faces on them, equally wide all over the picture.

use crate::camera::Lens;
use crate::data::KernelData;
use crate::in_lanes;
use crate::math::NONE;
use crate::ray::Hits;
use crate::shapes::object;
use crate::simd::{Lanes, Mask, Scalar, Vector, gather};

/// What a line leaves of the colour.
const INK: f32 = 0.015;
/// In pixels, up to a picture of this height. In a larger one, lines are wider.
const HALF_WIDTH: f32 = 0.55;
const USUAL_HEIGHT: f32 = 720.0;

/// What multiplies the colours of the packet at `at`. Only the `active` lanes get lines.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn tint<L: Lanes>(data: &KernelData, lens: &Lens, hits: &Hits, at: usize, active: Mask<L>) -> Vector<L> {
    let lanes = active.lanes();
    in_lanes!(lanes, {
        let triangles = active & object::are(hits.object.load(lanes, at), object::INSTANCE);
        let [lines] = gather(
            lanes,
            triangles.bits(),
            #[inline(always)]
            |lane| [f32::from(is_on_edge(data, lens, hits, at + lane))],
        );
        Vector::grey((triangles & lines.gt(0.0)).select(lines * INK, 1.0))
    })
}

#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
fn is_on_edge(data: &KernelData, lens: &Lens, hits: &Hits, ray: usize) -> bool {
    let (one, index) = (Scalar::default(), object::index(hits.object.get(ray)));
    let (instance, triangle) = (data.instances.at(index), data.triangle(hits.primitive.get(ray)));
    let diagonals = match data.extras.at(index).diagonals {
        NONE => 0,
        first => *data.numbers.at(first + triangle.slot - instance.first_slot),
    };
    let ([a, b, c], to_world) =
        (Vector::splat_rows(one, triangle.vertices), Vector::splat_rows(one, instance.to_world));
    let [u, v] = [hits.u.load(one, ray), hits.v.load(one, ray)];
    let (second, third) = ((b - a).by_rows(&to_world), (c - a).by_rows(&to_world));

    let (mut view, down) = (Vector::of(lens.forward), Vector::<Scalar>::of(lens.down));
    let mut pixel = down.dot(down).sqrt() * (HALF_WIDTH * (2.0 * lens.middle[1] / USUAL_HEIGHT).max(1.0));
    if lens.orthographic == 0 {
        let corner = a.by_rows(&to_world) + Vector::of(instance.translation) - Vector::of(lens.position);
        let span = second.scale_add(u, third.scale_add(v, corner));
        (view, pixel) = (span.normalize(), pixel * span.dot(span).sqrt());
    }
    // Seen along `view`, the distance to an edge is the weight of the vertex that faces it times the height of that.
    let (second, third) = (second.cross(view) * pixel.recip(), third.cross(view) * pixel.recip());
    let area = second.cross(third).dot(view).abs();
    let is_near = |weight, edge: Vector<Scalar>, bit: u32| {
        diagonals & bit == 0 && (area * weight).lt(edge.dot(edge).sqrt()).any()
    };
    is_near(-u - v + 1.0, third - second, 1) || is_near(u, third, 2) || is_near(v, second, 4)
}
