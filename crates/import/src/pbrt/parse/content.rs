//! The directives that say what is in the world.

use std::rc::Rc;

use glam::DAffine3;
use louver_scene::error::{Result, quoted};

use super::{Parser, State, check_parameters};
use crate::pbrt::curves;
use crate::pbrt::description::{Description, Interface, Placed, Shape};
use crate::pbrt::source::{Place, Tokens};
use crate::pbrt::statement::Statement;

impl Parser<'_, '_> {
    pub(super) fn content(&mut self, place: &Place, tokens: &mut Tokens) -> Result<bool> {
        let transform = self.state.transforms[0];
        match place.text() {
            "Shape" | "LightSource" | "ObjectInstance" if !self.in_world => {
                return Err(place.error(format_args!("`{}` must come after `WorldBegin`", place.text())));
            }
            "Shape" => self.statement(place, "shape", tokens).and_then(|statement| self.shape(statement))?,
            "ObjectInstance" if self.object.is_some() => {
                return Err(place.error("an object cannot hold instances"));
            }
            "ObjectInstance" => {
                let statement = self.numbered(place, tokens.string()?, Vec::new());
                self.note_motion(&statement, self.state.transforms);
                self.description.uses.push(Placed { statement, transform });
            }
            "LightSource" => {
                let statement = self.statement(place, "light", tokens)?;
                self.description.lights.push(Placed { statement, transform });
            }
            "AreaLightSource" => {
                let light = self.statement(place, "light", tokens)?;
                self.state.attributes.emitter = Some(light).filter(|light| !light.kind.is_empty());
            }
            "Material" | "NamedMaterial" => {
                self.state.attributes.material = Some(self.statement(place, "material", tokens)?)
            }
            "ReverseOrientation" => self.state.attributes.is_reversed ^= true,
            "MediumInterface" => {
                let inside = tokens.string()?;
                let outside = if tokens.next_is_string() { tokens.string()? } else { inside.clone() };
                let statement = self.numbered(place, inside, Vec::new());
                self.state.attributes.interface = Some(Interface { statement, outside: outside.into() });
            }
            "Attribute" => {
                let statement = self.statement(place, "", tokens)?;
                if !["shape", "light", "material", "medium", "texture"].contains(&statement.kind.as_str()) {
                    return Err(place.error(format_args!(
                        "{} is not `shape`, `light`, `material`, `medium` or `texture`",
                        quoted(&statement.kind)
                    )));
                }
                let defaults = Rc::make_mut(&mut self.state.defaults);
                for parameter in statement.parameters.iter().rev() {
                    defaults.retain(|(kind, old)| *kind != statement.kind || old.name != parameter.name);
                    defaults.push((statement.kind.clone(), parameter.clone()));
                }
                check_parameters(place, defaults.len())?;
            }
            _ => return self.definition(place, tokens),
        }
        Ok(true)
    }

    pub(super) fn note_motion(&mut self, statement: &Statement, [first, last]: [DAffine3; 2]) {
        self.description.ends.extend((first != last).then_some((statement.serial, last)));
    }

    /// Hair is millions of curves, so each is joined to the one before as it is read.
    fn shape(&mut self, statement: Rc<Statement>) -> Result<()> {
        let (State { transforms: [transform, last], attributes, .. }, is_curve) =
            (self.state.clone(), statement.kind == "curve");
        let Description { shapes, members, loose, ends, .. } = &mut self.description;
        let group = self.object.map_or(loose, |object| members.entry(object).or_default());
        let is_alike = |other: &Shape| {
            let own = (
                other.transform,
                ends.get(&other.statement.serial).unwrap_or(&other.transform),
                other.attributes.key(),
            );
            let has_alpha = statement.get("alpha").or(other.statement.get("alpha")).is_some();
            other.curves.is_some() && !has_alpha && own == (transform, &last, attributes.key())
        };
        if !(is_curve && group.last().is_some_and(|&index| is_alike(&shapes[index]))) {
            group.push(shapes.len());
            ends.extend((transform != last).then_some((statement.serial, last)));
            shapes.push(Shape {
                statement: statement.clone(),
                transform,
                attributes,
                curves: is_curve.then(Box::default),
            });
        }
        if let Some(own) = group.last().and_then(|&index| shapes[index].curves.as_mut()) {
            curves::add(&statement, own.get_mut())?;
        }
        Ok(())
    }

    fn definition(&mut self, place: &Place, tokens: &mut Tokens) -> Result<bool> {
        match place.text() {
            "MakeNamedMaterial" => {
                let statement = self.statement(place, "material", tokens)?;
                self.description.materials.add(statement.kind.clone(), statement);
            }
            "MakeNamedMedium" => {
                let statement = self.statement(place, "medium", tokens)?;
                self.description.frames.insert(statement.serial, self.state.transforms[0]);
                self.description.media.add(statement.kind.clone(), statement);
            }
            "Texture" => {
                let name = tokens.string()?;
                if !["\"float\"", "\"spectrum\"", "\"color\"", "\"rgb\""].contains(&tokens.peek()) {
                    return Err(tokens.expected("\"float\" or \"spectrum\""));
                }
                let (is_float, statement) =
                    (tokens.string()? == "float", self.statement(place, "texture", tokens)?);
                let Description { float_textures, color_textures, frames, .. } = &mut self.description;
                frames.insert(statement.serial, self.state.transforms[0]);
                if is_float { float_textures } else { color_textures }.add(name, statement);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
