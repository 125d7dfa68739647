//! The `[[shapes]]` of a scene file.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, EulerRot};
use louver_scene::error::Result;
use louver_scene::scene::{Instance, Material, Mesh, Pbr, Rectangle, Scene, Sphere, limits};

use super::curves;
use super::keys::{self, Normals};
use super::media::Media;
use super::table::Table;
use super::value::Value;
use crate::assets::Assets;
use crate::formats;
use crate::resolver::Kind;

const DEFAULT_CREASE_DEGREES: f32 = 50.0;

/// Adds `shapes` to `scene`, whose materials have `material_names`.
pub fn read(
    shapes: &[Table],
    material_names: &[&str],
    media: &Media,
    scene: &mut Scene,
    assets: &mut Assets,
) -> Result<()> {
    let materials = material_names.iter().copied().zip(0..).collect();
    let mut reader = Reader {
        scene,
        assets,
        material_names,
        materials,
        media,
        filled: HashMap::new(),
        plain: None,
        meshes: HashMap::new(),
        triangles: 0,
        files: Vec::new(),
    };
    let kinds = shapes.iter().map(|shape| shape.kind(&keys::SHAPE, None)).collect::<Result<Vec<_>>>()?;
    // A few lines can ask for many copies, so all are counted before any is made.
    let mut objects = 0usize;
    for (shape, &kind) in shapes.iter().zip(&kinds) {
        objects = objects.saturating_add(if matches!(kind, "sphere" | "rectangle") {
            1
        } else {
            reader.count_instances(shape)?
        });
        limits::check_objects(objects).map_err(|cause| shape.error(cause))?;
    }
    shapes.iter().zip(kinds).try_for_each(|(shape, kind)| match kind {
        "sphere" => reader.sphere(shape),
        "rectangle" => reader.rectangle(shape),
        kind => reader.mesh(shape, kind),
    })?;
    let first = (reader.scene.spheres.len() + reader.scene.rectangles.len()) as u32 + 1;
    let named = reader.files.iter().map(|(own, name)| (first + own.start..first + own.end, name.as_str()));
    reader.scene.names = named.collect();
    Ok(())
}

/// A file, its normals, and the bits of the crease angle and of the sizes of points and curves.
type MeshKey = (PathBuf, Normals, u32, [Option<u64>; 2]);

struct Reader<'a> {
    scene: &'a mut Scene,
    assets: &'a mut Assets,
    material_names: &'a [&'a str],
    materials: HashMap<&'a str, u32>,
    media: &'a Media<'a>,
    /// By the index of a material, if there is a surface, and that of the medium inside.
    filled: HashMap<(Option<u32>, Option<usize>), u32>,
    /// The material of spheres and rectangles that name none.
    plain: Option<u32>,
    /// So that each is stored once.
    meshes: HashMap<MeshKey, Vec<Instance>>,
    triangles: usize,
    /// The instances of each mesh, and the name of its file.
    files: Vec<(Range<u32>, String)>,
}

impl Reader<'_> {
    fn count_instances(&mut self, shape: &Table) -> Result<usize> {
        let listed = shape.optional("instances", Value::tables)?.map_or(1, |copies| copies.len());
        let copies = repeats(shape)?.iter().fold(listed, |total, &(count, _)| total.saturating_mul(count));
        // With too many copies already, the file is not worth reading.
        Ok(if copies > limits::OBJECTS || shape.get("file").is_none() {
            copies
        } else {
            copies * self.load(shape)?.len().max(1)
        })
    }

    /// With the medium inside it. `table` has the first word, and then `outer`.
    fn named_material(&mut self, table: &Table, outer: &Table) -> Result<Option<u32>> {
        let (name, medium) = (
            table.get("material").or(outer.get("material")),
            self.media.named_by(table)?.or(self.media.named_by(outer)?),
        );
        let own = match name.map(|value| value.string().map(|name| (value, name))).transpose()? {
            Some((_, name)) if self.materials.contains_key(name) => Some(self.materials[name]),
            None if medium.is_none() => return Ok(None),
            None | Some((_, "none")) => None,
            Some((value, _)) => return Err(value.unknown(self.material_names.iter().copied())),
        };
        if own.is_some() && medium.is_none() {
            return Ok(own);
        }
        let (materials, interior) = (&mut self.scene.materials, medium.map(|(_, medium)| medium.clone()));
        Ok(Some(*self.filled.entry((own, medium.map(|(index, _)| index))).or_insert_with(|| {
            let mut material =
                own.map_or_else(|| Pbr::boundary(None).into(), |own| materials[own as usize].clone());
            (material.pbr.interior, material.pbr.solid) = (interior, true);
            materials.push(material);
            materials.len() as u32 - 1
        })))
    }

    fn material_or_plain(&mut self, table: &Table) -> Result<u32> {
        Ok(self.named_material(table, table)?.unwrap_or_else(|| {
            *self.plain.get_or_insert_with(|| {
                self.scene.materials.push(Material::clay());
                self.scene.materials.len() as u32 - 1
            })
        }))
    }

    fn sphere(&mut self, shape: &Table) -> Result<()> {
        let (center, radius) = (shape.require("center")?.point()?, shape.require("radius")?.length()?);
        let material = self.material_or_plain(shape)?;
        self.scene.spheres.push(Sphere { center, radius, material });
        Ok(())
    }

    fn rectangle(&mut self, shape: &Table) -> Result<()> {
        let (corner, value) = (shape.require("corner")?.point()?, shape.require("edges")?);
        let edges: [DVec3; 2] = value.array("vectors", Value::point)?;
        if edges[0].cross(edges[1]).length() < limits::COORDINATE.powi(-2) {
            return Err(value.must_be("two vectors that are neither zero nor parallel"));
        }
        let material = self.material_or_plain(shape)?;
        self.scene.rectangles.push(Rectangle { corner, edges, material });
        Ok(())
    }

    fn mesh(&mut self, shape: &Table, kind: &str) -> Result<()> {
        let (own_transform, mut copies) = (transform(shape)?, Vec::new());
        let listed = shape.optional("instances", Value::tables)?;
        listed.iter().flatten().try_for_each(|table| table.allow(keys::INSTANCE))?;
        for table in listed.as_deref().unwrap_or(std::slice::from_ref(shape)) {
            let own = if listed.is_some() { transform(table)? * own_transform } else { own_transform };
            copies.push((own, if kind == "volume" { None } else { self.named_material(table, shape)? }));
            let other = table.get("material").filter(|value| value.as_string() != Some("none"));
            if let Some(value) =
                other.or(table.get("medium").filter(|_| listed.is_some())).filter(|_| kind == "volume")
            {
                return Err(value.error("a volume has no surface, and one medium for all its copies"));
            }
        }

        for (count, step) in repeats(shape)? {
            let added = copies.len() * (count - 1);
            for i in 0..added {
                copies.push((step * copies[i].0, copies[i].1));
            }
        }

        let parts = match (kind, shape.get("points"), shape.get("file")) {
            ("volume", ..) => {
                let medium =
                    self.media.named_by(shape)?.ok_or_else(|| shape.error("the key `medium` is missing"))?;
                self.store(shape, Mesh::volume(medium.1).map_err(|cause| shape.error(cause))?)?
            }
            (_, Some(points), Some(_)) => return Err(points.error("`points` takes the place of `file`")),
            ("curves", _, None) => self.store(shape, curves::read(shape)?)?,
            _ => self.load(shape)?,
        };
        let first = self.scene.instances.len() as u32;
        for ((transform, material), part) in
            copies.into_iter().flat_map(|copy| parts.iter().map(move |part| (copy, part)))
        {
            let instance = Instance { mesh: part.mesh, transform: transform * part.transform, material };
            let tamed = instance.tamed(self.scene.mesh_of(&instance)).map_err(|cause| shape.error(cause))?;
            if !instance.is_invertible() {
                let limit = limits::COORDINATE;
                return Err(shape
                    .error(format_args!("the transform is flat, or shrinks past the limit of {limit:e}")));
            }
            self.scene.instances.extend(tamed.map(|_| instance));
        }
        let name = shape.get("file").or(shape.get("medium")).and_then(Value::as_string).unwrap_or(kind);
        let name = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        self.files.push((first..self.scene.instances.len() as u32, name.into()));
        Ok(())
    }

    /// Returns the instances that make up one copy of it.
    fn store(&mut self, shape: &Table, mesh: Mesh) -> Result<Vec<Instance>> {
        self.triangles += mesh.radii.len();
        limits::check_triangles(self.triangles).map_err(|cause| shape.error(cause))?;
        self.scene.meshes.push(mesh.into());
        Ok(vec![Instance::of(self.scene.meshes.len() as u32 - 1)])
    }

    /// The instances that make up one copy of the file.
    fn load(&mut self, shape: &Table) -> Result<Vec<Instance>> {
        let name = shape.require("file")?;
        let path = name.find(&self.assets.resolver, Kind::Model)?;
        let normals =
            shape.optional("normals", |value| value.choice(&keys::NORMALS))?.unwrap_or(Normals::FromFile);
        let crease = shape.optional("crease_angle", |value| match normals {
            Normals::Smooth => Ok(value.number(keys::HALF_TURN)? as f32),
            _ => Err(value.error("`crease_angle` needs `normals = \"smooth\"`")),
        })?;
        let crease = crease.unwrap_or(DEFAULT_CREASE_DEGREES);
        let point_size = shape.optional("point_size", Value::length)?;
        let radius = shape.optional("radius", Value::length)?;
        let key = (path, normals, crease.to_bits(), [point_size, radius].map(|size| size.map(f64::to_bits)));
        if let Some(parts) = self.meshes.get(&key) {
            return Ok(parts.clone());
        }

        let model = formats::read_shapes(&key.0, self.assets).map(|mut model| {
            point_size.into_iter().for_each(|size| model.size_points(size));
            (model.meshes, model.instances)
        });
        let (meshes, mut parts) =
            model.map_err(|error| error.note(format_args!("named in {}", name.file().display())))?;
        parts.iter_mut().for_each(|part| part.mesh += self.scene.meshes.len() as u32);
        self.triangles += meshes.iter().map(|mesh| mesh.triangles.len() + mesh.radii.len()).sum::<usize>();
        limits::check_triangles(self.triangles).map_err(|cause| shape.error(cause))?;
        for mut mesh in meshes.into_iter().map(Arc::unwrap_or_clone) {
            if normals != Normals::FromFile {
                mesh.normals = None;
            }
            radius.into_iter().for_each(|radius| mesh.size_curves(radius));
            if normals == Normals::Smooth && mesh.radii.is_empty() {
                mesh.smooth(|_| Some(0), crease);
            }
            self.scene.meshes.push(mesh.into());
        }
        Ok(self.meshes.entry(key).or_insert(parts).clone())
    }
}

/// Each is a count and a step.
fn repeats(shape: &Table) -> Result<Vec<(usize, DAffine3)>> {
    let repeat = |table: &Table| {
        table.allow(keys::REPEAT)?;
        Ok((table.require("count")?.integer(1..=limits::OBJECTS)?, transform(table)?))
    };
    shape.optional("repeat", Value::tables)?.iter().flatten().map(repeat).collect()
}

/// The matrix, then the scale, the rotations about x, y and z, and the translation.
fn transform(table: &Table) -> Result<DAffine3> {
    let scale = table.optional("scale", |value| value.triple(keys::COORDINATE))?;
    let [x, y, z] =
        table.optional("rotate", Value::point)?.unwrap_or_default().to_array().map(f64::to_radians);
    let translation = table.optional("translate", Value::point)?.unwrap_or_default();
    let matrix = table.optional("matrix", |value| {
        let rows: [[f64; 4]; 3] = value.array("rows", |row| row.array("numbers", Value::coordinate))?;
        Ok(DAffine3::from_cols_array_2d(&std::array::from_fn(|column| rows.map(|row| row[column]))))
    })?;
    let rotation = DQuat::from_euler(EulerRot::ZYX, z, y, x);
    Ok(DAffine3::from_scale_rotation_translation(scale.unwrap_or(DVec3::ONE), rotation, translation)
        * matrix.unwrap_or_default())
}
