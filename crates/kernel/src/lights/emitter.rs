//! Points on triangles, parallelograms, spheres and point lights.

use core::f32::consts::TAU;

use super::solid_angle::SphericalPolygon;
use super::tree::{self, RootWeights, SampledLight};
use super::{LightSample, LightSampleContext, group, spot_falloff};
use crate::data::KernelData;
use crate::layout::{Emitter, EmitterLanes, Field, Instance, Record, emitter, light};
use crate::math::ROUNDING_BOUND;
use crate::ray::Hit;
use crate::shapes::object;
use crate::simd::{Float, Keys, Lanes, Mask, Scalar, Uint, Vector, gather, splat_each};
use crate::texture::interpolate_uvs;
use crate::warp::{self, Frame};
use crate::{in_lanes, mapping, motion};

/// A flat emitter that fills more than about this solid angle is sampled by solid angle. From further away its
/// points are lit alike, and sampling its area is quicker.
const NEAR_SOLID_ANGLE: f32 = 0.1;

/// A point on an emitter.
struct ShapeSample<L: Lanes> {
    wi: Vector<L>,
    /// Where a shadow ray stops.
    end: Vector<L>,
    /// 1 over its pdf in solid angle, or the falloff of a point light. Zero if no light leaves it this way.
    inverse_pdf: Float<L>,
}

impl<L: Lanes> ShapeSample<L> {
    #[inline(always)]
    fn where_else(self, mask: Mask<L>, other: Self) -> Self {
        Self {
            wi: self.wi.where_else(mask, other.wi),
            end: self.end.where_else(mask, other.end),
            inverse_pdf: mask.select(self.inverse_pdf, other.inverse_pdf),
        }
    }
}

/// Also returns where the shadow rays stop. At least one lane must have found an emitter.
#[inline(always)]
pub fn sample<L: Lanes>(
    data: &KernelData,
    light: &SampledLight<L>,
    position: Vector<L>,
    mut u: [Float<L>; 2],
    time: Option<Float<L>>,
) -> (LightSample<L>, Vector<L>) {
    let (lanes, indices) = (position.lanes(), light.emitter.to_array());
    let mut shape =
        Emitter::load(lanes, Keys::new(lanes, &indices, light.found), &indices, data.emitters, |index| index);
    let mut pmf = light.pmf;
    let groups = light.found & shape.flags.has(emitter::GROUP);
    let u_member = u[0];
    if groups.any() {
        let member = group::MemberSample::read(&gather(lanes, groups.bits(), |lane| {
            group::sample(data, indices[lane], u_member.lane(lane)).words()
        }));
        let own = member.emitter;
        shape = EmitterLanes {
            corner: own.corner.where_else(groups, shape.corner),
            edges: [
                own.edges[0].where_else(groups, shape.edges[0]),
                own.edges[1].where_else(groups, shape.edges[1]),
            ],
            size: groups.select(own.size, shape.size),
            color: own.color.where_else(groups, shape.color),
            clearance: groups.select(own.clearance, shape.clearance),
            flags: groups.select_uint(own.flags, shape.flags),
            parent: shape.parent,
        };
        pmf = groups.select(pmf * member.pmf, pmf);
        u[0] = groups.select(member.u, u[0]);
    }
    shape.flags = light.found.select_uint(shape.flags, 0);
    if let Some(time) = time {
        shape = shape.moved(data, &light.emitter, &{ time });
    }

    let barycentrics = shape.barycentrics(u);
    let mut point = shape.sample_flat(position, barycentrics);
    let near = light.found & !groups & shape.is_near(position);
    if near.any() {
        point = shape.sample_solid_angle(&{ position }, &{ u }).where_else(near, point);
    }
    let spheres = shape.flags.has(emitter::SPHERE);
    if spheres.any() {
        point = shape.sample_sphere(position, u).where_else(spheres, point);
    }
    let points = shape.flags.has(light::POINT);
    if points.any() {
        point = shape.sample_point(position).where_else(points, point);
    }
    let mut radiance = shape.color;
    let textured = shape.flags.has(emitter::TEXTURED);
    if textured.any() {
        let (us, vs, wi) = (barycentrics[0].to_array(), barycentrics[1].to_array(), point.wi);
        let texels = gather(lanes, textured.bits(), |lane| {
            let source = data.sources.at(indices[lane]);
            let (texture, uvs) = if groups.bits() >> lane & 1 != 0 {
                group::texture(data, indices[lane], u_member.lane(lane))
            } else {
                (source.texture, source.uvs)
            };
            let (image, mut uv) = (data.image(texture), interpolate_uvs(uvs, [us[lane], vs[lane]]));
            if points.bits() >> lane & 1 != 0 {
                uv = mapping::of_direction(data, image.map.mapping, (-wi).lane(lane));
            }
            image.look_up(uv).rgb()
        });
        radiance = (radiance * Vector::at(&texels, 0)).where_else(textured, radiance);
    }
    let found = light.found & point.inverse_pdf.gt(1e-30) & pmf.gt(1e-20);
    let sample = LightSample {
        wi: point.wi,
        weight: (radiance * (point.inverse_pdf / pmf)).min(1e30).only(found),
        pdf: (pmf / point.inverse_pdf).only(found & !shape.flags.has(light::POINT | emitter::UNSEEN)),
        casts_shadows: shape.flags.has(light::SHADOWS),
    };
    (sample, point.end)
}

impl Emitter {
    /// Where the emitter with this `index`, or this member of it, is at `time`.
    #[inline(always)]
    pub fn at_time(self, data: &KernelData, index: u32, time: f32) -> Self {
        if self.flags & emitter::MOVES == 0 {
            return self;
        }
        let one = Scalar::default();
        let moved = Self::read(&splat_each(one, self.words())).moved(
            data,
            &Uint::splat(one, index),
            &Float::splat(one, time),
        );
        let edges = [moved.edges[0].lane(0), moved.edges[1].lane(0)];
        Self {
            corner: moved.corner.lane(0),
            edges,
            size: moved.size.lane(0),
            clearance: moved.clearance.lane(0),
            ..self
        }
    }
}

impl<L: Lanes> EmitterLanes<L> {
    /// The triangles that move, where they are at `time`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn moved(mut self, data: &KernelData, emitters: &Uint<L>, &time: &Float<L>) -> Self {
        in_lanes!(time.lanes(), {
            let (lanes, moves, emitters) =
                (time.lanes(), self.flags.has(emitter::MOVES), emitters.to_array());
            if !moves.any() {
                return self;
            }
            let [ids] =
                gather(lanes, moves.bits(), |lane| [f32::from_bits(data.sources.at(emitters[lane]).object)]);
            let ids = ids.to_bits().to_array();
            let still =
                Instance::load(lanes, Keys::new(lanes, &ids, moves), &ids, data.instances, object::index);
            let Some((_, pose)) = motion::pose(data, &ids, time, moves) else { return self };
            let corner = (self.corner - still.translation).by_rows(&still.to_object).by_rows(&pose.to_world);
            let a = self.edges[0].by_rows(&still.to_object).by_rows(&pose.to_world);
            let b = self.edges[1].by_rows(&still.to_object).by_rows(&pose.to_world);
            let (across, reach) = (a.cross(b), corner.abs() + pose.translation.abs() + a.abs() + b.abs());
            self.corner = (corner + pose.translation).where_else(moves, self.corner);
            self.edges = [a.where_else(moves, self.edges[0]), b.where_else(moves, self.edges[1])];
            self.size = moves.select(across.dot(across).sqrt() * 0.5, self.size);
            self.clearance = moves.select(reach.mean() * (12.0 * ROUNDING_BOUND), self.clearance);
            self
        })
    }

    /// The weights of the two edges. A triangle takes the low-distortion map of Heitz (2019).
    #[inline(always)]
    fn barycentrics(&self, [u, v]: [Float<L>; 2]) -> [Float<L>; 2] {
        let fold = (u.min(v) * 0.5).only(!self.flags.has(emitter::PARALLELOGRAM));
        [u - fold, v - fold]
    }

    #[inline(always)]
    fn sample_flat(&self, position: Vector<L>, [a, b]: [Float<L>; 2]) -> ShapeSample<L> {
        let point = self.edges[0].scale_add(a, self.edges[1] * b) + self.corner;
        let towards = point - position;
        let squared = towards.dot(towards).max(1e-30);
        let wi = towards * squared.recip_sqrt();
        let normal = self.normal();
        let cosine = -normal.dot(wi);
        let seen = self.flags.has(emitter::DOUBLE_SIDED).select(cosine.abs(), cosine);
        ShapeSample {
            wi,
            end: normal.scale_add(self.clearance.flip_by(cosine), point),
            inverse_pdf: self.size * seen / squared,
        }
    }

    /// Of a flat one.
    #[inline(always)]
    fn normal(&self) -> Vector<L> {
        let twice = self.flags.has(emitter::PARALLELOGRAM).select(1.0, 0.5);
        self.edges[0].cross(self.edges[1]) * (twice / self.size)
    }

    /// Whether it is sampled by solid angle. A texture needs the barycentrics, which that does not give.
    #[inline(always)]
    fn is_near(&self, position: Vector<L>) -> Mask<L> {
        let middle = self.flags.has(emitter::PARALLELOGRAM).select(0.5, 1.0 / 3.0);
        let towards = (self.edges[0] + self.edges[1]).scale_add(middle, self.corner - position);
        let squared = towards.dot(towards);
        // Close to its plane, the corners' directions say too little about the solid angle.
        let height = self.normal().dot(towards).abs();
        !self.flags.has(emitter::SPHERE | light::POINT | emitter::TEXTURED)
            & self.size.gt(squared * NEAR_SOLID_ANGLE)
            & (height * height).gt((squared + self.size) * 1e-5)
    }

    #[inline(always)]
    fn seen_from(&self, position: Vector<L>) -> SphericalPolygon<L> {
        SphericalPolygon::new(self.corner - position, self.edges, self.flags.has(emitter::PARALLELOGRAM))
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn sample_solid_angle(&self, &position: &Vector<L>, &u: &[Float<L>; 2]) -> ShapeSample<L> {
        in_lanes!(position.lanes(), {
            let (polygon, normal) = (self.seen_from(position), self.normal());
            let (wi, height) = (polygon.sample(u), normal.dot(position - self.corner));
            let distance = -height / normal.dot(wi);
            let is_seen = distance.gt(0.0) & (self.flags.has(emitter::DOUBLE_SIDED) | height.gt(0.0));
            // The point is as far off the plane as the rounding of the way there.
            let error = (position.abs().max_component() + distance).mul_add(ROUNDING_BOUND, self.clearance);
            ShapeSample {
                wi,
                end: normal.scale_add(error.flip_by(height), wi.scale_add(distance, position)),
                inverse_pdf: polygon.solid_angle().only(is_seen),
            }
        })
    }

    /// Evenly over the cone that it fills. From inside, only scattered rays find it.
    #[inline(always)]
    fn sample_sphere(&self, position: Vector<L>, u: [Float<L>; 2]) -> ShapeSample<L> {
        let towards = self.corner - position;
        let radius = self.size;
        let squared = towards.dot(towards).max(1e-30);
        let distance = squared.sqrt();
        let sin_squared = radius * radius / squared;
        let extent = sin_squared / (sin_squared.complement().max(0.0).sqrt() + 1.0);
        let local = warp::uniform_cone(extent, u);
        let wi = Frame::around(towards * distance.recip()).to_world(local);
        let half_chord =
            (radius * radius - squared * local.x.mul_add(local.x, local.y * local.y)).max(0.0).sqrt();
        let outwards = wi.scale_add(distance * local.z - half_chord, -towards).normalize();
        let end =
            outwards.scale_add(distance.mul_add(4.0 * ROUNDING_BOUND, radius + self.clearance), self.corner);
        ShapeSample {
            wi,
            end,
            inverse_pdf: (extent * TAU).only(is_outside(squared, radius + self.clearance)),
        }
    }

    #[inline(always)]
    fn sample_point(&self, position: Vector<L>) -> ShapeSample<L> {
        let [axis, Vector { x: shift, y: extent, .. }] = self.edges;
        let towards = self.corner - position;
        let squared = towards.dot(towards).max(1e-30);
        let wi = towards * squared.recip_sqrt();
        let falloff = spot_falloff(shift - axis.dot(wi), self.flags, squared * extent);
        ShapeSample {
            wi,
            end: self.corner,
            inverse_pdf: falloff / self.flags.has(light::INVERSE_SQUARE).select(squared, 1.0),
        }
    }
}

/// With which [`sample`] would have drawn the point that a ray from `context` has `hit`, meeting it at `cosine`.
#[inline(always)]
pub fn pdf<L: Lanes>(
    lanes: L,
    data: &KernelData,
    hit: Hit,
    context: LightSampleContext<[f32; 3]>,
    root_weights: Option<RootWeights<Scalar>>,
    cosine: f32,
    time: Option<f32>,
) -> f32 {
    if data.sources.is_empty() {
        return 0.0;
    }
    let slot = if object::is_instance(hit.object) { data.slot(hit.primitive) } else { 0 };
    let index = data.sources.search(|source| (source.object, source.slot) <= (hit.object, slot));
    let (source, shape) = (data.sources.at(index), data.emitters.at(index));
    if source.object != hit.object {
        return 0.0;
    }
    let (mut shape, member_pmf) = if shape.flags & emitter::GROUP != 0 {
        let Some(member) = group::find(data, index, slot) else { return 0.0 };
        (member.emitter, member.pmf)
    } else if source.slot == slot {
        (*shape, 1.0)
    } else {
        return 0.0;
    };
    if let Some(time) = time {
        shape = shape.at_time(data, index, time);
    }
    let size = shape.size;
    let pmf = tree::pmf(lanes, data, index, context, root_weights) * member_pmf;
    if shape.flags & emitter::SPHERE == 0 {
        let (flat, position) =
            (Emitter::read(&splat_each(Scalar::default(), shape.words())), Vector::of(context.position));
        if shape.flags & emitter::GROUP == 0 && flat.is_near(position).any() {
            return pmf / flat.seen_from(position).solid_angle().lane(0).max(1e-30);
        }
        return pmf * hit.t * hit.t / (size * cosine.abs()).max(1e-30);
    }
    let towards = Vector::<Scalar>::of(shape.corner) - Vector::of(context.position);
    let squared = towards.dot(towards);
    let sin_squared = squared.like(size * size) / squared;
    let pdf = (sin_squared.complement().sqrt() + 1.0) * pmf / (sin_squared * TAU);
    pdf.only(is_outside(squared, squared.like(size + shape.clearance))).lane(0)
}

/// The radius must include the clearance. Otherwise rounding puts half of a sphere's own points outside it, and it
/// lights itself.
#[inline(always)]
fn is_outside<L: Lanes>(distance_squared: Float<L>, padded_radius: Float<L>) -> Mask<L> {
    distance_squared.gt(padded_radius * padded_radius)
}
