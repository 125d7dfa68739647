//! What a pbrt file says, with its transforms and attributes worked out, but nothing built yet.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use glam::{DAffine3, DVec3};
use louver_scene::error::{Error, quoted};

use super::source::Place;
use super::statement::Statement;

#[derive(Default)]
pub struct Description {
    /// Whether the file has `WorldEnd` or `Film "image"`, which version 4 dropped.
    pub is_version_3: bool,
    /// With the transform from the camera to the world.
    pub camera: Option<Placed>,
    /// That of the last `LookAt` before the camera.
    pub up: Option<DVec3>,
    /// `Film`, `Sampler` and the like, by their directive.
    pub options: HashMap<String, Rc<Statement>>,
    pub lights: Vec<Placed>,
    pub shapes: Vec<Shape>,
    /// Indices into `shapes`, of those that belong to no object.
    pub loose: Vec<usize>,
    pub objects: Definitions,
    /// Indices into `shapes`, by the serial of their object.
    pub members: HashMap<usize, Vec<usize>>,
    /// The `kind` of each is the name of an object.
    pub uses: Vec<Placed>,
    pub materials: Definitions,
    pub media: Definitions,
    /// The names of the media that lie outside a surface, or around the camera.
    pub surroundings: HashSet<String>,
    pub float_textures: Definitions,
    pub color_textures: Definitions,
}

pub struct Placed {
    pub statement: Rc<Statement>,
    pub transform: DAffine3,
}

pub struct Shape {
    pub statement: Rc<Statement>,
    pub transform: DAffine3,
    pub attributes: Attributes,
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub is_reversed: bool,
    /// A `Material` or a `NamedMaterial`.
    pub material: Option<Rc<Statement>>,
    pub emitter: Option<Rc<Statement>>,
    /// A `MediumInterface`, whose `kind` is the medium inside.
    pub inside: Option<Rc<Statement>>,
}

/// Version 3 lets a name be defined again, and version 4 lets it be used before it is defined.
#[derive(Default)]
pub struct Definitions(HashMap<String, Vec<Rc<Statement>>>);

impl Definitions {
    pub fn add(&mut self, name: String, statement: Rc<Statement>) {
        self.0.entry(name).or_default().push(statement);
    }

    /// The last definition before `user`, or else the first.
    pub fn find(&self, name: &str, user: &Statement) -> Option<&Rc<Statement>> {
        let all = self.0.get(name)?;
        all.get(all.partition_point(|statement| statement.serial < user.serial).saturating_sub(1))
    }

    pub fn all(&self) -> impl Iterator<Item = &Rc<Statement>> {
        self.0.values().flatten()
    }
}

pub fn undefined(place: &Place, kind: &str, name: &str) -> Error {
    place.error(format_args!("the {kind} {} is not defined", quoted(name)))
}
