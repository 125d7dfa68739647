//! Decides which BVHs a scene's shapes go into.
//!
//! Meshes that are placed once are joined, in world space, under one BVH: the parts of a model overlap, and a
//! ray would otherwise enter each in turn. Those of a group are joined in its own space.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use glam::{DAffine3, DVec3};
use louver_kernel::layout::{Pbr, feature};
use louver_kernel::math::flag;
use louver_scene::math::Bounds;
use louver_scene::scene::{Instance, Material, Mesh, Rectangle, Scene, Sphere, proxies};

use super::blas::{Blas, Part};
use super::materials::features_of;
use super::once;
use super::points::Cloud;

/// A larger mesh keeps its own BVH, and so stores no attribute for the sake of a small neighbour.
const LARGEST_PART: usize = 1 << 22;

#[derive(Default)]
pub struct Arrangement<'a> {
    pub spheres: Vec<Sphere>,
    pub rectangles: Vec<Rectangle>,
    pub blases: Vec<Blas<'a>>,
    pub placed: Vec<Placed>,
    pub clouds: Vec<Cloud<'a>>,
    pub curves: Vec<Cloud<'a>>,
    /// Of the spheres, the rectangles, then the placed blases: their numbers in the scene, from 1.
    pub ids: Vec<u32>,
}

/// A copy of a BLAS.
pub struct Placed {
    pub blas: usize,
    /// From its stored positions to the scene.
    pub placement: DAffine3,
    /// Likewise while the shutter is open, if it moves.
    pub keys: Vec<DAffine3>,
    pub material: Option<u32>,
    pub bounds: Bounds,
}

/// A mesh, and its instances with their ids.
type Copies<'a, 'b> = (Part<'a>, &'b [(Instance, u32)]);

/// The ball and the square, once they are needed.
static PROXIES: [OnceLock<Mesh>; 2] = [const { OnceLock::new() }; 2];

impl<'a> Arrangement<'a> {
    pub fn new(scene: &'a Scene, materials: &[Pbr], origin: DVec3) -> Self {
        let mut all = Self::default();
        let replacements: Vec<_> = scene.materials.iter().map(needs_of).collect();
        let (ball, square) = (scene.meshes.len(), scene.meshes.len() + 1);
        let mut copies = vec![Vec::new(); square + 1];
        let mut proxy = |mesh: usize, transform, material: u32, id| {
            // Only a triangle can be found to touch another solid.
            let nests = mesh == square && materials[material as usize].features & feature::NESTS != 0;
            let is_outlined = mesh == square && scene.has_wireframe;
            let needed = replacements[material as usize] & !feature::EMITS != 0 || nests || is_outlined;
            copies[mesh].extend(
                needed.then_some((Instance { mesh: mesh as u32, transform, material: Some(material) }, id)),
            );
            needed
        };
        let mut ids = scene.ids();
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
        let mut placed = Vec::new();
        for (index, copies) in copies.iter().enumerate() {
            let first = first_material;
            first_material += scene.meshes.get(index).map_or(0, |mesh| mesh.materials.len() as u32);
            if copies.is_empty() {
                continue;
            }
            let (mesh, own): (&Mesh, _) = match scene.meshes.get(index) {
                Some(mesh) => (mesh, scene.materials_of(index).fold(0, |all, own| all | needs_of(own))),
                None => (once(&PROXIES[index - ball], [proxies::ball, proxies::square][index - ball]), 0),
            };
            if !mesh.radii.is_empty() {
                let list = if mesh.has_curves() { &mut all.curves } else { &mut all.clouds };
                list.extend(copies.iter().map(|&(copy, id)| Cloud {
                    mesh,
                    placement: copy.placement(mesh),
                    material: copy.material.unwrap_or(first),
                    keeps_colors: copy.material.is_none(),
                    needs_triangles: copy.material.map_or(own, |material| replacements[material as usize])
                        != 0,
                    id,
                }));
                continue;
            }
            let replaced = copies.iter().filter_map(|(copy, _)| Some(replacements[copy.material? as usize]));
            let needs =
                replaced.fold(own | flag(scene.has_wireframe, feature::WIREFRAME), |all, needs| all | needs);
            placed.extend((!mesh.bounds.is_empty()).then(|| (Part::new(mesh, first, needs), &copies[..])));
        }
        let apart = all.join_singles(scene, placed, origin);
        for (part, copies) in apart {
            for (copy, id) in copies {
                let (placement, bounds) = (copy.placement(part.mesh), copy.bounds(part.mesh));
                let keys = scene.trajectories.get(id).into_iter().flat_map(|trajectory| trajectory.0.iter());
                let at = |&key: &DAffine3| {
                    Instance { transform: copy.transform * key, ..*copy }.placement(part.mesh)
                };
                all.placed.push(Placed {
                    blas: all.blases.len(),
                    placement,
                    keys: keys.map(at).collect(),
                    material: copy.material,
                    bounds,
                });
                all.ids.push(*id);
            }
            all.blases.push(Blas::new(vec![part]));
        }
        all
    }

    /// Whether any instance moves or bends while the shutter is open.
    pub fn moves(&self) -> bool {
        self.placed.iter().any(|placed| !placed.keys.is_empty() || self.bends(placed))
    }

    pub fn bends(&self, placed: &Placed) -> bool {
        !self.blases[placed.blas].parts[0].mesh.poses.is_empty()
    }

    /// Returns the meshes that it leaves apart.
    fn join_singles<'b>(
        &mut self,
        scene: &Scene,
        mut meshes: Vec<Copies<'a, 'b>>,
        origin: DVec3,
    ) -> Vec<Copies<'a, 'b>> {
        let mut grouped = HashMap::new();
        for (index, group) in scene.groups.iter().enumerate() {
            let entry =
                |&(instance, within): &(u32, _)| (scene.instances[instance as usize].mesh, (index, within));
            grouped.extend(group.parts.iter().map(entry));
        }
        // Its group if it has one, and how it lies there.
        let single = |(part, copies): &Copies| {
            let &[(copy, id)] = *copies else { return None };
            let group = grouped.get(&copy.mesh);
            let transform = group.map_or(copy.transform, |group| group.1);
            let is_still = part.mesh.poses.is_empty() && !scene.trajectories.contains_key(&id);
            (part.mesh.triangles.len() <= LARGEST_PART && is_still)
                .then_some((group.map(|group| group.0), (Instance { transform, ..copy }, id)))
        };
        let mut counts = HashMap::new();
        meshes.iter().filter_map(single).for_each(|(group, _)| *counts.entry(group).or_insert(0) += 1);
        let mut joined = BTreeMap::<_, Vec<_>>::new();
        for mesh in meshes.extract_if(.., |mesh| single(mesh).is_some_and(|(group, _)| counts[&group] > 1)) {
            let (group, copy) = single(&mesh).expect("it was picked as one");
            joined.entry(group).or_default().push((mesh.0, copy));
        }
        for (group, singles) in joined {
            let bounds = singles
                .iter()
                .map(|(part, (copy, _))| copy.bounds(part.mesh))
                .fold(Bounds::EMPTY, Bounds::union);
            match group {
                Some(group) => {
                    self.join(singles, bounds, bounds.local_origin(), scene.groups[group].transform)
                }
                None => self.join(singles, bounds, origin, DAffine3::IDENTITY),
            }
        }
        meshes
    }

    /// `bounds` and `origin` are in the space of the `singles`, which `to_scene` leads from.
    fn join(
        &mut self,
        singles: Vec<(Part<'a>, (Instance, u32))>,
        bounds: Bounds,
        origin: DVec3,
        to_scene: DAffine3,
    ) {
        let parts = singles.into_iter().map(|(part, (copy, id))| {
            let transform = DAffine3::from_translation(-origin) * copy.placement(part.mesh);
            part.baked(transform, copy.material, id)
        });
        let blas = Blas::new(parts.collect());
        let (placement, bounds) =
            (to_scene * DAffine3::from_translation(origin), bounds.transformed(&to_scene));
        self.placed.push(Placed {
            blas: self.blases.len(),
            placement,
            keys: Vec::new(),
            material: None,
            bounds,
        });
        self.blases.push(blas);
        self.ids.push(0);
    }
}

/// Its features that need more of a surface than a position and a normal; and whether it emits.
fn needs_of(material: &Material) -> u32 {
    let textured = material.phong.texture.is_some() || !material.pbr.textures.is_empty();
    features_of(&material.pbr)
        & (feature::TEXTURED | feature::TANGENTS | feature::ALPHA_TEST | feature::EMITS)
        | flag(textured, feature::TEXTURED)
}
