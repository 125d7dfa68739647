//! What rays can hit: instances of triangle meshes, points, curves, and shapes that are intersected exactly.
//!
//! A new kind of shape implements [`Shape`], gets an array in `KernelData`, and is listed in `for_each_shape!`.
//! Traversal and shading on both devices reach shapes only through this file.

pub mod curves;
pub mod mesh;
pub mod object;
pub mod points;
mod rectangle;
pub mod slabs;
mod sphere;
pub mod triangle;

use self::mesh::Attributes;
pub use self::rectangle::Rectangle;
pub use self::sphere::Sphere;
use crate::array::Array;
use crate::counting::Stage;
use crate::data::KernelData;
use crate::layout::Record;
use crate::math::NONE;
use crate::ray::{Hits, Ray, Rays};
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector};

/// Runs `$body` once for each kind of shape, with `$shapes` standing for its array.
macro_rules! for_each_shape {
    ($data:expr, |$shapes:ident| $body:expr) => {{
        let $shapes = $data.spheres;
        $body;
        let $shapes = $data.rectangles;
        $body;
    }};
}
pub(crate) use for_each_shape;

pub trait Shape: Record {
    /// Of `object::first_of`.
    const FIRST_ID: u32;
    /// What its tests are counted as.
    const STAGE: Stage;

    /// The `t` of the first crossing ahead, and the lanes that have one; or nothing if no lane can. It need not be
    /// within `t_max`.
    fn intersect<L: Lanes>(&self, ray: &Ray<L>, t_max: Float<L>) -> Option<(Float<L>, Mask<L>)>;

    /// Where `ray` hit the shape of its lane, at `t`.
    fn interaction<L: Lanes>(shapes: &Self::In<L>, ray: &Ray<L>, t: Float<L>) -> SurfaceInteraction<L>;

    fn material(&self) -> u32;

    /// What the `id` AOV shows.
    fn number(&self) -> u32;
}

impl<S: Shape> Array<'_, S> {
    #[inline(always)]
    pub fn first_id(self) -> u32 {
        S::FIRST_ID
    }

    #[inline(always)]
    fn stage(self) -> Stage {
        S::STAGE
    }

    /// Something that gives the interactions with the shapes of `keys`, which are fetched once.
    #[inline(always)]
    pub fn fetch<L: Lanes>(self, lanes: L, keys: Keys, ids: &[u32; MAX_WIDTH]) -> Fetched<L, S> {
        Fetched(lanes, S::load(lanes, keys, ids, self, object::index))
    }
}

pub struct Fetched<L: Lanes, S: Shape>(L, S::In<L>);

impl<L: Lanes, S: Shape> Fetched<L, S> {
    /// For the packet at `at` of `rays`, which have been traced.
    #[inline(always)]
    pub fn interaction(&self, rays: &Rays, at: usize) -> SurfaceInteraction<L> {
        S::interaction(&self.1, &rays.load(self.0, at), rays.t_max.load(self.0, at))
    }
}

/// A point on a surface.
#[derive(Clone, Copy)]
pub struct SurfaceInteraction<L: Lanes> {
    pub position: Vector<L>,
    /// The geometric normal, pointing outwards.
    pub normal: Vector<L>,
    /// A bound on the error of `position`, and of a new ray's test against this shape, along `normal`.
    pub error: Float<L>,
    pub material: Uint<L>,
}

impl<L: Lanes> SurfaceInteraction<L> {
    #[inline(always)]
    fn where_else(self, mask: Mask<L>, other: Option<Self>) -> Self {
        let Some(other) = other.filter(|_| L::WIDTH > 1) else { return self };
        Self {
            position: self.position.where_else(mask, other.position),
            normal: self.normal.where_else(mask, other.normal),
            error: mask.select(self.error, other.error),
            material: mask.select_uint(self.material, other.material),
        }
    }
}

/// As [`Shape::intersect`], for the object `id`, which is no instance. With `ONE_RAY`, all lanes have the same ray.
#[inline(always)]
pub fn intersect<L: Lanes, const ONE_RAY: bool>(
    data: &KernelData,
    id: u32,
    ray: &Ray<L>,
    t_max: Float<L>,
) -> Option<(Float<L>, Mask<L>)> {
    for_each_shape!(data, |shapes| if object::is(id, shapes.first_id()) {
        return shapes.at(object::index(id)).intersect(ray, t_max);
    });
    if object::is(id, object::CURVES) {
        return curves::intersect::<L, ONE_RAY>(data, object::index(id), ray);
    }
    Some(points::intersect(data, object::index(id), ray))
}

/// What a test of the object `id`, which is no instance, is counted as.
#[inline(always)]
pub fn stage(data: &KernelData, id: u32) -> Stage {
    for_each_shape!(data, |shapes| if object::is(id, shapes.first_id()) {
        return shapes.stage();
    });
    Stage::Spheres
}

#[inline(always)]
pub fn material(data: &KernelData, id: u32, primitive: u32) -> u32 {
    for_each_shape!(data, |shapes| if object::is(id, shapes.first_id()) {
        return shapes.at(object::index(id)).material();
    });
    if object::is_instance(id) {
        triangle_material(data, id, primitive)
    } else if object::is(id, object::COLLISION) {
        data.volumes.at(object::index(id)).material
    } else {
        owner(data, id)[0]
    }
}

/// The material and the number of a block of curves, or of a cluster of points.
#[inline(always)]
fn owner(data: &KernelData, id: u32) -> [u32; 2] {
    *if object::is(id, object::CURVES) { data.curve_owners } else { data.clusters }.at(object::index(id))
}

#[inline(always)]
pub fn triangle_material(data: &KernelData, id: u32, primitive: u32) -> u32 {
    match data.instances.at(object::index(id)).material {
        NONE => data.triangle(primitive).material,
        replacement => replacement,
    }
}

/// The number in the scene, from 1, of the shape or instance that was hit.
#[inline(always)]
pub fn number(data: &KernelData, id: u32, primitive: u32) -> u32 {
    for_each_shape!(data, |shapes| if object::is(id, shapes.first_id()) {
        return shapes.at(object::index(id)).number();
    });
    if !object::is_instance(id) {
        return owner(data, id)[1];
    }
    let extras = data.extras.at(object::index(id));
    match extras.numbers {
        NONE => extras.number,
        first => {
            *data.numbers.at(first + data.slot(primitive) - data.instances.at(object::index(id)).first_slot)
        }
    }
}

/// For the packet at `at`; nothing if no ray of it hit. With `PHONG`, the tint has the Phong material's texture in it.
#[inline(always)]
pub fn interaction<L: Lanes, const PHONG: bool>(
    lanes: L,
    data: &KernelData,
    rays: &Rays,
    hits: &Hits,
    at: usize,
    time: Option<Float<L>>,
) -> (Option<SurfaceInteraction<L>>, Attributes<L>) {
    let (ids, objects) = (hits.object.packet(at), hits.object.load(lanes, at));
    let (mut found, mut attributes) = (None, Attributes { smooth: None, tint: None, tangent: None });
    let triangles = object::are(objects, object::INSTANCE);
    if triangles.any() {
        let on_mesh =
            mesh::interaction::<L, PHONG>(data, hits, at, triangles, rays.direction.load(lanes, at), time);
        (found, attributes) = (Some(on_mesh.0), on_mesh.1);
    }
    for_each_shape!(data, |shapes| {
        let mask = object::are(objects, shapes.first_id());
        if mask.any() {
            let shapes = shapes.fetch(lanes, Keys::new(lanes, ids, mask), ids);
            found = Some(shapes.interaction(rays, at).where_else(mask, found));
        }
    });
    let on_points = object::are(objects, object::POINTS);
    if on_points.any() {
        let (point, color) = points::interaction(data, rays, hits, at, on_points);
        let others = attributes.tint.unwrap_or(Vector::splat(lanes, [1.0; 3]));
        (found, attributes.tint) =
            (Some(point.where_else(on_points, found)), Some(color.where_else(on_points, others)));
    }
    let on_curves = object::are(objects, object::CURVES);
    if on_curves.any() {
        let curve = curves::interaction(data, rays, hits, at, on_curves);
        let others = attributes.tint.unwrap_or(Vector::splat(lanes, [1.0; 3]));
        found = Some(curve.point.where_else(on_curves, found));
        (attributes.tint, attributes.tangent) =
            (Some(curve.color.where_else(on_curves, others)), Some(curve.tangent));
    }
    let collisions = object::are(objects, object::COLLISION);
    if !PHONG && collisions.any() {
        let (ray, t) = (rays.load(lanes, at), rays.t_max.load(lanes, at));
        let [material] = Keys::new(lanes, ids, collisions).fetch(
            lanes,
            ids,
            #[inline(always)]
            |id| [f32::from_bits(data.volumes.at(object::index(id)).material)],
        );
        let (position, normal) = (ray.at(t), -ray.direction);
        let point = SurfaceInteraction { position, normal, error: t.like(0.0), material: material.to_bits() };
        found = Some(point.where_else(collisions, found));
    }
    (found, attributes)
}
