//! The `[media]` of a scene file.

use std::sync::Arc;

use glam::Vec3;
use louver_scene::error::Result;
use louver_scene::scene::{Field, Medium};

use super::keys;
use super::schema::Groups;
use super::table::Table;
use super::value::Value;
use crate::resolver::{Kind, Resolver};
use crate::vdb::{self, Vdb};

pub struct Media<'a>(Vec<(&'a str, Arc<Medium>)>);

impl<'a> Media<'a> {
    pub fn read(root: &Table<'a>, resolver: &Resolver) -> Result<Self> {
        let entries = root.optional("media", Value::table)?.into_iter().flat_map(|table| table.entries());
        entries
            .map(|(name, value)| Ok((name, medium(&value.table()?, resolver)?.into())))
            .collect::<Result<_>>()
            .map(Self)
    }

    /// The one that the key `medium` of `table` names, and its index.
    pub fn named_by(&self, table: &Table) -> Result<Option<(usize, &Arc<Medium>)>> {
        table.optional("medium", |value| {
            let name = value.string()?;
            let index = self.0.iter().position(|&(own, _)| own == name);
            index
                .map(|index| (index, &self.0[index].1))
                .ok_or_else(|| value.unknown(self.0.iter().map(|&(name, _)| name)))
        })
    }
}

fn medium(table: &Table, resolver: &Resolver) -> Result<Medium> {
    table.allow(&[keys::MEDIUM])?;
    let mut medium = Medium::default();
    table.set("scattering", &mut medium.scattering, Value::color)?;
    table.set("absorption", &mut medium.absorption, Value::color)?;
    table.set("anisotropy", &mut medium.anisotropy, |value| Ok(value.number(keys::ANISOTROPY)? as f32))?;
    medium.density = table
        .optional("density", |value| grid(value, &[keys::GRID], resolver, |file, name| file.density(name)))?;
    medium.glow = table.optional("temperature", |value| {
        let field = grid(value, &[keys::GRID, keys::HEAT], resolver, |file, name| file.temperature(name))?;
        let kelvin = value.as_table().and_then(|table| table.get("kelvin"));
        Ok(vdb::fire(field, kelvin.map_or(Ok(vdb::FIRE_KELVIN), |kelvin| kelvin.number(keys::KELVIN))?))
    })?;
    medium.emission =
        table.optional("emission", Value::color)?.unwrap_or(Vec3::splat(medium.glow.is_some().into()));
    if medium.emission != Vec3::ZERO && medium.absorption == Vec3::ZERO {
        return Err(table.error("only what absorbs can emit: give the medium an `absorption`"));
    }
    Ok(medium)
}

/// The name of a file, or a table with that name and options.
fn grid(
    value: Value,
    keys: Groups,
    resolver: &Resolver,
    read: fn(&mut Vdb, Option<&str>) -> Result<Field>,
) -> Result<Field> {
    let (file, name) = match value.as_table() {
        Some(table) => table
            .allow(keys)
            .and_then(|()| Ok((table.require("file")?, table.optional("grid", Value::string)?)))?,
        None => (value, None),
    };
    let path = file.find(resolver, Kind::Model)?;
    let field = Vdb::open(&path, resolver).and_then(|mut file| read(&mut file, name));
    field.map_err(|error| error.note(format_args!("named in {}", value.file().display())))
}
