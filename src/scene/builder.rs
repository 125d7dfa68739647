//! Scenes from arrays.

use std::fmt::Display;

use bytemuck::NoUninit;
use glam::{DAffine3, DVec3, Vec3};
use louver_scene::error::quoted;
use louver_scene::scene::{self as description, Rectangle, Sphere, limits};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Environment, Light, Material, Medium, Mesh, Scene};
use crate::{Error, ErrorKind, Integrator, Result, Settings, Sources};

/// Makes a [`Scene`] in memory. Each step checks what it is given, and changes nothing if it fails.
///
/// With no lights and no environment, the scene gets the studio. [`Scene::apply`] sets its camera and its settings.
/// The ids of its shapes count from 1: the spheres, then the rectangles, then the instances.
///
/// ```
/// use louver::{Instance, Material, Mesh, SceneBuilder};
///
/// let mut builder = SceneBuilder::new();
/// let red = builder.add_material(&Material::matte([0.8, 0.1, 0.1]))?;
/// let corners = vec![[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]];
/// let square = builder.add_mesh(Mesh::new(corners, vec![[0, 1, 2], [0, 2, 3]]).made_of(red))?;
/// builder.add_instance(Instance::of(square).named("near"))?;
/// builder.add_instance(Instance::of(square).moved_by([0.0, 0.0, -2.0]).named("far"))?;
///
/// let scene = builder.build();
/// assert_eq!((scene.census().triangles, scene.id_of("far")), (4, Some(2)));
/// # Ok::<(), louver::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SceneBuilder {
    scene: description::Scene,
    /// Of the spheres, the rectangles and the instances.
    names: [Vec<String>; 3],
    triangles: usize,
    /// Of all that was added, so that a checkpoint of another scene is refused.
    hash: u64,
    sources: Sources,
}

/// A material of the [`SceneBuilder`] that gave it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, NoUninit)]
#[repr(transparent)]
pub struct MaterialId(u32);

/// A mesh of the [`SceneBuilder`] that gave it out. Only its instances are seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId(u32);

impl MaterialId {
    pub(super) fn among(self, materials: &[description::Material]) -> std::result::Result<u32, String> {
        ((self.0 as usize) < materials.len())
            .then_some(self.0)
            .ok_or_else(|| "its material is of another builder".into())
    }
}

/// A placed copy of a mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Instance {
    /// For [`Scene::id_of`] and [`Scene::name_of`].
    pub name: String,
    /// Its triangles are stored once, however many instances it has.
    pub mesh: MeshId,
    /// The first three rows of the matrix from the mesh to the scene.
    pub transform: [[f64; 4]; 3],
    /// Replaces the mesh's own materials and colours.
    pub material: Option<MaterialId>,
}

impl Instance {
    pub(super) const IDENTITY: [[f64; 4]; 3] =
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

    /// Where the mesh's own coordinates put it.
    pub fn of(mesh: MeshId) -> Self {
        Self { name: String::new(), mesh, transform: Self::IDENTITY, material: None }
    }

    /// After any other transform.
    #[must_use]
    pub fn moved_by(mut self, offset: [f64; 3]) -> Self {
        self.transform.iter_mut().zip(offset).for_each(|(row, step)| row[3] += step);
        self
    }

    /// With this name.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }
}

pub(super) fn point(point: [f64; 3]) -> std::result::Result<DVec3, String> {
    let outside = || format!("{point:?} is not finite or is past the limit of ±{:e}", limits::COORDINATE);
    Some(point.into()).filter(|&point| limits::holds(point)).ok_or_else(outside)
}

pub(super) fn affine(rows: [[f64; 4]; 3]) -> DAffine3 {
    DAffine3::from_cols_array_2d(&[0, 1, 2, 3].map(|column| rows.map(|row| row[column])))
}

/// For what is wrong with the thing of this `kind` that would have had this `index`.
fn fault(kind: &str, index: usize, name: &str, cause: impl Display) -> Error {
    let name = if name.is_empty() { index.to_string() } else { quoted(name) };
    Error::new(ErrorKind::Input, format_args!("{kind} {name}: {cause}"))
}

impl Default for SceneBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl SceneBuilder {
    /// An empty one.
    pub fn new() -> Self {
        let scene = description::Scene {
            environment: description::Environment::StudioUnlessLit,
            ..Default::default()
        };
        Self { scene, names: Default::default(), triangles: 0, hash: 0, sources: Sources::default() }
    }

    /// For any number of shapes.
    pub fn add_material(&mut self, material: &Material) -> Result<MaterialId> {
        let index = self.scene.materials.len();
        let lowered = material.lower().map_err(|cause| fault("material", index, &material.name, cause))?;
        let mut values = material.clone();
        let textures = std::mem::take(&mut values.textures);
        let textures = textures.iter().map(|(slot, texture)| Ok((slot, texture.sources.digest()?)));
        self.note(&(values, textures.collect::<Result<Vec<_>>>()?));
        self.scene.materials.push(lowered);
        Ok(MaterialId(index as u32))
    }

    /// [`Self::add_instance`] then places it.
    pub fn add_mesh(&mut self, mesh: Mesh) -> Result<MeshId> {
        let (index, triangles) = (self.scene.meshes.len(), self.triangles + mesh.triangles.len());
        let hash = mesh.arrays().into_iter().fold(self.hash, |hash, bytes| xxh3_64_with_seed(bytes, hash));
        let hash = mesh
            .origin
            .iter()
            .filter(|&&x| x != 0.0)
            .fold(hash, |hash, x| xxh3_64_with_seed(&x.to_le_bytes(), hash));
        let lowered = limits::check_triangles(triangles).and_then(|()| mesh.lower(&self.scene.materials));
        self.scene.meshes.push(lowered.map_err(|cause| fault("mesh", index, "", cause))?.into());
        (self.hash, self.triangles) = (hash, triangles);
        Ok(MeshId(index as u32))
    }

    /// One that has no area, as with a scale of zero, is left out.
    pub fn add_instance(&mut self, instance: Instance) -> Result<()> {
        let Instance { name, mesh: MeshId(mesh), transform: rows, material } = instance;
        let transform = affine(rows);
        let placed = self.check_room().and_then(|()| {
            let material = material.map(|id| id.among(&self.scene.materials)).transpose()?;
            let stored = self.scene.meshes.get(mesh as usize).ok_or("its mesh is of another builder")?;
            description::Instance { mesh, transform, material }.tamed(stored)
        });
        if let Some(placed) =
            placed.map_err(|cause| fault("instance", self.scene.instances.len(), &name, cause))?
        {
            self.note(&placed);
            self.scene.instances.push(placed);
            self.names[2].push(name);
        }
        Ok(())
    }

    /// An exact sphere. The name may be empty.
    pub fn add_sphere(
        &mut self,
        name: &str,
        center: [f64; 3],
        radius: f64,
        material: MaterialId,
    ) -> Result<()> {
        let sphere = self.check_room().and_then(|()| {
            let radius = super::shape::radius(radius)?;
            Ok(Sphere { center: point(center)?, radius, material: material.among(&self.scene.materials)? })
        });
        let sphere = sphere.map_err(|cause| fault("sphere", self.scene.spheres.len(), name, cause))?;
        self.note(&sphere);
        self.scene.spheres.push(sphere);
        self.names[0].push(name.into());
        Ok(())
    }

    /// The parallelogram that two `edges` span from `corner`. They turn anticlockwise, seen from its front.
    pub fn add_rectangle(
        &mut self,
        name: &str,
        corner: [f64; 3],
        edges: [[f64; 3]; 2],
        material: MaterialId,
    ) -> Result<()> {
        let rectangle = self.check_room().and_then(|()| {
            let edges = [point(edges[0])?, point(edges[1])?];
            edges[0].cross(edges[1]).try_normalize().ok_or("it has no area")?;
            Ok(Rectangle { corner: point(corner)?, edges, material: material.among(&self.scene.materials)? })
        });
        let rectangle =
            rectangle.map_err(|cause| fault("rectangle", self.scene.rectangles.len(), name, cause))?;
        self.note(&rectangle);
        self.scene.rectangles.push(rectangle);
        self.names[1].push(name.into());
        Ok(())
    }

    /// It casts shadows.
    pub fn add_light(&mut self, light: Light) -> Result<()> {
        let lowered = light.lower().map_err(|cause| fault("light", self.scene.lights.len(), "", cause))?;
        self.note(&light);
        self.scene.lights.push(lowered);
        Ok(())
    }

    /// By default it is black if the scene's own lights light it, and else the studio.
    pub fn set_environment(&mut self, environment: &Environment) -> Result<()> {
        (self.scene.environment, self.sources) = environment.resolve()?;
        Ok(())
    }

    /// Fills the space outside all solids.
    pub fn set_medium(&mut self, medium: &Medium) -> Result<()> {
        self.scene.medium = Some(medium.lower().map_err(|cause| Error::new(ErrorKind::Input, cause))?);
        self.note(medium);
        Ok(())
    }

    /// With the default settings, and a camera that frames it.
    pub fn build(mut self) -> Scene {
        self.scene.deepen_paths();
        let mut sources = Sources::of_arrays("the scene's arrays", self.hash);
        sources.put("environment", &self.sources);
        let names =
            (1..).zip(self.names.iter().flatten()).map(|(id, name)| (id..id + 1, name.as_str())).collect();
        Scene { contents: description::Scene { names, ..self.scene }, sources, ..Scene::default() }
    }

    fn check_room(&self) -> std::result::Result<(), String> {
        limits::check_objects(self.names.iter().map(Vec::len).sum::<usize>() + 1)
    }

    fn note(&mut self, added: &impl std::fmt::Debug) {
        self.hash = xxh3_64_with_seed(format!("{added:?}").as_bytes(), self.hash);
    }
}

impl Scene {
    /// One grey mesh under a white environment, set for the Whitted integrator. Each triangle is three corners,
    /// anticlockwise from its front.
    pub fn from_triangles(triangles: &[[[f32; 3]; 3]]) -> Result<Self> {
        let bad = |cause: String| Error::new(ErrorKind::Input, cause);
        if triangles.len() > limits::TRIANGLES {
            return Err(bad(format!("the mesh is past the limit of {} triangles", limits::TRIANGLES)));
        }
        let corners: &[Vec3] = bytemuck::cast_slice(triangles);
        let contents = description::Scene {
            meshes: vec![description::Mesh::of_corners(corners.to_vec()).map_err(bad)?.into()],
            instances: vec![description::Instance::of(0)],
            environment: description::Environment::Uniform([1.0; 3]),
            settings: Settings::of(Integrator::Whitted),
            ..Default::default()
        };
        let sources =
            Sources::of_arrays("the scene's arrays", xxh3_64_with_seed(bytemuck::cast_slice(corners), 0));
        Ok(Self { contents, sources, ..Self::default() })
    }
}
