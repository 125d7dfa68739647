//! Builds the shapes that a scene uses, each once, and places their copies.

mod dressing;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::f64::consts::PI;
use std::path::PathBuf;

use glam::{DAffine3, DMat3, DVec3};
use louver_scene::error::{Result, quoted};
use louver_scene::scene::{Instance, Mesh, Scene, Sphere, Trajectory, limits};
use rayon::prelude::*;

use self::dressing::{Look, look, needs_uvs};
use super::description::{Description, Placed, Shape, undefined};
use super::materials::Materials;
use super::media::Media;
use super::quadrics::Quadric;
use super::{displacement, meshes};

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
    media: &'a mut Media<'b>,
    scene: &'a mut Scene,
    gain: f64,
    /// The PLY files, each with the number of shapes that have yet to take it.
    files: HashMap<PathBuf, (Mesh, usize)>,
    /// By the index of the shape.
    paths: HashMap<usize, PathBuf>,
    meshes: HashMap<(Form, Look, bool), Option<u32>>,
    sphere_materials: HashMap<Look, u32>,
    stored_triangles: usize,
    /// By the index of the instance.
    trajectories: Vec<(usize, Trajectory)>,
    keys: usize,
}

pub fn build<'b>(
    materials: &mut Materials<'b, '_>,
    media: &mut Media<'b>,
    mirror: DAffine3,
    gain: f64,
    scene: &mut Scene,
) -> Result<()> {
    let description = materials.painter.description;
    let groups = groups(description)?;
    let mut builder = Builder {
        materials,
        media,
        trajectories: Vec::new(),
        keys: 0,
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
    for (shapes, used) in groups {
        let motion = used.map(|used| description.motion(&used.statement, used.transform));
        let outer = |share| motion.as_ref().map_or(mirror, |motion| mirror * motion(share));
        let moves = used.is_some_and(|used| description.ends.contains_key(&used.statement.serial));
        shapes.iter().try_for_each(|&shape| builder.place(shape, &outer, moves))?;
    }
    let first = builder.scene.spheres.len() + 1;
    scene.trajectories =
        builder.trajectories.into_iter().map(|(index, keys)| ((first + index) as u32, keys)).collect();
    Ok(())
}

/// The loose shapes, and those of each use of an object.
fn groups(description: &Description) -> Result<Vec<(&[usize], Option<&Placed>)>> {
    let (mut groups, mut count) = (vec![(&description.loose[..], None)], description.loose.len());
    for used in &description.uses {
        let (place, name) = (&used.statement.place, &used.statement.kind);
        let object = description
            .objects
            .find(name, &used.statement)
            .ok_or_else(|| undefined(place, "object", name))?;
        let shapes = description.members.get(&object.serial).map_or(&[][..], Vec::as_slice);
        count += shapes.len();
        limits::check_objects(count).map_err(|cause| place.error(cause))?;
        groups.push((shapes, Some(used)));
    }
    Ok(groups)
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

    fn is_reversed(&self, Shape { attributes, .. }: &Shape) -> bool {
        attributes.is_reversed
            != attributes.interface.as_ref().is_some_and(|own| self.media.is_inside_out(own))
    }

    /// `outer` applies after its own transform, at a share of the exposure.
    fn place(&mut self, index: usize, outer: &dyn Fn(f64) -> DAffine3, outer_moves: bool) -> Result<()> {
        let description = self.materials.painter.description;
        let shape = &description.shapes[index];
        let (statement, look) = (&shape.statement, look(shape, self.materials));
        let quadric = Quadric::read(statement)?;
        let size = quadric.as_ref().map_or(1.0, |quadric| quadric.size);
        let motion = description.motion(statement, shape.transform);
        let at = |share| outer(share) * motion(share) * DAffine3::from_scale(DVec3::splat(size));
        let (transform, moves) = (at(0.5), outer_moves || description.ends.contains_key(&statement.serial));
        if !moves
            && quadric.as_ref().is_some_and(Quadric::is_whole_sphere)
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
            let instance = instance.map_err(|cause| statement.place.error(cause))?;
            if let Some(instance) = instance.filter(|_| moves) {
                let steps = Trajectory::steps_for(|share| vec![at(share)]);
                self.keys += steps + 1;
                limits::check(self.keys, limits::KEYS, "keys of motion")
                    .map_err(|cause| statement.place.error(cause))?;
                let keys = Trajectory::of(&instance, (0..=steps).map(|step| at(step as f64 / steps as f64)));
                self.trajectories.extend(keys.map(|keys| (self.scene.instances.len(), keys)));
            }
            self.scene.instances.extend(instance);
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
                if needs_uvs(&material.pbr) || material.pbr.alpha < 1.0 {
                    return Ok(false);
                }
                self.scene.materials.push(material);
                *self.sphere_materials.entry(look).or_insert(self.scene.materials.len() as u32 - 1)
            }
        };
        let pbr = &self.scene.materials[material as usize].pbr;
        if self.is_reversed(shape) && (pbr.solid || !pbr.double_sided) {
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
            (_, "curve") => Ok(shape.curves.as_ref().map(|curves| curves.take().into_mesh())),
            (_, kind) => {
                self.materials
                    .painter
                    .context
                    .warn(&statement.place, format_args!("shapes of the kind {} are left out", quoted(kind)));
                statement.pass_over_all();
                Ok(None)
            }
        }
    }

    fn store(&mut self, mut mesh: Mesh, shape: &Shape, transform: DAffine3) -> Result<u32> {
        if shape.statement.kind == "plymesh" && shape.statement.get("displacement").is_some() {
            mesh = displacement::displace(
                &mut self.materials.painter,
                &shape.statement,
                mesh,
                transform.matrix3,
            )?;
        }
        self.stored_triangles += mesh.triangles.len() + mesh.radii.len();
        limits::check_triangles(self.stored_triangles).map_err(|cause| shape.statement.place.error(cause))?;
        let pieces = match shape.statement.kind.as_str() {
            _ if mesh.is_analytic => 1,
            "bilinearmesh" => shape.statement.get("indices").map_or(1, |indices| indices.numbers.len() / 4),
            _ => mesh.triangles.len(),
        };
        let mut material = self.dress(shape, || area(&mesh, transform.matrix3) / pieces as f64)?;
        mesh.uvs =
            needs_uvs(&material.pbr).then(|| mesh.uvs.take().unwrap_or_else(|| meshes::default_uvs(&mesh)));
        material.pbr.for_each_choice(&mut |pbr| {
            if self.materials.has_heights(pbr) {
                // pbrt moves a surface along its normal in the scene's units, after any scaling.
                let scale = f64::from(pbr.normal_scale)
                    / meshes::length_of_uvs(&mesh, area(&mesh, transform.matrix3));
                pbr.normal_scale = if scale.is_finite() { scale.clamp(-1e6, 1e6) as f32 } else { 0.0 };
            }
        });
        if mesh.normals.is_some() || self.is_reversed(shape) {
            meshes::orient(&mut mesh, self.is_reversed(shape));
        }
        self.scene.meshes.push(Mesh { materials: vec![material], ..mesh }.into());
        Ok(self.scene.meshes.len() as u32 - 1)
    }
}
