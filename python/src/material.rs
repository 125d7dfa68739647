//! Materials, textures, lights and environments.

use louver::{Environment, Renderer, Sky, Slot, Texture, limits};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{Array, Kind};
use crate::cli::parse;
use crate::error::{ArgumentError, Blame, Checked, bad};
use crate::medium::Medium;
use crate::threads::{self, Machine};
use crate::values::{self, Value, color, flag};

const SLOTS: [(&str, Slot); 20] = Slot::NAMES;

#[derive(Clone, Copy, PartialEq)]
enum AlphaMode {
    Opaque,
    Mask,
    Blend,
}

const ALPHA_MODES: [(&str, AlphaMode); 3] =
    [("opaque", AlphaMode::Opaque), ("mask", AlphaMode::Mask), ("blend", AlphaMode::Blend)];

#[pyclass(frozen, module = "louver._louver")]
pub struct Material(pub louver::Material);

#[pyclass(frozen, module = "louver._louver")]
pub struct Light(pub louver::Light);

/// Makes a texture on the threads of a renderer.
fn on_threads(
    py: Python,
    make: impl FnOnce() -> louver::Result<Texture> + Send + 'static,
) -> PyResult<Checked<Texture>> {
    let work = |renderer: &Renderer| Ok(renderer.install(make).map_err(|error| error.to_string()));
    threads::run(py, Machine::default(), work)
}

type Maker = Box<dyn FnOnce() -> louver::Result<Texture> + Send>;

/// Integers are levels of 8 bits, or of 16 if they are uint16. Floats are linear.
fn texels(value: Value) -> Checked<Maker> {
    let array = Array::of(value)?;
    let ([height, width] | [height, width, 1 | 3 | 4]) = *array.shape() else {
        return array.misfit("(H, W), (H, W, 3) or (H, W, 4)");
    };
    let size = [width, height].map(|side| u32::try_from(side).unwrap_or(u32::MAX));
    louver::Settings::check_size(size)?;
    Ok(match array.kind {
        Kind::F32 | Kind::F64 => {
            let values = array.numbers(|number| number as f32)?;
            if !values.iter().all(|value| value.is_finite()) {
                return Err("it is not finite".into());
            }
            Box::new(move || Texture::from_floats(size, &values))
        }
        Kind::U16 => {
            let levels = array.numbers(|number| number as u16)?;
            Box::new(move || Texture::from_levels_16(size, &levels))
        }
        _ => {
            let levels = array.numbers(|number| u8::try_from(number as i64).ok())?;
            let levels: Vec<_> =
                levels.into_iter().collect::<Option<_>>().ok_or("integers must be from 0 to 255")?;
            Box::new(move || Texture::from_levels(size, &levels))
        }
    })
}

fn texture(argument: &str, value: Value) -> PyResult<Texture> {
    let make = match values::path(value) {
        Ok(path) => Box::new(|| Texture::load(path)),
        Err(_) => texels(value).blame(argument)?,
    };
    on_threads(value.py(), make)?.blame(argument)
}

/// Whether it is a file or a picture, and not a number or a colour.
fn is_texture(value: Value) -> bool {
    match values::text(value) {
        Some(text) => parse::color(&text).is_err(),
        None => values::path(value).is_ok() || Array::of(value).is_ok_and(|array| array.shape().len() > 1),
    }
}

pub fn environment(argument: &str, value: Value) -> PyResult<Environment> {
    let make: Maker = match (values::text(value).as_deref(), values::path(value)) {
        (Some("studio"), _) => return Ok(Environment::Studio),
        (Some("none"), _) => return Ok(Environment::Uniform([0.0; 3])),
        (Some(name), _) if Sky::is_named_by(name) => {
            return name.parse().map(Environment::Sky).blame(argument);
        }
        _ if !is_texture(value) => return color(value).map(Environment::Uniform).blame(argument),
        (_, Ok(path)) => Box::new(|| Texture::load_environment_map(path)),
        _ => texels(value).blame(argument)?,
    };
    on_threads(value.py(), make)?.map(Environment::Map).blame(argument)
}

/// A colour for each unit of length, or what white becomes over a distance.
fn absorption(value: Value) -> Checked<[f32; 3]> {
    let Ok(table) = value.cast::<PyDict>() else { return color(value) };
    let entry = |key| table.get_item(key).ok().flatten().ok_or("a dict needs \"color\" and \"distance\"");
    let distance = values::positive(&entry("distance")?, limits::COORDINATE)?;
    Ok(louver::Material::absorption_of(color(&entry("color")?)?, distance))
}

impl Material {
    /// Texels may be read in parallel then, and rayon's global pool would not survive a fork.
    pub fn hand_to<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&louver::Material) -> T + Send,
    ) -> PyResult<T> {
        if self.0.textures.is_empty() {
            return Ok(work(&self.0));
        }
        threads::briefly(py, Machine::default(), |renderer| renderer.install(|| work(&self.0)))
    }
}

#[pymethods]
impl Material {
    /// From the keys of a TOML scene's `pbr` or `hair` material.
    #[new]
    fn new(keys: &Bound<PyDict>) -> PyResult<Self> {
        let (mut own, mut solid, mut alpha_mode) = (of_type(keys)?, None, None);
        let mut pictures = Vec::new();
        values::for_each(keys, |key, value| {
            let slot = SLOTS.iter().find(|(name, _)| *name == key).map(|&(_, slot)| slot);
            let number = || values::float(value).map(|number| number as f32);
            match key {
                _ if slot.is_some_and(|slot| {
                    matches!(slot, Slot::Normal | Slot::ClearcoatNormal) || is_texture(value)
                }) =>
                {
                    pictures.extend(slot.map(|slot| (key.to_owned(), slot, value.clone().unbind(), true)));
                }
                "textures" => {
                    for (name, picture) in value.cast::<PyDict>().map_err(|_| "expected a dict")? {
                        pictures.push((
                            format!("textures[{name:?}]"),
                            values::choice(&name, &SLOTS)?,
                            picture.unbind(),
                            false,
                        ));
                    }
                }
                "type" => {}
                "eumelanin" | "pheomelanin" if own.is_hair => {}
                "radial_roughness" if own.is_hair => own.radial_roughness = number()?,
                "tilt" if own.is_hair => own.tilt = number()?,
                "medium" => own.medium = Some(Medium::read(value)?),
                "diffuse_transmission" => own.diffuse_transmission = number()?,
                "diffuse_transmission_color" => own.diffuse_transmission_color = color(value)?,
                "subsurface" => own.subsurface = number()?,
                "subsurface_radius" => own.subsurface_radius = color(value)?,
                "iridescence" => own.iridescence = number()?,
                "iridescence_ior" => own.iridescence_ior = number()?,
                "iridescence_thickness" => {
                    let pair =
                        values::numbers(value).or_else(|_| values::float(value).map(|one| [one; 2]))?;
                    own.iridescence_thickness = pair.map(|one| one as f32);
                }
                "name" => own.name = values::name(value)?,
                "base_color" => own.base_color = color(value)?,
                "specular_color" => own.specular_color = color(value)?,
                "sheen_color" => own.sheen_color = color(value)?,
                "emission" => own.emission = color(value)?,
                "absorption" => own.absorption = absorption(value)?,
                "alpha" => own.alpha = number()?,
                "alpha_cutoff" => own.alpha_cutoff = Some(number()?),
                "alpha_mode" => alpha_mode = Some(values::choice(value, &ALPHA_MODES)?),
                "metallic" => own.metallic = number()?,
                "roughness" => own.roughness = number()?,
                "ior" => own.ior = number()?,
                "specular" => own.specular = number()?,
                "anisotropy" => own.anisotropy = number()?,
                "anisotropy_rotation" => own.anisotropy_rotation = number()?,
                "transmission" => own.transmission = number()?,
                "dispersion" => own.dispersion = number()?,
                "clearcoat" => own.clearcoat = number()?,
                "clearcoat_roughness" => own.clearcoat_roughness = number()?,
                "sheen_roughness" => own.sheen_roughness = number()?,
                "normal_scale" => own.normal_scale = number()?,
                "clearcoat_normal_scale" => own.clearcoat_normal_scale = number()?,
                "priority" => own.priority = values::count(value, 0..=u32::MAX)?,
                "solid" => solid = Some(flag(value)?),
                "double_sided" => own.double_sided = flag(value)?,
                "unlit" => own.unlit = flag(value)?,
                _ => return Err("a material has no such key".into()),
            }
            Ok(())
        })?;
        for (argument, slot, picture, is_the_value) in pictures {
            own.textures.push((slot, texture(&argument, picture.bind(keys.py()))?));
            if is_the_value {
                set_to_one(&mut own, slot);
            }
        }
        own.solid = solid.unwrap_or(own.absorption != [0.0; 3] || own.dispersion > 0.0 || own.priority > 0);
        match (alpha_mode, own.alpha_cutoff) {
            (Some(AlphaMode::Mask), None) => own.alpha_cutoff = Some(0.5),
            (Some(AlphaMode::Opaque | AlphaMode::Blend), Some(_)) => {
                return Err(bad("alpha_cutoff", "it needs alpha_mode=\"mask\""));
            }
            (Some(AlphaMode::Opaque), None) => {
                own.alpha = 1.0;
                own.textures.retain(|(slot, _)| *slot != Slot::Alpha);
            }
            _ => {}
        }
        let material = Self(own);
        material
            .hand_to(keys.py(), louver::Material::check)?
            .map(|()| material)
            .map_err(ArgumentError::new_err)
    }
}

/// What the other keys change.
fn of_type(keys: &Bound<PyDict>) -> PyResult<louver::Material> {
    let (mut kind, mut pigments) = ("pbr", [None; 2]);
    values::for_each(keys, |key, value| {
        let amount = || values::number(value, 0.0..=limits::BRIGHTNESS).map(|amount| Some(amount as f32));
        match key {
            "type" => kind = values::choice(value, &["pbr", "hair", "none"].map(|kind| (kind, kind)))?,
            "eumelanin" => pigments[0] = amount()?,
            "pheomelanin" => pigments[1] = amount()?,
            _ => {}
        }
        Ok(())
    })?;
    let mut material = match (kind, pigments) {
        ("hair", [None, None]) => louver::Material::hair(louver::Material::BROWN, 0.0),
        ("hair", [dark, red]) => louver::Material::hair(dark.unwrap_or(0.0), red.unwrap_or(0.0)),
        _ => louver::Material::default(),
    };
    material.is_boundary = kind == "none";
    Ok(material)
}

/// So that the texture which multiplies it shows as it is.
fn set_to_one(material: &mut louver::Material, slot: Slot) {
    match slot {
        Slot::Metallic => material.metallic = 1.0,
        Slot::Anisotropy => material.anisotropy = 1.0,
        Slot::Transmission => material.transmission = 1.0,
        Slot::Clearcoat => material.clearcoat = 1.0,
        Slot::ClearcoatRoughness => material.clearcoat_roughness = 1.0,
        Slot::SheenColor => material.sheen_color = [1.0; 3],
        Slot::SheenRoughness => material.sheen_roughness = 1.0,
        Slot::DiffuseTransmission => material.diffuse_transmission = 1.0,
        Slot::Subsurface => material.subsurface = 1.0,
        Slot::Iridescence => material.iridescence = 1.0,
        Slot::Emission => material.emission = [1.0; 3],
        _ => {}
    }
}

#[pymethods]
impl Light {
    #[staticmethod]
    fn point(position: Value, intensity: Value) -> PyResult<Self> {
        let (position, intensity) =
            (values::point(position).blame("position")?, color(intensity).blame("intensity")?);
        Ok(Self(louver::Light::Point { position, intensity }))
    }

    #[staticmethod]
    fn spot(
        position: Value,
        direction: Value,
        intensity: Value,
        inner_angle: Value,
        outer_angle: Value,
    ) -> PyResult<Self> {
        let outer = values::positive(outer_angle, 180.0).blame("outer_angle")?;
        Ok(Self(louver::Light::Spot {
            position: values::point(position).blame("position")?,
            direction: values::direction(direction).blame("direction")?,
            intensity: color(intensity).blame("intensity")?,
            angles: [values::number(inner_angle, 0.0..=outer).blame("inner_angle")?, outer],
        }))
    }

    #[staticmethod]
    fn sun(direction: Value, intensity: Value, angular_size: Value) -> PyResult<Self> {
        Ok(Self(louver::Light::Sun {
            direction: values::direction(direction).blame("direction")?,
            irradiance: color(intensity).blame("intensity")?,
            radius: values::number(angular_size, 0.0..=179.0).blame("angular_size")? / 2.0,
        }))
    }
}
