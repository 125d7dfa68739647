//! The point, normals and colour where a ray hit a triangle.

use super::{SurfaceInteraction, object};
use crate::array::Array;
use crate::data::KernelData;
use crate::layout::{
    COLOR_BITS, FLAT, Field, Instance, InstanceLanes, NORMAL_SCALE, Record, Triangle, TriangleLanes,
};
use crate::math::{NONE, ROUNDING_BOUND};
use crate::ray::Hits;
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector, gather};
use crate::{in_lanes, motion};

/// What vertex attributes add to a point.
pub struct Attributes<L: Lanes> {
    pub smooth: Option<Smooth<L>>,
    /// From vertex colours and textures; white in the lanes that have neither.
    pub tint: Option<Vector<L>>,
    /// Of the lanes that are on curves.
    pub tangent: Option<Vector<L>>,
}

pub struct Smooth<L: Lanes> {
    /// The lanes whose triangles have vertex normals.
    pub lanes: Mask<L>,
    /// On the ray's side of the facet.
    pub normal: Vector<L>,
    pub lift: Vector<L>,
}

/// How much of the lift a ray takes that leaves at `cosine` to the smooth normal. It is only near the
/// terminator, so that contact shadows stay where they belong.
#[inline(always)]
pub fn lift_share<L: Lanes>(cosine: Float<L>) -> Float<L> {
    cosine.mul_add(-3.0, 2.4).saturate().only(cosine.gt(0.0))
}

/// A triangle in its own space, and the weights of its vertices at the hit.
struct Facet<L: Lanes> {
    vertices: [Vector<L>; 3],
    weights: Vector<L>,
    position: Vector<L>,
    /// Rows, as are those of `to_object`. Read as columns, the latter carry normals to the world.
    to_world: [Vector<L>; 3],
    to_object: [Vector<L>; 3],
}

#[inline(always)]
pub fn interaction<L: Lanes, const PHONG: bool>(
    data: &KernelData,
    hits: &Hits,
    at: usize,
    active: Mask<L>,
    direction: Vector<L>,
    time: Option<Float<L>>,
) -> (SurfaceInteraction<L>, Attributes<L>) {
    let (lanes, ids, primitives) = (direction.lanes(), hits.object.packet(at), hits.primitive.packet(at));
    let mut instance =
        Instance::load(lanes, Keys::new(lanes, ids, active), ids, data.instances, object::index);
    let mut triangle = Triangle::read(&Keys::new(lanes, primitives, active).fetch(
        lanes,
        primitives,
        #[inline(always)]
        |primitive| data.triangle(primitive).words(),
    ));
    if let Some(time) = time {
        // Copies, so that what stands still can stay in registers.
        let (mut moved, mut bent) = (instance, triangle);
        pose(data, ids, (&{ time }, active), &mut moved, Some(&mut bent));
        (instance, triangle) = (moved, bent);
    }
    let material = instance.material.eq(NONE).select_uint(triangle.material, instance.material);

    let (u, v, vertices) = (hits.u.load(lanes, at), hits.v.load(lanes, at), triangle.vertices);
    let facet = Facet {
        vertices,
        weights: Vector::new(-u - v + 1.0, u, v),
        position: (vertices[1] - vertices[0]).scale_add(u, (vertices[2] - vertices[0]) * v) + vertices[0],
        to_world: instance.to_world,
        to_object: instance.to_object,
    };
    let point = facet.point(instance.translation, direction, material);

    let within_mesh = triangle.slot - instance.first_slot;
    let (mut smooth, mut tint) = (None, None);
    if let Some((present, packed)) = corner_values(data.normals, instance.normals, within_mesh, active) {
        let facing = (-point.normal).flip_by(point.normal.dot(direction));
        smooth = Some(facet.smooth(packed, present, facing));
    }
    let white = Vector::splat(lanes, [1.0; 3]);
    if let Some((present, [a, b, c])) = corner_values(data.colors, instance.colors, within_mesh, active) {
        let colors = [unpack_color(a.to_bits()), unpack_color(b.to_bits()), unpack_color(c.to_bits())];
        tint = Some(facet.weights.by_columns(&colors).where_else(present, white));
    }
    if PHONG && let Some((present, uvs)) = corner_values(data.uvs, instance.uvs, within_mesh, active) {
        let [u, v] = blend_uvs(uvs, facet.weights);
        let texels = gather(
            lanes,
            present.bits(),
            #[inline(always)]
            |lane| match data.phong_materials.at(material.lane(lane)).texture {
                NONE => [1.0; 3],
                texture => data.image(texture).look_up([u.lane(lane), v.lane(lane)]).rgb(),
            },
        );
        tint = Some(tint.unwrap_or(white) * Vector::at(&texels, 0).where_else(present, white));
    }
    (point, Attributes { smooth, tint, tangent: None })
}

/// Moves instances, and their triangles, to where they are at `time`.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
fn pose<L: Lanes>(
    data: &KernelData,
    ids: &[u32; MAX_WIDTH],
    (&time, active): (&Float<L>, Mask<L>),
    instance: &mut InstanceLanes<L>,
    triangle: Option<&mut TriangleLanes<L>>,
) {
    in_lanes!(time.lanes(), {
        if let Some((moves, pose)) = motion::pose(data, ids, time, active) {
            for row in 0..3 {
                instance.to_world[row] = pose.to_world[row].where_else(moves, instance.to_world[row]);
                instance.to_object[row] = pose.to_object[row].where_else(moves, instance.to_object[row]);
            }
            instance.translation = pose.translation.where_else(moves, instance.translation);
        }
        if let Some(triangle) = triangle.filter(|_| !data.bends.is_empty()) {
            let (slots, times, [a, b, c]) = (triangle.slot.to_array(), time.to_array(), triangle.vertices);
            let words: [_; 9] = gather(
                time.lanes(),
                active.bits(),
                #[inline(always)]
                |lane| {
                    let bent = motion::bent(data, ids[lane], slots[lane], times[lane]);
                    bytemuck::cast(bent.unwrap_or([a.lane(lane), b.lane(lane), c.lane(lane)]))
                },
            );
            triangle.vertices = [Vector::at(&words, 0), Vector::at(&words, 3), Vector::at(&words, 6)];
        }
    });
}

/// Where textures and tangents lie on a surface. All is zero in the lanes whose meshes do not say.
pub struct Parameterization<L: Lanes> {
    /// Both sets.
    pub uvs: [[Float<L>; 2]; 2],
    /// In world space, at any length. Its cross product with the outward normal, times `handedness`, is the
    /// way in which v falls.
    pub tangent: Vector<L>,
    pub handedness: Float<L>,
}

#[inline(always)]
pub fn parameterization<L: Lanes>(
    data: &KernelData,
    hits: &Hits,
    at: usize,
    active: Mask<L>,
    time: Option<Float<L>>,
) -> Parameterization<L> {
    let (lanes, ids) = (active.lanes(), hits.object.packet(at));
    let keys = Keys::new(lanes, ids, active);
    let [first_slot, uvs, second_uvs, tangents, handedness] = keys.fetch(
        lanes,
        ids,
        #[inline(always)]
        |id| {
            let (instance, extras) =
                (data.instances.at(object::index(id)), data.extras.at(object::index(id)));
            let handedness = extras.handedness.to_bits();
            bytemuck::cast([
                instance.first_slot,
                instance.uvs,
                extras.second_uvs,
                extras.tangents,
                handedness,
            ])
        },
    );
    let (u, v, zero) = (hits.u.load(lanes, at), hits.v.load(lanes, at), Float::splat(lanes, 0.0));
    let weights = Vector::new(-u - v + 1.0, u, v);
    let within_mesh = data.slots(lanes, hits.primitive.load(lanes, at)) - first_slot.to_bits();
    let mut found = Parameterization {
        uvs: [
            uv_at(data, uvs.to_bits(), within_mesh, weights, active),
            uv_at(data, second_uvs.to_bits(), within_mesh, weights, active),
        ],
        tangent: Vector::grey(zero),
        handedness,
    };
    if let Some((present, [a, b, c])) = corner_values(data.tangents, tangents.to_bits(), within_mesh, active)
    {
        let corners = [unpack_normal(a.to_bits()), unpack_normal(b.to_bits()), unpack_normal(c.to_bits())];
        let mut instance = Instance::load(lanes, keys, ids, data.instances, object::index);
        if let Some(time) = time {
            let mut moved = instance;
            pose(data, ids, (&{ time }, active), &mut moved, None);
            instance = moved;
        }
        let tangent = weights.by_columns(&corners).by_rows(&instance.to_world);
        found.tangent = tangent.only(present & !a.to_bits().eq(FLAT));
        found.handedness = handedness.flip_by((a.to_bits() << 31).as_float());
    }
    found
}

/// From the set that starts at `first`.
#[inline(always)]
fn uv_at<L: Lanes>(
    data: &KernelData,
    first: Uint<L>,
    within_mesh: Uint<L>,
    weights: Vector<L>,
    active: Mask<L>,
) -> [Float<L>; 2] {
    let Some((present, uvs)) = corner_values(data.uvs, first, within_mesh, active) else {
        return [weights.x.like(0.0); 2];
    };
    let [u, v] = blend_uvs(uvs, weights);
    [u.only(present), v.only(present)]
}

#[inline(always)]
fn blend_uvs<L: Lanes>(uvs: [Float<L>; 6], weights: Vector<L>) -> [Float<L>; 2] {
    [weights.dot(Vector::new(uvs[0], uvs[2], uvs[4])), weights.dot(Vector::new(uvs[1], uvs[3], uvs[5]))]
}

/// The lanes whose meshes have an attribute, which starts at `first`, and their records of it.
#[inline(always)]
fn corner_values<L: Lanes, T: bytemuck::Pod, const N: usize>(
    records: Array<T>,
    first: Uint<L>,
    within_mesh: Uint<L>,
    active: Mask<L>,
) -> Option<(Mask<L>, [Float<L>; N])> {
    let (lanes, present) = (active.lanes(), active & !first.eq(NONE));
    if !present.any() {
        return None;
    }
    let indices = (first + within_mesh).to_array();
    Some((present, Keys::new(lanes, &indices, present).words(lanes, &indices, records, |index| index)))
}

impl<L: Lanes> Facet<L> {
    #[inline(always)]
    fn point(
        &self,
        translation: Vector<L>,
        direction: Vector<L>,
        material: Uint<L>,
    ) -> SurfaceInteraction<L> {
        let [v0, v1, v2] = self.vertices;
        let (edge1, edge2) = (v1 - v0, v2 - v0);
        let area = edge1.cross(edge2);
        // Scaled before it is squared, which could leave the range of an `f32`.
        let largest = area.abs().max_component();
        let has_area = largest.ge(f32::MIN_POSITIVE);
        let tame = area * largest.recip();
        let outwards = tame.by_columns(&self.to_object);
        let shrink = outwards.dot(outwards).recip_sqrt();

        // The errors of interpolating, of the transform both ways and of a new ray's plane test all go with
        // these magnitudes, and count only along the normal: an axis-aligned floor needs almost no offset.
        let (size1, size2) = (edge1.abs(), edge2.abs());
        let magnitudes = (v0.abs() + size1 + size2).by_rows(&absolute(&self.to_world));
        let magnitudes = translation.abs().scale_add(Float::splat(largest.lanes(), 0.25), magnitudes);
        let placing = tame.abs().by_columns(&absolute(&self.to_object)).dot(magnitudes);
        // Cancellation in the cross product tilts the plane of a sliver.
        let tilt = Vector::new(
            size1.y.mul_add(size2.z, size1.z * size2.y),
            size1.z.mul_add(size2.x, size1.x * size2.z),
            size1.x.mul_add(size2.y, size1.y * size2.x),
        );
        let tilting = tilt.dot((self.position - v0).abs()) / largest * 0.5;
        let least = magnitudes.max_component() * (1.0 / 1024.0);
        SurfaceInteraction {
            position: self.position.by_rows(&self.to_world) + translation,
            normal: (outwards * shrink).where_else(has_area, -direction),
            error: has_area.select((placing + tilting).mul_add(shrink, least), magnitudes.max_component())
                * ROUNDING_BOUND,
            material,
        }
    }

    /// `facing` is the geometric normal on the ray's side.
    #[inline(always)]
    fn smooth(&self, packed: [Float<L>; 3], present: Mask<L>, facing: Vector<L>) -> Smooth<L> {
        let normals = [
            unpack_normal(packed[0].to_bits()),
            unpack_normal(packed[1].to_bits()),
            unpack_normal(packed[2].to_bits()),
        ];
        let blended = self.weights.by_columns(&normals).by_columns(&self.to_object);
        let (side, length_squared) = (blended.dot(facing), blended.dot(blended));

        // The facets of a coarse ball shade each other along the terminator. Shadow rays start above them,
        // from the blend of the point's projections on the vertices' tangent planes (Hanika 2021).
        let weights = [self.weights.x, self.weights.y, self.weights.z];
        let mut lift = Vector::splat(side.lanes(), [0.0; 3]);
        for i in 0..3 {
            let normal = normals[i].flip_by(side);
            lift =
                normal.scale_add((self.vertices[i] - self.position).dot(normal).max(0.0) * weights[i], lift);
        }
        Smooth {
            lanes: present & !packed[0].to_bits().eq(FLAT) & length_squared.ge(f32::MIN_POSITIVE),
            normal: blended * length_squared.recip_sqrt().flip_by(side),
            lift: lift.by_rows(&self.to_world),
        }
    }
}

#[inline(always)]
fn absolute<L: Lanes>([a, b, c]: &[Vector<L>; 3]) -> [Vector<L>; 3] {
    [a.abs(), b.abs(), c.abs()]
}

#[inline(always)]
pub(super) fn unpack_normal<L: Lanes>(packed: Uint<L>) -> Vector<L> {
    let (x, y) = ((packed << 16).shr_signed(16).signed_to_float(), packed.shr_signed(16).signed_to_float());
    let z = -x.abs() - y.abs() + NORMAL_SCALE;
    let fold = z.min(0.0);
    Vector::new(x + fold.flip_by(x), y + fold.flip_by(y), z).normalize()
}

#[inline(always)]
pub fn unpack_color<L: Lanes>(packed: Uint<L>) -> Vector<L> {
    const FULL: u32 = (1 << COLOR_BITS) - 1;
    let levels = Vector::new(
        (packed & FULL).signed_to_float(),
        ((packed >> COLOR_BITS) & FULL).signed_to_float(),
        (packed >> (2 * COLOR_BITS)).signed_to_float(),
    );
    levels * levels * Float::splat(levels.lanes(), 1.0 / (FULL * FULL) as f32)
}
