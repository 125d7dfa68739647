//! Participating media. pbrt names those on both sides of each surface, and louver only what a solid holds.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{DVec3, Vec3};
use louver_kernel::noise::fbm;
use louver_kernel::simd::{Scalar, Vector};
use louver_scene::error::{Result, quoted};
use louver_scene::math::Bounds;
use louver_scene::parallel::tabulate;
use louver_scene::scene::{Field, Medium, Pbr, TextureMap, limits};

use super::description::{Description, Interface, undefined};
use super::measured;
use super::spectrum::Spectrum;
use super::statement::Statement;
use super::textures::Painter;
use crate::ramp::ramp;
use crate::vdb::Vdb;

/// Of the grid into which a procedural cloud is baked.
const CLOUD_SIDE: usize = if cfg!(fuzzing) { 8 } else { 128 };

/// Makes each medium once, when something first holds it.
pub struct Media<'a> {
    /// The names of those that some shape holds.
    held: HashSet<&'a str>,
    /// That of the one around the camera.
    around: &'a str,
    /// By the serial of the statement.
    made: HashMap<usize, Arc<Medium>>,
    /// The film's.
    gain: f64,
}

impl<'a> Media<'a> {
    pub fn new(description: &'a Description, gain: f64) -> Self {
        let interfaces = description.shapes.iter().filter_map(|shape| shape.attributes.interface.as_ref());
        let held = interfaces
            .filter(|own| own.statement.kind != *own.outside)
            .map(|own| &*own.statement.kind)
            .collect();
        Self {
            held,
            around: description.surroundings.as_ref().map_or("", |own| &own.outside),
            made: HashMap::new(),
            gain,
        }
    }

    /// The camera's, unless a shape holds that.
    pub fn of_world(&mut self, painter: &mut Painter) -> Result<Option<Arc<Medium>>> {
        match &painter.description.surroundings {
            Some(interface) if !self.held.contains(self.around) => {
                self.get(painter, self.around, &interface.statement)
            }
            _ => Ok(None),
        }
    }

    /// Whether the medium in front of the surface is the one that it holds, as nothing else bounds that.
    pub fn is_inside_out(&self, Interface { statement, outside }: &Interface) -> bool {
        statement.kind.is_empty()
            && !["", self.around].contains(&&**outside)
            && !self.held.contains(&**outside)
    }

    /// Fills a shape of `pbr`.
    pub fn fill(&mut self, painter: &mut Painter, interface: &Interface, pbr: &mut Pbr) -> Result<()> {
        let Interface { statement, outside } = interface;
        if statement.kind == **outside {
            return Ok(());
        }
        let medium = self.get(
            painter,
            if self.is_inside_out(interface) { outside } else { &statement.kind },
            statement,
        )?;
        if pbr.alpha == 0.0 && pbr.emission == Vec3::ZERO {
            *pbr = Pbr::boundary(medium);
            return Ok(());
        }
        let Some(medium) = medium else { return Ok(()) };
        pbr.for_each_choice(&mut |pbr| match &*medium {
            _ if !pbr.solid && pbr.transmission + pbr.diffuse_transmission > 0.0 => {
                painter.context.warn(
                    &statement.place,
                    "a thin surface holds no medium; use a `dielectric` or an `interface`",
                );
            }
            _ if !pbr.solid => {}
            Medium { scattering: Vec3::ZERO, density: None, absorption, .. } if !medium.emits() => {
                pbr.absorption = *absorption
            }
            _ => pbr.interior = Some(medium.clone()),
        });
        Ok(())
    }

    fn get(&mut self, painter: &mut Painter, name: &str, user: &Statement) -> Result<Option<Arc<Medium>>> {
        if name.is_empty() {
            return Ok(None);
        }
        let statement = painter
            .description
            .media
            .find(name, user)
            .ok_or_else(|| undefined(&user.place, "medium", name))?;
        if !self.made.contains_key(&statement.serial) {
            let mut medium = read(painter, statement)?;
            medium.emission =
                (medium.emission * self.gain as f32).min(Vec3::splat(limits::BRIGHTNESS as f32));
            painter.context.finish(statement);
            self.made.insert(statement.serial, medium.into());
        }
        Ok(Some(self.made[&statement.serial].clone()))
    }
}

fn read(painter: &mut Painter, m: &Statement) -> Result<Medium> {
    let (kind, is_version_3) = (m.require("type")?.string()?, painter.description.is_version_3);
    let most = f64::from(Medium::MOST_ANISOTROPY);
    let mut medium =
        Medium { anisotropy: m.number("g", 0.0)?.clamp(-most, most) as f32, ..Medium::default() };
    let [mut scattering, mut absorption] = measured::named_by(m, "preset")?.unwrap_or(if is_version_3 {
        measured::whole_milk()
    } else {
        [DVec3::ONE; 2]
    });
    let mut emission = DVec3::ZERO;
    if kind != "rgbgrid" {
        if m.get("preset").is_none() || is_version_3 {
            scattering = painter.shared_color(m, "sigma_s", Spectrum::color)?.unwrap_or(scattering);
            absorption = painter.shared_color(m, "sigma_a", Spectrum::color)?.unwrap_or(absorption);
        }
        emission =
            painter.shared_color(m, "Le", |spectrum| spectrum.light(is_version_3))?.unwrap_or_default();
    }
    match kind {
        "homogeneous" => emission *= m.number("Lescale", 1.0)?,
        "uniformgrid" | "heterogeneous" => {
            medium.density = Some(grid(m, &m.require("density")?.numbers, "density")?);
            let scales = m.get("Lescale").map_or(&[][..], |own| &own.numbers);
            if let Some(temperatures) = m.get("temperature") {
                medium.glow = Some(black_body(m, grid(m, &temperatures.numbers, "temperature")?)?);
                emission = DVec3::splat(if scales.is_empty() {
                    1.0
                } else {
                    scales.iter().sum::<f64>() / scales.len() as f64
                });
            } else if let &[scale] = scales {
                emission *= scale;
            } else if !scales.is_empty() {
                medium.glow = Some(plain_glow(grid(m, scales, "Lescale")?));
            }
        }
        "rgbgrid" => [scattering, absorption, emission] = colored_grid(painter, m, &mut medium)?,
        "cloud" => medium.density = Some(cloud(m)?),
        "nanovdb" => {
            let name = m.require("filename")?;
            let path = painter.context.find(&name.place, name.string()?)?;
            let (mut file, heat) = (
                Vdb::open(&path, &painter.context.assets.resolver)?,
                m.string("temperaturename")?.unwrap_or("temperature"),
            );
            medium.density = Some(file.density(m.string("gridname")?)?);
            medium.glow = file.has(heat).then(|| black_body(m, file.temperature(Some(heat))?)).transpose()?;
            emission = DVec3::splat(
                m.number("Lescale", m.number("LeScale", 1.0)?)? * f64::from(medium.glow.is_some()),
            );
            m.pass_over(&["temperatureoffset", "temperaturecutoff", "temperaturescale"]);
        }
        _ => {
            return Err(m
                .require("type")?
                .must_be("\"homogeneous\", \"uniformgrid\", \"rgbgrid\", \"cloud\" or \"nanovdb\""));
        }
    }
    let scale = m.number("scale", 1.0)?;
    [medium.scattering, medium.absorption, medium.emission] =
        [scattering * scale, absorption * scale, emission]
            .map(|own| own.max(DVec3::ZERO).min(DVec3::splat(limits::BRIGHTNESS)).as_vec3());
    let medium = medium.moved(&painter.frame(m));
    let mut fields = medium.density.iter().chain(medium.glow.iter().map(|(field, _)| field));
    fields.try_for_each(Field::check).map_err(|cause| m.place.error(cause))?;
    Ok(medium)
}

fn bounds(m: &Statement) -> Result<Bounds> {
    Ok(Bounds::around([m.point("p0", DVec3::ZERO)?, m.point("p1", DVec3::ONE)?]))
}

/// x runs fastest in `values`, which are those of the parameter `name`.
fn grid(m: &Statement, values: &[f64], name: &str) -> Result<Field> {
    let side = |name| m.number_in(name, 1.0..=limits::GRID_SIDE as f64, 1.0).map(|side| side as usize);
    let size @ [nx, ny, nz] = [side("nx")?, side("ny")?, side("nz")?];
    if values.len() != nx * ny * nz {
        return Err(m
            .require(name)?
            .must_be(format_args!("{nx} x {ny} x {nz} values, and not {}", values.len())));
    }
    Field::filling(bounds(m)?, size, &|[x, y, z]| values[(z * ny + y) * nx + x] as f32)
        .map_err(|cause| m.place.error(cause))
}

fn plain_glow(field: Field) -> (Field, TextureMap) {
    let range = [0.0, field.grid.peak()];
    (field, ramp(range, &Vec3::splat))
}

/// As in pbrt, the spectrum peaks at 1 whatever the temperature.
fn black_body(m: &Statement, field: Field) -> Result<(Field, TextureMap)> {
    let offset = m.number("temperatureoffset", m.number("temperaturecutoff", 0.0)?)?;
    let (scale, range) = (m.number("temperaturescale", 1.0)?, [0.0, field.grid.peak()]);
    let radiance = |value: f32| match (f64::from(value) - offset) * scale {
        kelvin @ 100.0.. => Spectrum::Blackbody { kelvin, peak: 1.0 }.light(true).as_vec3().max(Vec3::ZERO),
        _ => Vec3::ZERO,
    };
    Ok((field, ramp(range, &radiance)))
}

/// A medium has one hue throughout. Returns the scattering, the absorption and the emission at a value of 1.
fn colored_grid(painter: &mut Painter, m: &Statement, medium: &mut Medium) -> Result<[DVec3; 3]> {
    let colors = |name| m.get(name).map_or(Ok(&[][..]), |own| own.groups::<3>());
    let (scattering, absorption, emission) = (colors("sigma_s")?, colors("sigma_a")?, colors("Le")?);
    let (name, count) =
        if scattering.is_empty() { ("sigma_a", absorption.len()) } else { ("sigma_s", scattering.len()) };
    let at = |all: &[[f64; 3]], index: usize| {
        all.get(index).map_or(DVec3::ONE, |&own| DVec3::from(own).max(DVec3::ZERO))
    };
    let densities: Vec<_> =
        (0..count).map(|index| (at(scattering, index) + at(absorption, index)).element_sum()).collect();
    medium.density = Some(grid(m, &densities, name)?);
    let total = densities.iter().sum::<f64>().max(1e-30);
    let [first, second] =
        [scattering, absorption].map(|all| (0..count).map(|index| at(all, index)).sum::<DVec3>() / total);
    let error = |index: usize| {
        (at(scattering, index) - first * densities[index]).abs()
            + (at(absorption, index) - second * densities[index]).abs()
    };
    if (0..count).map(error).sum::<DVec3>().element_sum() > 0.01 * total {
        painter
            .context
            .warn(&m.place, format_args!("the medium {} gets its mean hue throughout", quoted(&m.kind)));
    }
    let strengths: Vec<_> = emission.iter().map(|own| own.iter().sum::<f64>()).collect();
    medium.glow = (!emission.is_empty()).then(|| grid(m, &strengths, "Le").map(plain_glow)).transpose()?;
    let hue =
        emission.iter().copied().map(DVec3::from).sum::<DVec3>() / strengths.iter().sum::<f64>().max(1e-30);
    Ok([first, second, hue * m.number("Lescale", 1.0)?])
}

/// Noise that thins out with height, over a dense floor.
fn cloud(m: &Statement) -> Result<Field> {
    let [density, wispiness, frequency] =
        [m.number("density", 1.0)?, m.number("wispiness", 1.0)?, m.number("frequency", 5.0)?]
            .map(|own| own as f32);
    let (bounds, side) = (bounds(m)?, CLOUD_SIDE);
    let noise = |point: Vec3, octaves| fbm(&Vector::<Scalar>::of(point.into()), octaves, 0.5, false).lane(0);
    let values: Vec<f32> = tabulate(side.pow(3), |index| {
        let within =
            (DVec3::from([index / (side * side), index / side % side, index % side].map(|at| at as f64))
                + 0.5)
                / side as f64;
        let point = (bounds.min + bounds.size() * within).as_vec3();
        let wisps = Vec3::from([0.0, 31.4, 77.7].map(|shift| noise(point * frequency * 10.0 + shift, 1)));
        let puffs = noise(point * frequency + wisps * wispiness * 0.15, 5) * 2.25 * density * (1.0 - point.y);
        (puffs.clamp(0.0, 1.0) + (1.0 - 2.0 * point.y).max(0.0)).min(1.0)
    });
    Field::filling(bounds, [side; 3], &|[x, y, z]| values[(x * side + y) * side + z])
        .map_err(|cause| m.place.error(cause))
}
