//! The lights that send photons, and where each photon starts.

use std::f32::consts::{FRAC_PI_4, PI, TAU};

use glam::{Vec2, Vec3A};
use louver_kernel::data::KernelData;
use louver_kernel::layout::{Emitter, emitter, light, medium, texture};
use louver_kernel::lights::{group, spot_falloff};
use louver_kernel::mapping;
use louver_kernel::math::NONE;
use louver_kernel::sampler::Dimension;
use louver_kernel::simd::{Float, Scalar, Uint};
use louver_kernel::texture::interpolate_uvs;

use super::clusters::cluster;
use super::seeds::Seed;
use super::targets::Target;
use crate::cpu::media_at_lamp;
use crate::world::brightness;
use crate::{Launch, World};

const MOST_CLUSTERS: usize = 16;
const MOST_SUN_SOURCES: usize = 4;
/// A spot whose cone has a greater cosine than this is its own target.
const NARROW_SPOT: f32 = 0.98;

#[derive(Clone, Copy)]
enum Light {
    Emitter(u32),
    Sun(u32),
    Environment,
}

/// Lights that lie close together, and so are aimed alike.
pub struct Source {
    /// Each with the cdf after it.
    lights: Vec<(f32, Light)>,
    /// A ray belongs to the first that it goes through.
    pub targets: Vec<Target>,
    pub media: [u32; medium::DEPTH],
}

/// A photon as it leaves its light.
#[derive(Clone, Copy, Default)]
pub struct Emission {
    pub origin: Vec3A,
    pub direction: Vec3A,
    /// Over the pdf of the photon, within its source and target.
    pub power: Vec3A,
    /// Of the light. It is infinite if no ray can hit that.
    pub radiance: f32,
    /// The irradiance of a sun, or the intensity of a lamp.
    pub strength: f32,
    pub is_distant: bool,
    /// As a point light's flags and extent, if it fades otherwise than by the inverse square.
    pub fading: Option<(u32, f32)>,
}

impl Source {
    pub fn has_sky(&self) -> bool {
        matches!(self.lights.last(), Some((_, Light::Environment)))
    }

    /// For the lights that may be brighter than `ceiling`.
    pub fn all(launch: &Launch, ceiling: f32, targets: impl FnOnce() -> Vec<Target>) -> Vec<Self> {
        let (world, air) = (launch.world, [NONE; medium::DEPTH]);
        let emitters = bright_emitters(world, ceiling);
        let suns = world.lights.suns.iter().zip(0..).filter(|(sun, _)| {
            sun.flags & light::SHADOWS != 0 && brightness(sun.color) > ceiling * (TAU * sun.extent)
        });
        let suns: Vec<_> = suns.map(|(sun, index)| (sun.pmf, Light::Sun(index))).collect();
        let environment = (world.brightest_environment > ceiling).then_some(vec![(1.0, Light::Environment)]);
        if emitters.is_empty() && suns.is_empty() && environment.is_none() {
            return Vec::new();
        }
        let targets = targets();
        let distant =
            suns.chunks(suns.len().div_ceil(MOST_SUN_SOURCES).max(1)).map(<[_]>::to_vec).chain(environment);
        let mut sources: Vec<_> = distant.map(|lights| Self::of(lights, targets.clone(), air)).collect();
        for cluster in cluster(emitters, MOST_CLUSTERS) {
            let (bounds, (_, first)) = cluster.members[0];
            let cone = cone_of(&world.lights.emitters[first as usize]).filter(|_| cluster.members.len() == 1);
            let lights =
                cluster.members.iter().map(|&(_, (power, index))| (power, Light::Emitter(index))).collect();
            let media = media_at_lamp(launch, bounds.center().into());
            sources.push(Self::of(lights, cone.map_or_else(|| targets.clone(), |cone| vec![cone]), media));
        }
        sources
    }

    fn of(mut lights: Vec<(f32, Light)>, targets: Vec<Target>, media: [u32; medium::DEPTH]) -> Self {
        let (total, mut sum) = (lights.iter().map(|light| f64::from(light.0)).sum::<f64>(), 0.0);
        for (power, _) in &mut lights {
            sum += f64::from(*power);
            *power = (sum / total) as f32;
        }
        Self { lights, targets, media }
    }

    /// Towards the point `across` one of its targets, from the unit square. Nothing if that ray has no light above
    /// `ceiling`, or belongs to another target.
    pub fn emit(
        &self,
        (launch, data): (&Launch, &KernelData),
        (target, across): (usize, Vec2),
        seed: &Seed,
        ceiling: f32,
    ) -> Option<Emission> {
        let draw = |dimension| seed.sampler().get_2d(dimension).map(|number| number.lane(0));
        let [u_light, u_member] = if self.lights.len() > 1 || !data.members.is_empty() {
            draw(Dimension::LightChoice)
        } else {
            [0.0; 2]
        };
        let index = self.lights.partition_point(|&(cdf, _)| cdf <= u_light).min(self.lights.len() - 1);
        let pmf = self.lights[index].0 - index.checked_sub(1).map_or(0.0, |before| self.lights[before].0);
        let (aim, disk) = (self.targets[target], concentric(across));
        let mut emission = match self.lights[index].1 {
            Light::Emitter(index) => from_emitter(data, index, (aim, disk), u_member, draw),
            Light::Sun(index) => {
                let sun = data.suns.at(index);
                let spread =
                    if sun.extent > 0.0 { concentric(draw(Dimension::Light).into()) } else { Vec2::ZERO };
                let (towards, radiance) = (
                    in_cone(sun.towards.into(), sun.extent, spread),
                    brightness(sun.color) / (TAU * sun.extent),
                );
                from_afar(launch, (aim, disk), towards, sun.color.into(), radiance)
            }
            Light::Environment => {
                from_afar(launch, (aim, disk), seed.sky.towards, seed.sky.weight, seed.sky.radiance)
            }
        };
        let above = if emission.radiance.is_finite() { 1.0 - ceiling / emission.radiance } else { 1.0 };
        emission.power *= above / pmf;
        let is_taken = || self.targets[..target].iter().any(|target| target.is_met_by(&emission));
        (above > 0.0 && emission.power.element_sum() > 0.0 && emission.power.is_finite() && !is_taken())
            .then_some(emission)
    }
}

impl Target {
    fn is_met_by(&self, emission: &Emission) -> bool {
        let towards = self.center - emission.origin;
        let is_ahead = emission.is_distant || towards.dot(emission.direction) > 0.0;
        let nearest = if is_ahead { towards.cross(emission.direction) } else { towards };
        nearest.length_squared() <= self.radius * self.radius
    }
}

fn bright_emitters(world: &World, ceiling: f32) -> Vec<(crate::bvh::Aabb, (f32, u32))> {
    let (lights, brightest) = (&world.lights, world.brightest_emission());
    let is_hdr =
        |texture: u32| texture != NONE && world.textures.maps[texture as usize].flags & texture::FLOAT != 0;
    let has_hdr_members = lights.members.iter().any(|member| is_hdr(member.texture));
    let is_bright = |index: usize| {
        let Emitter { flags, color, .. } = lights.emitters[index];
        let most = if flags & emitter::GROUP != 0 { brightest } else { brightness(color) };
        let is_unbounded = flags & (light::POINT | emitter::UNSEEN) != 0
            || is_hdr(lights.sources[index].texture)
            || (flags & emitter::GROUP != 0 && has_hdr_members);
        flags & light::SHADOWS != 0 && (is_unbounded || most > ceiling)
    };
    let all = lights.extents.iter().enumerate().filter(|&(index, _)| is_bright(index));
    all.map(|(index, &(bounds, power))| (bounds, (power, index as u32))).collect()
}

/// A sphere that just fills the cone of a narrow spot.
fn cone_of(lamp: &Emitter) -> Option<Target> {
    let (position, axis, shift) = (Vec3A::from(lamp.corner), Vec3A::from(lamp.edges[0]), lamp.edges[1][0]);
    let (cosine, distance) = (-shift / axis.length(), position.length().max(1.0));
    (lamp.flags & light::POINT != 0 && cosine > NARROW_SPOT).then(|| Target {
        center: position + axis.normalize() * distance,
        radius: (1.0 - cosine * cosine + 1e-6).sqrt() * distance,
    })
}

fn from_afar(
    Launch { world, params, .. }: &Launch,
    (aim, disk): (Target, Vec2),
    towards: Vec3A,
    irradiance: Vec3A,
    radiance: f32,
) -> Emission {
    let (x, y) = towards.any_orthonormal_pair();
    let point = aim.center + (x * disk.x + y * disk.y) * aim.radius;
    let exits =
        (Vec3A::select(towards.cmplt(Vec3A::ZERO), world.bounds.min, world.bounds.max) - point) / towards;
    let distance = exits.to_array().into_iter().filter(|exit| exit.is_finite()).fold(f32::MAX, f32::min);
    let (up, heights) = (Vec3A::from(params.fog_layer.up), params.fog_layer.heights);
    let in_fog = (heights[usize::from(up.dot(towards) > 0.0)] - up.dot(point)) / up.dot(towards);
    let distance = if in_fog.is_finite() { distance.max(in_fog) } else { distance };
    Emission {
        origin: point + towards * (distance + 1e-3 * world.bounds.size().length()),
        direction: -towards,
        power: irradiance * (PI * aim.radius * aim.radius),
        radiance,
        strength: irradiance.element_sum() / 3.0,
        is_distant: true,
        fading: None,
    }
}

fn from_emitter(
    data: &KernelData,
    index: u32,
    (aim, disk): (Target, Vec2),
    u_member: f32,
    draw: impl Fn(Dimension) -> [f32; 2],
) -> Emission {
    let (mut lamp, source, mut pmf) = (*data.emitters.at(index), data.sources.at(index), 1.0);
    let mut texture = (source.texture, source.uvs);
    if lamp.flags & emitter::GROUP != 0 {
        let member = group::sample(data, index, u_member);
        (lamp, pmf, texture) = (member.emitter, member.pmf, group::texture(data, index, u_member));
    }
    if lamp.flags & emitter::MOVES != 0 {
        lamp = lamp.at_time(data, index, draw(Dimension::Time)[0]);
    }
    let is = |flag: u32| lamp.flags & flag != 0;
    let (corner, [a, b], mut color) =
        (Vec3A::from(lamp.corner), lamp.edges.map(Vec3A::from), Vec3A::from(lamp.color));
    let (point, normal, area) = if is(light::POINT) {
        (corner, Vec3A::ZERO, 1.0)
    } else if is(emitter::SPHERE) {
        let normal = in_cone(Vec3A::Z, 2.0, concentric(draw(Dimension::Light).into()));
        (corner + normal * lamp.size, normal, 2.0 * TAU * lamp.size * lamp.size)
    } else {
        let [u, v] = draw(Dimension::Light);
        let fold = if is(emitter::PARALLELOGRAM) { 0.0 } else { u.min(v) / 2.0 };
        if is(emitter::TEXTURED) {
            color *= Vec3A::from(
                data.image(texture.0).look_up(interpolate_uvs(texture.1, [u - fold, v - fold])).rgb(),
            );
        }
        (corner + a * (u - fold) + b * (v - fold), a.normalize().cross(b.normalize()).normalize(), lamp.size)
    };

    let towards = aim.center - point;
    let sin_squared = aim.radius * aim.radius / towards.length_squared();
    let extent = if sin_squared < 1.0 { sin_squared / (1.0 + (1.0 - sin_squared).sqrt()) } else { 2.0 };
    // From within, any axis will do, and a steady one lets the beams be learned.
    let direction = in_cone(if sin_squared < 1.0 { towards.normalize() } else { Vec3A::NEG_Y }, extent, disk);
    let cosine = normal.dot(direction);
    let (mut share, mut fading) =
        (if is(emitter::DOUBLE_SIDED) { cosine.abs() } else { cosine.max(0.0) }, None);
    if is(light::POINT) {
        let one = |value| Float::splat(Scalar::default(), value);
        share =
            spot_falloff(one(b.x + a.dot(direction)), Uint::splat(Scalar::default(), lamp.flags), one(0.0))
                .lane(0);
        if is(emitter::TEXTURED) {
            let image = data.image(texture.0);
            color *= Vec3A::from(
                image.look_up(mapping::of_direction(data, image.map.mapping, direction.into())).rgb(),
            );
        }
        fading = (b.y > 0.0 || !is(light::INVERSE_SQUARE)).then_some((lamp.flags, b.y));
    }
    let intensity = color * (area * share / pmf);
    Emission {
        origin: point + normal * lamp.clearance.copysign(cosine),
        direction,
        power: intensity * (TAU * extent),
        radiance: if is(light::POINT | emitter::UNSEEN) { f32::INFINITY } else { color.element_sum() / 3.0 },
        strength: intensity.element_sum() / 3.0,
        is_distant: false,
        fading,
    }
}

/// From the unit square to the unit disk, keeping small squares compact (Shirley and Chiu 1997).
fn concentric(point: Vec2) -> Vec2 {
    let Vec2 { x, y } = point * 2.0 - 1.0;
    let (radius, angle) = if x.abs() > y.abs() { (x, y / x) } else { (y, 2.0 - x / y) };
    let [cosine, sine] = Float::splat(Scalar::default(), angle * FRAC_PI_4 / TAU).cos_sin();
    if radius == 0.0 { Vec2::ZERO } else { Vec2::new(cosine.lane(0), sine.lane(0)) * radius }
}

/// From the unit disk, evenly, to the directions around `axis` whose cosine is above `1 - extent`.
fn in_cone(axis: Vec3A, extent: f32, disk: Vec2) -> Vec3A {
    let (drop, (x, y)) = (extent * disk.length_squared(), axis.any_orthonormal_pair());
    ((x * disk.x + y * disk.y) * (extent * (2.0 - drop)).max(0.0).sqrt() + axis * (1.0 - drop)).normalize()
}
