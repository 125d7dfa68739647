//! Follows the directives of a file, and of those that it includes, into a [`Description`].

mod content;
mod transforms;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use glam::DAffine3;
use louver_scene::error::{Error, Result, quoted};
use louver_scene::files::FileId;
use louver_scene::scene::limits;

use super::context::Context;
use super::description::{Attributes, Description, Placed};
use super::source::{Place, Tokens};
use super::statement::{Parameter, Statement};

#[derive(Clone, Default)]
struct State {
    /// At the start of the exposure, and at its end.
    transforms: [DAffine3; 2],
    is_frozen: [bool; 2],
    attributes: Attributes,
    /// From `Attribute`, each with the kind of statement that it is for.
    defaults: Rc<Vec<(String, Rc<Parameter>)>>,
}

struct Parser<'a, 'b> {
    context: &'a mut Context<'b>,
    description: Description,
    state: State,
    /// Each with the directive that opened it.
    stack: Vec<(Place, State)>,
    systems: HashMap<String, [DAffine3; 2]>,
    in_world: bool,
    /// The serial of the object that is being defined.
    object: Option<usize>,
    open_files: Vec<FileId>,
    includes: usize,
    included: HashSet<FileId>,
    reread_bytes: usize,
    statements: usize,
}

pub fn parse(context: &mut Context) -> Result<Description> {
    let input = context.assets.resolver.open(context.scene_file);
    let mut parser = Parser {
        context,
        description: Description { shutter: [0.0, 1.0], ..Description::default() },
        state: State::default(),
        stack: Vec::new(),
        systems: HashMap::new(),
        in_world: false,
        object: None,
        open_files: vec![input.id()],
        includes: 0,
        included: HashSet::new(),
        reread_bytes: 0,
        statements: 0,
    };
    parser.file(Tokens::open(&input)?)?;
    if let Some((place, _)) = parser.stack.last() {
        return Err(
            place.error(format_args!("this `{}` is never ended: is the file truncated?", place.text()))
        );
    }
    if !parser.in_world {
        return Err(Error::input(&input.path, "there is nothing to render: the file has no `WorldBegin`"));
    }
    if let Some(Placed { statement: camera, .. }) = &parser.description.camera {
        parser.description.shutter =
            [camera.number("shutteropen", 0.0)?, camera.number("shutterclose", 1.0)?];
    }
    Ok(parser.description)
}

/// These name files, whether or not anything reads them.
const FILE_PARAMETERS: [&str; 5] = ["filename", "mapname", "normalmap", "emissionfilename", "lensfile"];

fn check_parameters(place: &Place, count: usize) -> Result<()> {
    limits::check(count, limits::PARAMETERS, "parameters to a statement").map_err(|cause| place.error(cause))
}

impl Parser<'_, '_> {
    /// Each reader returns whether the directive is one of its own.
    fn file(&mut self, mut tokens: Tokens) -> Result<()> {
        while !tokens.peek().is_empty() {
            let place = tokens.place();
            tokens.advance();
            let known = self.transform(&place, &mut tokens)?
                || self.structure(&place, &mut tokens)?
                || self.option(&place, &mut tokens)?
                || self.content(&place, &mut tokens)?;
            if !known {
                return Err(place.error(format_args!("{} is not a pbrt directive", quoted(place.text()))));
            }
        }
        Ok(())
    }

    fn structure(&mut self, place: &Place, tokens: &mut Tokens) -> Result<bool> {
        match place.text() {
            "WorldBegin" if self.in_world => return Err(place.error("the world has already begun")),
            "WorldBegin" => {
                self.in_world = true;
                (self.state.transforms, self.state.is_frozen) = Default::default();
                self.systems.insert("world".into(), self.state.transforms);
            }
            "WorldEnd" => {
                self.description.is_version_3 = true;
                self.stack.retain(|(opener, _)| opener.text() == "ObjectBegin");
            }
            "AttributeBegin" | "TransformBegin" => self.push(place)?,
            "ObjectBegin" => {
                let object = self.numbered(place, tokens.string()?, Vec::new());
                if self.object.replace(object.serial).is_some() {
                    return Err(place.error("an object cannot be defined within another"));
                }
                self.description.objects.add(object.kind.clone(), object);
                self.push(place)?;
            }
            "AttributeEnd" | "TransformEnd" | "ObjectEnd" => self.pop(place)?,
            "Include" => self.include(place, &tokens.string()?)?,
            "Import" => {
                let state = self.state.clone();
                self.include(place, &tokens.string()?)?;
                self.state = state;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn push(&mut self, place: &Place) -> Result<()> {
        if self.stack.len() == limits::NODE_DEPTH {
            return Err(
                place.error(format_args!("the nesting is past the limit of {} levels", limits::NODE_DEPTH))
            );
        }
        self.stack.push((place.clone(), self.state.clone()));
        Ok(())
    }

    fn pop(&mut self, place: &Place) -> Result<()> {
        let opener = place.text().replace("End", "Begin");
        match self.stack.pop() {
            None => self
                .context
                .warn(place, format_args!("this `{}` has no `{opener}`, and is ignored", place.text())),
            Some((open, _)) if open.text() != opener => {
                return Err(place.error(format_args!(
                    "the `{}` at {} is still open",
                    open.text(),
                    open.line()
                )));
            }
            Some((_, state)) if opener == "TransformBegin" => {
                (self.state.transforms, self.state.is_frozen) = (state.transforms, state.is_frozen);
            }
            Some((_, state)) => {
                self.state = state;
                self.object.take_if(|_| opener == "ObjectBegin");
            }
        }
        Ok(())
    }

    fn include(&mut self, place: &Place, name: &str) -> Result<()> {
        let input = self.context.assets.resolver.open(&self.context.find(place, name)?);
        let identity = input.id();
        if self.open_files.contains(&identity) {
            return Err(
                place.error(format_args!("{} includes itself: the includes form a cycle", quoted(name)))
            );
        }
        self.includes += 1;
        if self.open_files.len() > limits::INCLUDE_DEPTH || self.includes > limits::INCLUDES {
            let (depth, count) = (limits::INCLUDE_DEPTH, limits::INCLUDES);
            return Err(place
                .error(format_args!("the includes are past the limit of {depth} deep or {count} in all")));
        }
        let tokens = Tokens::open(&input)?;
        if !self.included.insert(identity.clone()) {
            self.reread_bytes += tokens.bytes();
            limits::check(self.reread_bytes, limits::REREAD_BYTES, "bytes that are included again")
                .map_err(|cause| place.error(cause))?;
        }
        self.open_files.push(identity);
        self.file(tokens)?;
        self.open_files.pop();
        Ok(())
    }

    /// `target` says which defaults apply.
    fn statement(&mut self, place: &Place, target: &str, tokens: &mut Tokens) -> Result<Rc<Statement>> {
        let (kind, mut parameters) = (tokens.string()?, Vec::new());
        while tokens.next_is_string() {
            parameters.push(Rc::new(Parameter::read(tokens)?));
        }
        // A film's is the name of the picture to write.
        for parameter in parameters.iter().filter(|_| place.text() != "Film") {
            if FILE_PARAMETERS.contains(&parameter.name.as_str()) {
                let Context { assets, scene_file, .. } = &self.context;
                parameter.strings.iter().for_each(|name| assets.resolver.pass_over(scene_file, name));
            }
        }
        // In pbrt, the last of two with one name counts.
        parameters.reverse();
        for (_, default) in self.state.defaults.iter().rev().filter(|(own, _)| own == target) {
            default.is_used.set(true);
            parameters.push(default.clone());
        }
        check_parameters(place, parameters.len())?;
        Ok(self.numbered(place, kind, parameters))
    }

    fn numbered(&mut self, place: &Place, kind: String, parameters: Vec<Rc<Parameter>>) -> Rc<Statement> {
        self.statements += 1;
        Rc::new(Statement { place: place.clone(), kind, parameters, serial: self.statements })
    }

    fn option(&mut self, place: &Place, tokens: &mut Tokens) -> Result<bool> {
        match place.text() {
            "Camera" | "Film" | "Sampler" | "PixelFilter" | "Integrator" | "Accelerator" if self.in_world => {
                return Err(place.error(format_args!("`{}` must come before `WorldBegin`", place.text())));
            }
            "Camera" => {
                let to_world = self.state.transforms.map(|transform| transform.inverse());
                self.systems.insert("camera".into(), to_world);
                let statement = self.statement(place, "", tokens)?;
                self.note_motion(&statement, to_world);
                self.description.surroundings = self.state.attributes.interface.clone();
                self.description.camera = Some(Placed { statement, transform: to_world[0] });
            }
            "Film" | "Sampler" | "PixelFilter" | "Integrator" | "Accelerator" => {
                let statement = self.statement(place, "", tokens)?;
                self.description.is_version_3 |= place.text() == "Film" && statement.kind == "image";
                self.description.options.insert(place.text().into(), statement);
            }
            "Option" => {
                // The manual gives the name a type, and pbrt takes it without one.
                let (name, is_bracketed) = (tokens.string()?, tokens.accept("["));
                // The others steer pbrt's own work, and not the picture.
                if name.ends_with("forcediffuse") && tokens.peek().contains("true") {
                    self.context.warn(place, "the option `forcediffuse` is ignored");
                }
                tokens.advance();
                if is_bracketed && !tokens.accept("]") {
                    return Err(tokens.expected("`]` after the option's value"));
                }
            }
            "ColorSpace" => {
                let name = tokens.string()?;
                if name != "srgb" {
                    self.context
                        .warn(place, format_args!("the colour space {} is read as sRGB", quoted(&name)));
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
