//! What a pbrt file says, with its transforms and attributes worked out, but nothing built yet.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use glam::{DAffine3, DVec3};
use louver_scene::error::{Error, quoted};
use louver_scene::scene::{Curves, interpolate};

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
    /// What lies around the camera.
    pub surroundings: Option<Interface>,
    /// Of media and textures, by their serials.
    pub frames: HashMap<usize, DAffine3>,
    /// Likewise, the last transforms of what moves.
    pub ends: HashMap<usize, DAffine3>,
    /// From `TransformTimes`.
    pub times: Option<[f64; 2]>,
    /// When it opens and closes.
    pub shutter: [f64; 2],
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
    /// Of a `curve`, with all that follow it alike.
    pub curves: Option<Box<RefCell<Curves>>>,
}

/// The names of the media on the two sides of a surface. Either may be empty.
#[derive(Clone)]
pub struct Interface {
    /// Its `kind` is the one inside.
    pub statement: Rc<Statement>,
    pub outside: Rc<str>,
}

impl Description {
    /// The transform of a `statement` that starts with `first`, at a share of the exposure.
    pub fn motion(&self, statement: &Statement, first: DAffine3) -> impl Fn(f64) -> DAffine3 + use<> {
        let ([open, close], [start, end]) = (self.shutter, self.times.unwrap_or([0.0, 1.0]));
        let between = self.ends.get(&statement.serial).map(|&last| interpolate([first, last]));
        move |share| {
            let along = (open + (close - open) * share - start) / (end - start);
            between.as_ref().map_or(first, |between| between(if along > 0.0 { along.min(1.0) } else { 0.0 }))
        }
    }
}

#[derive(Clone, Default)]
pub struct Attributes {
    pub is_reversed: bool,
    /// A `Material` or a `NamedMaterial`.
    pub material: Option<Rc<Statement>>,
    pub emitter: Option<Rc<Statement>>,
    pub interface: Option<Interface>,
}

impl Attributes {
    /// Equal for those that come from the same statements.
    pub fn key(&self) -> (bool, [Option<usize>; 3]) {
        let interface = self.interface.as_ref().map(|interface| &interface.statement);
        (
            self.is_reversed,
            [self.material.as_ref(), self.emitter.as_ref(), interface].map(|own| Some(own?.serial)),
        )
    }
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
