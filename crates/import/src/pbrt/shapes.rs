//! Builds the shapes that a scene uses, each once, and places their copies.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::f64::consts::PI;
use std::path::PathBuf;

use glam::{DAffine3, DMat3, DVec3};
use louver_scene::error::{Result, quoted};
use louver_scene::scene::{AlphaMode, Instance, Material, Mesh, Scene, Slot, Sphere, limits};
use rayon::prelude::*;

use super::description::{Description, Shape, undefined};
use super::materials::Materials;
use super::paint::Paint;
use super::quadrics::Quadric;
use super::statement::Statement;
use super::{lights, media, meshes};

/// Shapes with equal looks can share a material: the serials of the statements that make it up.
type Look = [Option<usize>; 4];

/// What shapes must have in common to share a mesh, besides their look and whether they are reversed.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    File(PathBuf),
    Quadric(String),
    /// The serial of the shape, which holds its own points.
    Own(usize),
}

struct Builder<'a, 'b, 'c> {
    materials: &'a mut Materials<'b, 'c>,
    scene: &'a mut Scene,
    gain: f64,
    /// The PLY files, each with the number of shapes that have yet to take it.
    files: HashMap<PathBuf, (Mesh, usize)>,
    /// By the index of the shape.
    paths: HashMap<usize, PathBuf>,
    meshes: HashMap<(Form, Look, bool), Option<u32>>,
    sphere_materials: HashMap<Look, u32>,
    stored_triangles: usize,
}

pub fn build(materials: &mut Materials, mirror: DAffine3, gain: f64, scene: &mut Scene) -> Result<()> {
    let description = materials.painter.description;
    let groups = groups(description)?;
    let mut builder = Builder {
        materials,
        scene,
        gain,
        files: HashMap::new(),
        paths: HashMap::new(),
        meshes: HashMap::new(),
        sphere_materials: HashMap::new(),
        stored_triangles: 0,
    };
    let mut used = BTreeSet::new();
    used.extend(groups.iter().flat_map(|(shapes, _)| *shapes).copied());
    builder.read_files(&used)?;
    builder.count_ahead(&used)?;
    for (shapes, transform) in groups {
        shapes.iter().try_for_each(|&shape| builder.place(shape, mirror * transform))?;
    }
    Ok(())
}

/// The loose shapes, and those of each use of an object, with the transform that applies after their own.
fn groups(description: &Description) -> Result<Vec<(&[usize], DAffine3)>> {
    let (mut groups, mut count) =
        (vec![(&description.loose[..], DAffine3::IDENTITY)], description.loose.len());
    for used in &description.uses {
        let (place, name) = (&used.statement.place, &used.statement.kind);
        let object = description
            .objects
            .find(name, &used.statement)
            .ok_or_else(|| undefined(place, "object", name))?;
        let shapes = description.members.get(&object.serial).map_or(&[][..], Vec::as_slice);
        count += shapes.len();
        limits::check_objects(count).map_err(|cause| place.error(cause))?;
        groups.push((shapes, used.transform));
    }
    Ok(groups)
}

fn look(shape: &Shape, materials: &Materials) -> Look {
    let (attributes, description) = (&shape.attributes, materials.painter.description);
    let named = |statement: &Statement| {
        let is_named = statement.place.text() == "NamedMaterial";
        description
            .materials
            .find(&statement.kind, statement)
            .filter(|_| is_named)
            .map_or(statement.serial, |found| found.serial)
    };
    let has_power = attributes.emitter.as_ref().is_some_and(|light| light.get("power").is_some());
    [
        attributes.material.as_deref().map(named),
        attributes.emitter.as_ref().map(|statement| statement.serial),
        attributes.inside.as_ref().map(|statement| statement.serial),
        (has_power || shape.statement.get("alpha").is_some()).then_some(shape.statement.serial),
    ]
}

/// The factor by which `matrix` scales, if it keeps spheres round.
fn even_scale(matrix: DMat3) -> Option<f64> {
    let square = matrix.transpose() * matrix;
    square
        .abs_diff_eq(DMat3::IDENTITY * square.x_axis.x, 1e-5 * square.x_axis.x)
        .then(|| square.x_axis.x.sqrt())
}

fn area(mesh: &Mesh, matrix: DMat3) -> f64 {
    let corners = (0..mesh.triangles.len())
        .map(|triangle| mesh.vertices(triangle).map(|vertex| matrix * vertex.as_dvec3()));
    corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

impl Builder<'_, '_, '_> {
    fn read_files(&mut self, used: &BTreeSet<usize>) -> Result<()> {
        let painter = &self.materials.painter;
        let mut users = BTreeMap::<_, usize>::new();
        for (index, shape) in used.iter().map(|&index| (index, &painter.description.shapes[index].statement))
        {
            if shape.kind == "plymesh" {
                let name = shape.require("filename")?;
                let path = painter.context.find(&name.place, name.string()?)?;
                *users.entry(path.clone()).or_default() += 1;
                self.paths.insert(index, path);
            }
        }
        let resolver = painter.context.assets.resolver.clone();
        let read: Vec<_> = users
            .into_par_iter()
            .map(|(path, users)| meshes::ply(&path, &resolver).map(|read| (path, read, users)))
            .collect();
        for read in read {
            let (path, (mesh, flaws), users) = read?;
            flaws.report(
                usize::from(!mesh.bounds.is_empty()),
                &mut self.materials.painter.context.assets.warnings,
            )?;
            self.files.insert(path, (mesh, users));
        }
        Ok(())
    }

    fn form(&self, index: usize, quadric: &Option<Quadric>) -> Form {
        match (quadric, self.paths.get(&index)) {
            (Some(quadric), _) => Form::Quadric(quadric.form()),
            (_, Some(path)) => Form::File(path.clone()),
            _ => Form::Own(self.materials.painter.description.shapes[index].statement.serial),
        }
    }

    /// Checks the limit on triangles against the shapes that make many from one line, before any is built.
    fn count_ahead(&self, used: &BTreeSet<usize>) -> Result<()> {
        let (mut seen, mut total) = (HashSet::new(), 0);
        for &index in used {
            let shape = &self.materials.painter.description.shapes[index];
            let quadric = Quadric::read(&shape.statement)?;
            let triangles = match (&quadric, self.paths.get(&index)) {
                (Some(quadric), _) if !quadric.is_whole_sphere() => quadric.triangle_count(),
                (_, Some(path)) => self.files[path].0.triangles.len(),
                _ if shape.statement.kind == "loopsubdiv" => meshes::subdivision(&shape.statement)?.1,
                _ => continue,
            };
            if seen.insert((
                self.form(index, &quadric),
                look(shape, self.materials),
                shape.attributes.is_reversed,
            )) {
                total += triangles;
                limits::check_triangles(total).map_err(|cause| shape.statement.place.error(cause))?;
            }
        }
        Ok(())
    }

    fn place(&mut self, index: usize, outer: DAffine3) -> Result<()> {
        let shape = &self.materials.painter.description.shapes[index];
        let (statement, look) = (&shape.statement, look(shape, self.materials));
        let quadric = Quadric::read(statement)?;
        let size = quadric.as_ref().map_or(1.0, |quadric| quadric.size);
        let transform = outer * shape.transform * DAffine3::from_scale(DVec3::splat(size));
        if quadric.as_ref().is_some_and(Quadric::is_whole_sphere)
            && self.place_sphere(shape, look, transform)?
        {
            return Ok(());
        }

        let key = (self.form(index, &quadric), look, shape.attributes.is_reversed);
        let mesh = match self.meshes.get(&key) {
            Some(&mesh) => mesh,
            None => {
                let geometry = self.geometry(shape, &key.0, quadric)?;
                let mesh = geometry.map(|geometry| self.store(geometry, shape, transform)).transpose()?;
                *self.meshes.entry(key).or_insert(mesh)
            }
        };
        if let Some(mesh) = mesh {
            let instance =
                Instance { transform, ..Instance::of(mesh) }.tamed(&self.scene.meshes[mesh as usize]);
            self.scene.instances.extend(instance.map_err(|cause| statement.place.error(cause))?);
        }
        self.materials.painter.context.finish(statement);
        Ok(())
    }

    /// Returns whether an exact sphere can stand for `shape`. Ours cannot be turned, or turned inside out.
    fn place_sphere(&mut self, shape: &Shape, look: Look, transform: DAffine3) -> Result<bool> {
        let Some(radius) = even_scale(transform.matrix3) else { return Ok(false) };
        let material = match self.sphere_materials.get(&look) {
            Some(&material) => material,
            None => {
                let material = self.dress(shape, || 4.0 * PI * radius * radius)?;
                if !material.pbr.textures.is_empty()
                    || material.pbr.anisotropy > 0.0
                    || material.pbr.alpha < 1.0
                {
                    return Ok(false);
                }
                self.scene.materials.push(material);
                *self.sphere_materials.entry(look).or_insert(self.scene.materials.len() as u32 - 1)
            }
        };
        let pbr = &self.scene.materials[material as usize].pbr;
        if shape.attributes.is_reversed && (pbr.solid || !pbr.double_sided) {
            return Ok(false);
        }
        let sphere = Sphere { center: transform.translation, radius, material };
        if !transform.is_finite() || sphere.bounds().reach() > limits::COORDINATE {
            return Err(shape
                .statement
                .place
                .error(format_args!("it lies past the limit of ±{:e}", limits::COORDINATE)));
        }
        self.scene.spheres.extend((radius >= limits::COORDINATE.recip()).then_some(sphere));
        self.materials.painter.context.finish(&shape.statement);
        Ok(true)
    }

    fn geometry(&mut self, shape: &Shape, form: &Form, quadric: Option<Quadric>) -> Result<Option<Mesh>> {
        let statement = &shape.statement;
        if let Form::File(path) = form {
            return Ok(match self.files.get_mut(path) {
                Some((mesh, users @ 2..)) => {
                    *users -= 1;
                    Some(mesh.clone())
                }
                _ => self.files.remove(path).map(|(mesh, _)| mesh),
            });
        }
        match (quadric, statement.kind.as_str()) {
            (Some(quadric), _) => quadric.mesh().map_err(|cause| statement.place.error(cause)).map(Some),
            (_, "trianglemesh") => meshes::triangles(statement).map(Some),
            (_, "bilinearmesh") => meshes::bilinear(statement).map(Some),
            (_, "loopsubdiv") => meshes::subdivided(statement).map(Some),
            (_, kind) => {
                let hair = if kind == "curve" { ", as in hair," } else { "" };
                self.materials.painter.context.warn(
                    &statement.place,
                    format_args!("shapes of the kind {}{hair} are left out", quoted(kind)),
                );
                statement.pass_over_all();
                Ok(None)
            }
        }
    }

    fn store(&mut self, mut mesh: Mesh, shape: &Shape, transform: DAffine3) -> Result<u32> {
        self.stored_triangles += mesh.triangles.len();
        limits::check_triangles(self.stored_triangles).map_err(|cause| shape.statement.place.error(cause))?;
        let pieces = match shape.statement.kind.as_str() {
            _ if mesh.is_analytic => 1,
            "bilinearmesh" => shape.statement.get("indices").map_or(1, |indices| indices.numbers.len() / 4),
            _ => mesh.triangles.len(),
        };
        let mut material = self.dress(shape, || area(&mesh, transform.matrix3) / pieces as f64)?;
        let needs_uvs = !material.pbr.textures.is_empty() || material.pbr.anisotropy > 0.0;
        mesh.uvs = needs_uvs.then(|| mesh.uvs.take().unwrap_or_else(|| meshes::default_uvs(&mesh)));
        if self.materials.has_heights(&material) {
            // pbrt moves a surface along its normal in the scene's units, after any scaling.
            let length = meshes::length_of_uvs(&mesh, area(&mesh, transform.matrix3));
            let scale = f64::from(material.pbr.normal_scale) / length;
            material.pbr.normal_scale = if scale.is_finite() { scale.clamp(-1e6, 1e6) as f32 } else { 0.0 };
        }
        if mesh.normals.is_some() || shape.attributes.is_reversed {
            meshes::orient(&mut mesh, shape.attributes.is_reversed);
        }
        self.scene.meshes.push(Mesh { materials: vec![material], ..mesh }.into());
        Ok(self.scene.meshes.len() as u32 - 1)
    }

    /// The material of `shape`, with its emission, its alpha and its medium.
    fn dress(&mut self, shape: &Shape, area: impl FnOnce() -> f64) -> Result<Material> {
        let Material { name, mut pbr, .. } = self.materials.get(shape.attributes.material.as_deref())?;
        let painter = &mut self.materials.painter;
        if let Some(light) = &shape.attributes.emitter {
            lights::emit(painter, light, self.gain, area, &mut pbr)?;
        }
        if let Some(interface) = &shape.attributes.inside {
            media::fill(painter, interface, &mut pbr)?;
        }
        let alpha = painter.number(&shape.statement, "alpha", 1.0)?;
        alpha.times(&Paint::of(&pbr, Slot::Alpha)).apply(&mut pbr, Slot::Alpha, 1.0);
        painter.count_baked(&shape.statement, pbr.textures.iter().map(|(_, map)| map))?;
        pbr.shines_unseen = pbr.alpha == 0.0 && pbr.texture(Slot::Alpha).is_none();
        let is_opaque = pbr.alpha == 1.0 && pbr.texture(Slot::Alpha).is_none();
        pbr.alpha_mode = if is_opaque { AlphaMode::Opaque } else { AlphaMode::Blend };
        Ok(Material::from(pbr).named(name))
    }
}
