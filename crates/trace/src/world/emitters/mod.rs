//! Lists the lights that the path tracer aims at.
//!
//! An emissive shape that is left out is still found by scattered rays, so leaving one out adds only noise.

mod triangles;

use std::f32::consts::PI;

use bytemuck::Zeroable;
use glam::Vec3;
use louver_kernel::layout::{Emitter, EmitterSource, LightNode, Member, Sun, emitter, feature, light};
use louver_kernel::math::{NONE, ROUNDING_BOUND, flag};
use louver_kernel::shapes::{Rectangle, Shape, Sphere, object};
use louver_scene::scene::{Integrator, Scene};

use super::World;
use super::appearance::flatten_light;
use super::arrangement::Arrangement;
use super::light_tree::{self, Cluster};
use super::meshes::MeshPlace;
use crate::bvh::Aabb;

#[derive(Default)]
pub struct Lights {
    pub emitters: Vec<Emitter>,
    /// One for each emitter.
    pub sources: Vec<EmitterSource>,
    /// For each emitter: its box, and its peak intensity.
    pub extents: Vec<(Aabb, f32)>,
    /// Whether some are left out: there were too many, or they bend or are curves.
    pub is_partial: bool,
    /// Of the emitters that are groups.
    pub members: Vec<Member>,
    pub nodes: Vec<LightNode>,
    pub suns: Vec<Sun>,
    /// The sum of the emitters' peak intensities.
    power: f64,
}

struct Collector<'a> {
    world: &'a World,
    lights: Lights,
    /// One for each emitter.
    leaves: Vec<Cluster>,
}

impl Lights {
    pub fn new(world: &World, scene: &Scene, shapes: &Arrangement, places: &[MeshPlace]) -> Self {
        let mut collector = Collector { world, lights: Self::default(), leaves: Vec::new() };
        if world.materials.features & feature::EMITS != 0 {
            collector.add_shapes(shapes);
            collector.add_triangles(shapes, places);
            collector.lights.is_partial |=
                shapes.curves.iter().any(|curves| collector.is_sampled(curves.material));
        }
        collector.add_lights(scene);
        let Collector { mut lights, leaves, .. } = collector;
        lights.power = leaves.iter().map(|leaf| f64::from(leaf.power)).sum();
        lights.extents = leaves.iter().map(|leaf| (leaf.bounds, leaf.power)).collect();
        lights.nodes = light_tree::build(&mut lights.emitters, leaves, lights.power);
        lights
    }

    /// In the units of the tree's nodes.
    pub fn importance_of(&self, irradiance: f32) -> f32 {
        if self.nodes.is_empty() { 0.0 } else { (f64::from(irradiance) / self.power).min(1e30) as f32 }
    }
}

impl Collector<'_> {
    fn is_sampled(&self, material: u32) -> bool {
        let record = self.world.materials.records.get(material as usize);
        record.is_some_and(|record| {
            record.features & (feature::EMITS | feature::ALPHA_TEST) == feature::EMITS
                || record.features & feature::UNSEEN != 0
        })
    }

    fn add(&mut self, emitter: Emitter, source: EmitterSource, share: f32) {
        self.push(emitter, source, Cluster::of(&emitter, brightness(emitter.color) * share));
    }

    fn push(&mut self, emitter: Emitter, source: EmitterSource, leaf: Cluster) {
        if leaf.power.is_normal() {
            self.lights.emitters.push(emitter);
            self.lights.sources.push(source);
            self.leaves.push(leaf);
        }
    }

    fn shape(&self, corner: Vec3, edges: [Vec3; 2], size: f32, material: u32, shape: u32) -> Emitter {
        let material = &self.world.materials.records[material as usize];
        let sides = if material.features & feature::DOUBLE_SIDED != 0 { emitter::DOUBLE_SIDED } else { 0 };
        let reach = corner.abs() + edges[0].abs() + edges[1].abs();
        let normal = edges[0].as_dvec3().cross(edges[1].as_dvec3()).normalize_or_zero().as_vec3();
        Emitter {
            corner: corner.into(),
            edges: edges.map(Into::into),
            size,
            color: material.values.emission,
            clearance: 2.0 * ROUNDING_BOUND * (normal.abs().dot(reach) + reach.max_element() / 256.0),
            flags: light::SHADOWS
                | shape
                | sides
                | flag(material.features & feature::UNSEEN != 0, emitter::UNSEEN),
            parent: NONE,
        }
    }

    fn add_shapes(&mut self, shapes: &Arrangement) {
        let source = |object| EmitterSource { object, texture: NONE, ..Zeroable::zeroed() };
        for (sphere, id) in self.world.spheres.iter().zip(Sphere::FIRST_ID..) {
            if self.is_sampled(sphere.material) {
                let shape = self.shape(
                    sphere.center.into(),
                    [Vec3::ZERO; 2],
                    sphere.radius,
                    sphere.material,
                    emitter::SPHERE,
                );
                self.add(
                    Emitter { clearance: 2.0 * sphere.offset, ..shape },
                    source(id),
                    PI * sphere.radius_squared,
                );
            }
        }
        for (rectangle, id) in shapes.rectangles.iter().zip(Rectangle::FIRST_ID..) {
            if self.is_sampled(rectangle.material) {
                let (corner, [a, b]) = ((rectangle.corner - self.world.origin).as_vec3(), rectangle.edges);
                let (edges, area) = ([a.as_vec3(), b.as_vec3()], a.cross(b).length() as f32);
                self.add(
                    self.shape(corner, edges, area, rectangle.material, emitter::PARALLELOGRAM),
                    source(id),
                    area,
                );
            }
        }
    }

    fn add_lights(&mut self, scene: &Scene) {
        let gain = if scene.made_for == Integrator::Whitted { PI } else { 1.0 };
        for (light, &texture) in scene.all_lights().zip(&self.world.appearance.profiles) {
            let light = flatten_light(&light, gain, self.world.origin);
            if light.flags & light::POINT != 0 {
                let point = Emitter {
                    corner: light.vector,
                    edges: [light.axis, [light.shift, light.extent, 0.0]],
                    color: light.color,
                    flags: light.flags | flag(texture != NONE, emitter::TEXTURED),
                    ..Zeroable::zeroed()
                };
                self.add(point, EmitterSource { object: object::MISS, texture, ..Zeroable::zeroed() }, 1.0);
            } else if brightness(light.color) > 0.0 {
                // A disk's irradiance has the cosine in it, whose mean is 1 − extent / 2.
                let color = light.color.map(|value| value / (1.0 - light.extent / 2.0));
                let extent = if light.extent < 1e-9 { 0.0 } else { light.extent };
                let (towards, flags, pmf) = (light.vector, light.flags, brightness(color));
                self.lights.suns.push(Sun { towards, extent, color, flags, cdf: 0.0, pmf });
            }
        }
        let (total, mut cdf) = (self.lights.suns.iter().map(|sun| sun.pmf).sum::<f32>(), 0.0);
        for sun in &mut self.lights.suns {
            (sun.cdf, sun.pmf) = (cdf, sun.pmf / total);
            cdf += sun.pmf;
        }
    }
}

pub fn brightness([red, green, blue]: [f32; 3]) -> f32 {
    (red + green + blue) / 3.0
}
