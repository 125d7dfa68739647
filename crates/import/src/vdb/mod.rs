//! Sparse grids in OpenVDB's and NanoVDB's files. They are read as streams, so that no copy of a file is held.

mod blosc;
mod nano;
mod open;
mod stream;
mod tree;

use std::path::Path;

use glam::Vec3;
use louver_scene::error::{Error, Result, quoted};
use louver_scene::scene::{Field, Medium, Mesh, TextureMap};

use self::stream::{Checked, Stream};
use crate::assets::Assets;
use crate::formats::Upright;
use crate::pbrt::blackbody;
use crate::ramp::ramp;
use crate::resolver::Resolver;

/// The usual names of the grids that glow, the likeliest first.
const FIRE: [&str; 4] = ["flame", "flames", "temperature", "heat"];
/// The temperature of a fire's hottest voxel, unless a scene says another.
pub const FIRE_KELVIN: f64 = 2200.0;
/// Of a file that is shown alone: the optical depth across it, the albedos of a cloud and of soot, and the
/// radiance of fire.
const DEPTH: f64 = 12.0;
const ALBEDOS: [f32; 2] = [0.96, 0.3];
const FIRE_RADIANCE: f32 = 25.0;

/// A file whose list of grids has been read.
pub struct Vdb<'a> {
    path: &'a Path,
    stream: Stream,
    grids: Vec<Entry>,
}

struct Entry {
    name: String,
    /// Nothing if it holds anything but numbers.
    place: Option<Place>,
}

#[derive(Clone, Copy)]
enum Place {
    Open(open::Place),
    Nano(nano::Place),
}

impl<'a> Vdb<'a> {
    pub fn open(path: &'a Path, resolver: &Resolver) -> Result<Self> {
        let mut stream = Stream::open(&resolver.open(path))?;
        let grids = match stream.array() {
            Ok(open::MAGIC) => open::list(&mut stream),
            Ok(magic) if magic.starts_with(nano::MAGIC) => nano::list(&mut stream),
            _ => return Err(Error::input(path, "this is neither an OpenVDB nor a NanoVDB file")),
        };
        Ok(Self { path, grids: grids.map_err(|cause| stream.error(path, &cause))?, stream })
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.grids.iter().position(|grid| grid.name.eq_ignore_ascii_case(name) && grid.place.is_some())
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Without a `name`, the grid called `density`, or else the first that holds numbers.
    pub fn density(&mut self, name: Option<&str>) -> Result<Field> {
        let first = || self.grids.iter().position(|grid| grid.place.is_some()).filter(|_| name.is_none());
        self.read(self.find(name.unwrap_or("density")).or_else(first), name)
    }

    /// Without a `name`, the grid with one of the usual ones.
    pub fn temperature(&mut self, name: Option<&str>) -> Result<Field> {
        let usual = || FIRE.iter().find_map(|name| self.find(name));
        self.read(name.map_or_else(usual, |name| self.find(name)), name.or(Some(FIRE[2])))
    }

    fn read(&mut self, index: Option<usize>, name: Option<&str>) -> Result<Field> {
        let Some((entry, place)) =
            index.and_then(|index| Some((&self.grids[index], self.grids[index].place?)))
        else {
            let names: Vec<_> = self.grids.iter().take(16).map(|grid| quoted(&grid.name)).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            let name = name.map_or(String::new(), |name| format!(" called {}", quoted(name)));
            return Err(Error::input(
                self.path,
                format_args!("it has no grid of numbers{name}; its grids are {names}"),
            ));
        };
        let field: Checked<_> = match place {
            Place::Open(place) => open::read(&mut self.stream, place),
            Place::Nano(place) => nano::read(&mut self.stream, place),
        };
        field.map_err(|cause| {
            self.stream.error(self.path, &format!("the grid {}: {cause}", quoted(&entry.name)))
        })
    }
}

/// Without a `name`, the grid called `density`, or else the first that holds numbers.
pub fn read_density(path: &Path, name: Option<&str>) -> Result<Field> {
    Vdb::open(path, &Resolver::default())?.density(name)
}

/// A black body that is at `kelvin` where `field` peaks, and has a radiance of 1 there. That falls as by Stefan's law.
pub fn fire(field: Field, kelvin: f64) -> (Field, TextureMap) {
    let peak = field.grid.peak().max(1e-6);
    let radiance = |value: f32| {
        let share = (value / peak).min(1.0);
        // The cooler parts of a flame are red, and not infrared.
        let color = blackbody(kelvin * f64::from(0.4 + 0.6 * share)).as_vec3().max(Vec3::ZERO);
        color / color.max_element().max(1e-30) * share.powi(4)
    };
    (field, ramp([0.0, peak], &radiance))
}

/// Densities have no unit, so it is made as thick as shows its shape.
pub fn read(path: &Path, assets: &mut Assets) -> Result<Upright> {
    let mut file = Vdb::open(path, &assets.resolver)?;
    let density = file.density(None)?;
    let [sum, squares] = density.grid.sums();
    if density.grid.bounds.is_empty() || sum == 0.0 {
        return Err(Error::input(path, "there is nothing to render: the density is zero everywhere"));
    }
    let side = (sum * sum / squares * density.transform.matrix3.determinant().abs()).cbrt();
    let extinction = Vec3::splat((DEPTH / (side * squares / sum)).min(1e30) as f32);
    let burns = FIRE.iter().any(|name| file.has(name));
    let albedo = ALBEDOS[usize::from(burns)];
    let mut medium = Medium {
        scattering: extinction * albedo,
        absorption: extinction * (1.0 - albedo),
        density: Some(density),
        ..Medium::default()
    };
    if burns {
        medium.glow = Some(fire(file.temperature(None)?, FIRE_KELVIN));
        medium.emission = Vec3::splat(FIRE_RADIANCE);
    }
    Ok((Mesh::volume(&medium).map_err(|cause| Error::input(path, cause))?, None))
}
