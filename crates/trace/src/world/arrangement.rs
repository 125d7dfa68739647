//! Decides which BVHs a scene's shapes go into.
//!
//! Meshes that are placed once are joined, in world space, under one BVH: the parts of a model overlap, and a
//! ray would otherwise enter each in turn.

use std::cell::OnceCell;

use glam::{DAffine3, DVec3};
use louver_kernel::layout::{Pbr, feature};
use louver_kernel::math::flag;
use louver_scene::math::Bounds;
use louver_scene::scene::{Instance, Material, Mesh, Rectangle, Scene, Sphere};

use super::blas::{Blas, Part};
use super::materials::features_of;
use super::proxies;

/// A larger mesh keeps its own BVH, and so stores no attribute for the sake of a small neighbour.
const LARGEST_PART: usize = 1 << 22;

pub struct Arrangement<'a> {
    pub spheres: Vec<Sphere>,
    pub rectangles: Vec<Rectangle>,
    pub blases: Vec<Blas<'a>>,
    pub placed: Vec<Placed>,
    /// Of the spheres, the rectangles, then the placed blases: their numbers in the scene, from 1.
    pub ids: Vec<u32>,
}

/// A copy of a BLAS.
pub struct Placed {
    pub blas: usize,
    /// From its stored positions to the scene.
    pub placement: DAffine3,
    pub material: Option<u32>,
    pub bounds: Bounds,
}

/// The ball and the square, if they are needed.
pub type Proxies = [OnceCell<Mesh>; 2];

impl<'a> Arrangement<'a> {
    pub fn new(scene: &'a Scene, materials: &[Pbr], origin: DVec3, proxies: &'a Proxies) -> Self {
        let mut all =
            Self { spheres: vec![], rectangles: vec![], blases: vec![], placed: vec![], ids: vec![] };
        let replacements: Vec<_> = scene.materials.iter().map(needs_of).collect();
        let (ball, square) = (scene.meshes.len(), scene.meshes.len() + 1);
        let mut copies = vec![Vec::new(); square + 1];
        let mut proxy = |mesh: usize, transform, material: u32, id| {
            // Only a triangle can be found to touch another solid.
            let nests = mesh == square && materials[material as usize].features & feature::NESTS != 0;
            let needed = replacements[material as usize] & !feature::EMITS != 0 || nests;
            copies[mesh].extend(
                needed.then_some((Instance { mesh: mesh as u32, transform, material: Some(material) }, id)),
            );
            needed
        };
        let mut ids = 1..;
        for (sphere, id) in scene.spheres.iter().zip(&mut ids) {
            if !proxy(ball, proxies::ball_to(sphere), sphere.material, id) {
                all.spheres.push(*sphere);
                all.ids.push(id);
            }
        }
        for (rectangle, id) in scene.rectangles.iter().zip(&mut ids) {
            if !proxy(square, proxies::square_to(rectangle), rectangle.material, id) {
                all.rectangles.push(*rectangle);
                all.ids.push(id);
            }
        }
        scene
            .instances
            .iter()
            .zip(ids)
            .for_each(|(instance, id)| copies[instance.mesh as usize].push((*instance, id)));

        let mut first_material = scene.materials.len() as u32;
        let mut groups = Vec::new();
        for (index, copies) in copies.iter().enumerate() {
            let first = first_material;
            first_material += scene.meshes.get(index).map_or(0, |mesh| mesh.materials.len() as u32);
            if copies.is_empty() {
                continue;
            }
            let mesh = scene.meshes.get(index).unwrap_or_else(|| {
                proxies[index - ball].get_or_init([proxies::ball, proxies::square][index - ball])
            });
            let replaced = copies.iter().filter_map(|(copy, _)| Some(replacements[copy.material? as usize]));
            let needs = mesh.materials.iter().map(needs_of).chain(replaced).fold(0, |all, needs| all | needs);
            groups.extend((!mesh.bounds.is_empty()).then(|| (Part::new(mesh, first, needs), copies)));
        }
        let is_single =
            |(part, copies): &(Part, &Vec<_>)| copies.len() == 1 && part.mesh.triangles.len() <= LARGEST_PART;
        if groups.iter().filter(|group| is_single(group)).count() > 1 {
            let singles =
                groups.extract_if(.., |group| is_single(group)).map(|(part, copies)| (part, copies[0]));
            all.join(singles, origin);
        }
        for (part, copies) in groups {
            for (copy, id) in copies {
                let (placement, bounds) = (copy.placement(part.mesh), copy.bounds(part.mesh));
                all.placed.push(Placed {
                    blas: all.blases.len(),
                    placement,
                    material: copy.material,
                    bounds,
                });
                all.ids.push(*id);
            }
            all.blases.push(Blas::new(vec![part]));
        }
        all
    }

    fn join(&mut self, singles: impl Iterator<Item = (Part<'a>, (Instance, u32))>, origin: DVec3) {
        let mut bounds = Bounds::EMPTY;
        let parts = singles.map(|(part, (copy, id))| {
            bounds = bounds.union(copy.bounds(part.mesh));
            let transform = DAffine3::from_translation(-origin) * copy.placement(part.mesh);
            part.baked(transform, copy.material, id)
        });
        let blas = Blas::new(parts.collect());
        let placement = DAffine3::from_translation(origin);
        self.placed.push(Placed { blas: self.blases.len(), placement, material: None, bounds });
        self.blases.push(blas);
        self.ids.push(0);
    }
}

/// Its features that need more of a surface than a position and a normal; and whether it emits.
fn needs_of(material: &Material) -> u32 {
    let textured = material.phong.texture.is_some() || !material.pbr.textures.is_empty();
    features_of(&material.pbr) & (feature::TANGENTS | feature::ALPHA_TEST | feature::EMITS)
        | flag(textured, feature::TEXTURED)
}
