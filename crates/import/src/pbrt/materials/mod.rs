//! Materials, lowered to [`Pbr`]. docs/formats.md says how near each comes.

mod mix;
mod scattering;
mod version_3;

use std::collections::{HashMap, HashSet};
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{DVec3, Vec3};
use louver_scene::error::Result;
use louver_scene::picture::Texture;
use louver_scene::scene::{Material, Pbr, Slot, limits};

use super::description::undefined;
use super::paint::Paint;
use super::spectrum::Spectrum;
use super::statement::Statement;
use super::textures::Painter;
use crate::heights::{self, Relief};

/// Lowers each material once, when a shape first uses it.
pub struct Materials<'a, 'b> {
    pub painter: Painter<'a, 'b>,
    /// By the serial of the statement.
    made: HashMap<usize, Material>,
    /// The normal maps that were made from heights.
    reliefs: HashSet<*const Texture>,
}

fn matte(color: &Paint) -> Pbr {
    // In pbrt, each surface states the ratio of the indices on its two sides.
    let mut pbr = Pbr { specular: 0.0, has_relative_ior: true, ..Pbr::default() };
    color.apply(&mut pbr, Slot::BaseColor, 1.0);
    pbr
}

fn smooth(color: &Paint) -> Pbr {
    Pbr { specular: 1.0, roughness: 0.0, ..matte(color) }
}

fn reflectance_at(ior: f32) -> f32 {
    ((ior - 1.0) / (ior + 1.0)).powi(2)
}

impl<'a, 'b> Materials<'a, 'b> {
    pub fn new(painter: Painter<'a, 'b>) -> Self {
        Self { painter, made: HashMap::new(), reliefs: HashSet::new() }
    }

    /// If so, its `normal_scale` holds for a surface on which a unit of texture coordinates has a length of 1.
    pub fn has_heights(&self, pbr: &Pbr) -> bool {
        pbr.texture(Slot::Normal).is_some_and(|map| self.reliefs.contains(&Arc::as_ptr(&map.texture)))
    }

    /// `statement` is a `Material`, a `NamedMaterial` or a `MakeNamedMaterial`.
    pub fn get(&mut self, statement: Option<&Statement>) -> Result<Material> {
        let Some(statement) = statement else { return Ok(matte(&0.5.into()).into()) };
        if let Some(material) = self.made.get(&statement.serial) {
            return Ok(material.clone());
        }
        let (name, kind) = match statement.place.text() {
            "NamedMaterial" => return self.named(&statement.kind, statement),
            "Material" => ("", &*statement.kind),
            _ => (&*statement.kind, statement.require("type")?.string()?),
        };
        self.painter.descend(statement)?;
        let mut pbr = self.lower(kind, statement)?;
        self.painter.ascend();
        if let Some(map) = self.painter.picture(statement, "normalmap", Slot::Normal)? {
            pbr.set_texture(Slot::Normal, map);
        } else {
            let name = if statement.get("bumpmap").is_some() { "bumpmap" } else { "displacement" };
            let heights = self.painter.number(statement, name, 0.0)?;
            if let Some(map) = heights.texture().filter(|map| map.mapping.is_some()) {
                pbr.heights = Some((map.clone(), heights.factor().x));
            } else if let Some(Relief { normals, scale, .. }) = heights.texture().map(heights::relief) {
                self.reliefs.insert(Arc::as_ptr(&normals.texture));
                pbr.normal_scale = scale * heights.factor().x;
                pbr.set_texture(Slot::Normal, normals);
            }
        }
        self.painter.count_baked(statement, pbr.textures.iter().map(|(_, map)| map))?;
        self.painter.context.finish(statement);
        Ok(self.made.entry(statement.serial).or_insert(Material::from(pbr).named(name)).clone())
    }

    fn named(&mut self, name: &str, user: &Statement) -> Result<Material> {
        let definition = self.painter.description.materials.find(name, user);
        self.get(Some(definition.ok_or_else(|| undefined(&user.place, "material", name))?))
    }

    fn lower(&mut self, kind: &str, m: &Statement) -> Result<Pbr> {
        let painter = &mut self.painter;
        Ok(match kind {
            "" | "none" | "interface" => Pbr { alpha: 0.0, ..matte(&0.0.into()) },
            "diffuse" => matte(&painter.color(m, "reflectance", 0.5)?),
            "coateddiffuse" => {
                let ior = self.ior(m, &["eta"], 1.5)?;
                let color = self.painter.color(m, "reflectance", 0.5)?;
                let color = under_coat(&color, ior, self.thickness(m)?);
                self.roughened(Pbr { ior, ..smooth(&color) }, m, "", 0.0)?
            }
            "conductor" => self.conductor(m, 0.0)?,
            "coatedconductor" => self.coated_conductor(m)?,
            "dielectric" => {
                let glass = self.glass(m, &["eta"], &1.0.into())?;
                self.roughened(glass, m, "", 0.0)?
            }
            "thindielectric" => {
                // Both faces of the pane reflect.
                let ior = self.ior(m, &["eta"], 1.5)?;
                let specular_color = Vec3::splat(2.0 / (1.0 + reflectance_at(ior)));
                Pbr { ior, specular_color, transmission: 1.0, ..smooth(&1.0.into()) }
            }
            "diffusetransmission" => {
                let scale = painter.number(m, "scale", 1.0)?;
                let (front, back) =
                    (painter.color(m, "reflectance", 0.25)?, painter.color(m, "transmittance", 0.25)?);
                translucent(&front.times(&scale), &back.times(&scale))
            }
            "hair" => self.hair(m)?,
            "subsurface" | "kdsubsurface" => self.subsurface(m, kind)?,
            "mix" => self.mix(m)?,
            _ => return self.lower_version_3(kind, m),
        })
    }

    /// The first of `names` that the material has.
    fn ior(&mut self, m: &Statement, names: &[&str], default: f32) -> Result<f32> {
        Ok(self.refraction(m, names)?.map_or(default, |[ior, _]| ior))
    }

    fn glass(&mut self, m: &Statement, names: &[&str], color: &Paint) -> Result<Pbr> {
        let [ior, dispersion] = self.refraction(m, names)?.unwrap_or([1.5, 0.0]);
        Ok(Pbr { ior, dispersion, transmission: 1.0, solid: true, ..smooth(color) })
    }

    /// The index and the dispersion.
    fn refraction(&mut self, m: &Statement, names: &[&str]) -> Result<Option<[f32; 2]>> {
        let name = names.iter().find(|name| m.get(name).is_some());
        let spectrum = name.map(|name| self.painter.spectrum(m, name)).transpose()?.flatten();
        let refraction = spectrum.map(|eta| eta.refraction()).filter(|&[ior, _]| ior > 0.0);
        Ok(refraction.map(|[ior, dispersion]| {
            [ior.clamp(0.01, 1000.0) as f32, dispersion.clamp(0.0, limits::DISPERSION) as f32]
        }))
    }

    /// The optical depth of a coat.
    fn thickness(&mut self, m: &Statement) -> Result<f32> {
        m.pass_over(&["maxdepth", "nsamples"]);
        Ok(self.painter.number(m, "thickness", 0.01)?.mean().x.max(0.0))
    }

    /// The widths of the microfacet distribution along u and v.
    fn widths(&mut self, m: &Statement, prefix: &str, default: f32) -> Result<[Paint; 2]> {
        let (is_remapped, is_version_3) =
            (m.flag("remaproughness", true)?, self.painter.description.is_version_3);
        let width = move |roughness: f32| match roughness.max(0.0) {
            plain if !is_remapped || plain == 0.0 => plain,
            roughness if is_version_3 => {
                let coefficients = [0.000_640_711, 0.017_120_1, 0.1734, 0.819_955, 1.62142];
                coefficients
                    .into_iter()
                    .fold(0.0, |sum, coefficient| sum * roughness.max(1e-3).ln() + coefficient)
            }
            roughness => roughness.sqrt(),
        };
        let both = self.painter.number(m, &format!("{prefix}roughness"), default)?;
        let mut along = |axis: &str| {
            let name = format!("{prefix}{axis}roughness");
            let own =
                if m.get(&name).is_some() { self.painter.number(m, &name, default)? } else { both.clone() };
            Ok(own.map(|roughness| Vec3::splat(width(roughness.x).min(1.0))))
        };
        Ok([along("u")?, along("v")?])
    }

    fn roughened(&mut self, mut pbr: Pbr, m: &Statement, prefix: &str, default: f32) -> Result<Pbr> {
        let [u, v] = self.widths(m, prefix, default)?;
        if let Some((u, v)) = u.constant().zip(v.constant()).map(|(u, v)| (u.x, v.x)).filter(|(u, v)| u != v)
        {
            pbr.roughness = u.min(v).sqrt();
            pbr.anisotropy = ((u - v).abs() / (1.0 - u.min(v))).sqrt();
            pbr.anisotropy_rotation = if v > u { FRAC_PI_2 } else { 0.0 };
        } else {
            mean_roughness(&u, &v).apply(&mut pbr, Slot::Roughness, 1.0);
        }
        Ok(pbr)
    }

    /// At normal incidence, under a medium of index `outside`.
    fn metal_color(&mut self, m: &Statement, prefix: &str, outside: f32) -> Result<Paint> {
        if m.get("reflectance").is_some() {
            return self.painter.color(m, "reflectance", 1.0);
        }
        let mut part = |name: &str| {
            let given = self.painter.spectrum(m, &format!("{prefix}{name}"))?;
            let spectrum = given
                .or_else(|| Spectrum::named(&format!("metal-Cu-{name}")))
                .unwrap_or(Spectrum::Rgb(DVec3::ONE));
            Ok(if outside == 1.0 { spectrum } else { Spectrum::Rgb(spectrum.color() / f64::from(outside)) })
        };
        Ok(Spectrum::conductor(&part("eta")?, &part("k")?).as_vec3().into())
    }

    fn conductor(&mut self, m: &Statement, roughness: f32) -> Result<Pbr> {
        let color = self.metal_color(m, "", 1.0)?;
        self.roughened(Pbr { metallic: 1.0, ..smooth(&color) }, m, "", roughness)
    }

    fn coated_conductor(&mut self, m: &Statement) -> Result<Pbr> {
        let (ior, thickness) = (self.ior(m, &["interface.eta"], 1.5)?, self.thickness(m)?);
        let color = self.metal_color(m, "conductor.", ior)?.times(&(-2.3 * thickness).exp().into());
        let mut pbr =
            self.roughened(Pbr { metallic: 1.0, clearcoat: 1.0, ..smooth(&color) }, m, "conductor.", 0.0)?;
        let [u, v] = self.widths(m, "interface.", 0.0)?;
        mean_roughness(&u, &v).apply(&mut pbr, Slot::ClearcoatRoughness, 1.0);
        Ok(pbr)
    }
}

fn mean_roughness(u: &Paint, v: &Paint) -> Paint {
    Paint::combine([u, v], |[u, v]| (u * v).powf(0.25))
}

/// Light that a diffuse base sends back is partly caught under its coat and meets the base again, which
/// deepens the colour (Saunderson's correction). Our layers are scaled, not traced, so the base makes up for it.
fn under_coat(color: &Paint, ior: f32, thickness: f32) -> Paint {
    // The coat's mean reflectance from within, as fitted by Egan and Hilgeman (1973).
    let caught = if ior > 1.0 {
        (-1.44 / (ior * ior) + 0.71 / ior + 0.668 + 0.0636 * ior).clamp(0.0, 0.99)
    } else {
        0.0
    };
    // Light that passes in and out crosses the coat more steeply than light that is caught.
    let (passing, returning) = ((-2.3 * thickness).exp(), (-5.5 * thickness).exp());
    color.map(|color| {
        let color = color.clamp(Vec3::ZERO, Vec3::ONE);
        color * passing * (1.0 - caught) / (1.0 - color * returning * caught)
    })
}

/// Adds `through` to the base colour, as the share of it that is transmitted.
fn add_transmission(pbr: &mut Pbr, through: &Paint) {
    let front = Paint::of(pbr, Slot::BaseColor);
    let share =
        |[front, back]: [Vec3; 2]| Vec3::splat(back.element_sum() / (front + back).element_sum().max(1e-6));
    Paint::combine([&front, through], share).apply(pbr, Slot::Transmission, 1.0);
    Paint::combine([&front, through], |[front, back]| front + back).apply(pbr, Slot::BaseColor, 1.0);
}

/// Diffuse on both sides.
fn translucent(front: &Paint, back: &Paint) -> Pbr {
    let [reflected, through] = [front, back].map(|paint| paint.mean().max_element().max(0.0));
    let share = through / (reflected + through).max(1e-20);
    let mut pbr =
        Pbr { diffuse_transmission: share, ..matte(&front.times(&(1.0 - share).max(1e-6).recip().into())) };
    back.times(&share.max(1e-6).recip().into()).apply(&mut pbr, Slot::DiffuseTransmissionColor, 1.0);
    pbr
}
