//! What every part of the reader needs: the files around the scene, and somewhere to leave warnings.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use louver_scene::error::{Result, Warnings, quoted};

use super::source::Place;
use super::statement::Statement;
use crate::assets::Assets;
use crate::resolver::{Found, Kind};

pub struct Context<'a> {
    /// Names are relative to this file, also in those that it includes.
    pub scene_file: &'a Path,
    pub assets: &'a mut Assets,
    said: HashSet<String>,
}

impl<'a> Context<'a> {
    pub fn new(scene_file: &'a Path, assets: &'a mut Assets) -> Self {
        Self { scene_file, assets, said: HashSet::new() }
    }

    /// Says each thing once, at the first place that has it.
    pub fn warn(&mut self, place: &Place, message: impl Display) {
        if self.said.len() <= Warnings::MOST && self.said.insert(message.to_string()) {
            self.assets.warnings.add(format_args!("{}: {message}", place.line()));
        }
    }

    /// Warns of the parameters that nothing has asked for.
    pub fn finish(&mut self, statement: &Statement) {
        for parameter in statement.parameters.iter().filter(|parameter| !parameter.is_used.get()) {
            let (name, directive) = (quoted(&parameter.name), statement.place.text());
            self.warn(&parameter.place, format_args!("the parameter {name} of `{directive}` is ignored"));
        }
    }

    pub fn look_for(&self, place: &Place, name: &str, kind: Kind) -> Found {
        let find = |owner| self.assets.resolver.find(owner, name, kind);
        find(self.scene_file).or_else(|missing| find(place.path()).map_err(|_| missing))
    }

    pub fn find(&self, place: &Place, name: &str) -> Result<PathBuf> {
        self.look_for(place, name, Kind::Data)
            .map_err(|missing| place.error(format_args!("cannot find {missing}")))
    }
}
