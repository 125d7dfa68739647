//! `KHR_animation_pointer`, to materials, lights and cameras. Their JSON is kept, and read again with the values of a time.

use std::collections::BTreeMap;
use std::path::PathBuf;

use louver_scene::error::{Result, Warnings, quoted};
use louver_scene::scene::rig::{Driven, Driver};
use serde_json::{Map, Value};

use super::json::{Document, Json};
use super::material::Draft;
use super::nodes;
use super::texture::Images;

/// The lists that may be pointed into.
const MATERIALS: &str = "/materials/";
const LIGHTS: &str = "/extensions/KHR_lights_punctual/lights/";
const CAMERAS: &str = "/cameras/";

#[derive(Debug, Default)]
pub struct Pointers {
    path: PathBuf,
    /// The parts of the file that materials, lights and cameras are read from.
    root: Value,
    /// Of the channels, in their order.
    pointers: Vec<String>,
    /// For each material that is animated, the meshes that have it, and where.
    materials: BTreeMap<usize, Vec<[u32; 2]>>,
    pub images: Images,
    /// For each of the rig's lights, its index in the file. Likewise for its camera.
    pub lights: Vec<usize>,
    pub camera: Option<usize>,
}

/// A property that has its default is absent from the file, and so may be the objects around it.
fn set(root: &mut Value, pointer: &str, numbers: &[f64]) -> Option<()> {
    let mut place = root;
    for key in pointer.split('/').skip(1) {
        place = match place {
            Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?)?,
            Value::Object(entries) => entries.entry(key).or_insert_with(|| Map::new().into()),
            _ => return None,
        };
    }
    *place = if let &[number] = numbers { number.into() } else { numbers.into() };
    Some(())
}

impl Pointers {
    /// Returns whether it leads anywhere. If not, that is a flaw of its `channel`.
    pub fn add(&mut self, channel: Json, pointer: &str) -> bool {
        let index = |list: &str| {
            let (index, rest) = pointer.strip_prefix(list)?.split_once('/')?;
            channel
                .root()
                .value()
                .pointer(&format!("{list}{index}"))
                .filter(|_| rest.matches('/').count() < 8)?;
            index.parse::<usize>().ok()
        };
        if [MATERIALS, LIGHTS, CAMERAS].into_iter().all(|list| index(list).is_none()) {
            // The application's own data changes no picture.
            if !pointer.contains("/extras/") {
                channel.flaws().add(|| channel.error(format_args!("{} cannot be animated", quoted(pointer))));
            }
            return false;
        }
        index(MATERIALS).into_iter().for_each(|material| _ = self.materials.entry(material).or_default());
        self.pointers.push(pointer.into());
        true
    }

    pub fn animates_material(&self, index: usize) -> bool {
        self.materials.contains_key(&index)
    }

    pub fn add_uses(&mut self, material: usize, uses: impl Iterator<Item = [u32; 2]>) {
        self.materials.entry(material).and_modify(|all| all.extend(uses));
    }

    /// Nothing if there are none.
    pub fn into_driver(self, root: Json) -> Option<Box<dyn Driver>> {
        self.pointers.first()?;
        let keys = ["materials", "textures", "samplers", "cameras", "extensions"];
        let mut kept: Map<_, _> =
            keys.iter().filter_map(|&key| Some((key.into(), root.get(key)?.value().clone()))).collect();
        // They are decoded already, and known by their indices.
        kept.insert("images".into(), vec![Value::from(Map::new()); root.list("images").ok()?.len()].into());
        Some(Box::new(Self { path: root.path().into(), root: kept.into(), ..self }))
    }

    fn read(&self, root: Json) -> Result<Driven> {
        let (mut driven, mut warnings) = (Driven::default(), Warnings::default());
        let materials: Vec<_> = root.list("materials")?.collect();
        for (&index, uses) in &self.materials {
            let material =
                Draft::read(materials.get(index).copied(), true, &mut warnings)?.finish(&self.images);
            driven.materials.extend(uses.iter().map(|&place| (place, material.clone())));
        }
        let lights: Vec<_> = root.extension(nodes::LIGHTS).unwrap_or(root).list("lights")?.collect();
        for (own, json) in
            self.lights.iter().enumerate().filter_map(|(own, &index)| Some((own, *lights.get(index)?)))
        {
            driven.lights.extend(nodes::light(json)?.map(|light| (own, light)));
        }
        let camera = self.camera.and_then(|index| root.list("cameras").ok()?.nth(index));
        driven.lens = camera.map(|json| nodes::camera(json, &mut warnings)).transpose()?;
        Ok(driven)
    }
}

impl Driver for Pointers {
    fn drive(&self, values: &[Vec<f64>]) -> std::result::Result<Driven, String> {
        let mut root = self.root.clone();
        for (pointer, numbers) in self.pointers.iter().zip(values) {
            set(&mut root, pointer, numbers)
                .ok_or_else(|| format!("{} cannot be animated", quoted(pointer)))?;
        }
        self.read(Document::new(&self.path, root).root()).map_err(|error| error.to_string())
    }
}
