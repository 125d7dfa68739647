//! USD, as the openusd crate composes it. docs/formats.md says what is exact and what is not.

mod curves;
mod layers;
mod lights;
mod materials;
mod mesh;
mod prim;
mod primvar;
mod refine;
mod shapes;
mod skeleton;
mod solids;
mod track;
mod transform;
mod variants;
mod walk;

use std::collections::BTreeSet;
use std::f64::consts::FRAC_PI_2;
use std::path::Path;

use glam::{DAffine3, DVec3};
use louver_scene::error::{Error, Result, printable};
use louver_scene::scene::{Offer, Scene};
use openusd::usd::Stage;

use self::layers::{Layers, tidy};
use self::prim::Prim;
use self::walk::{Place, Walk};
use crate::assets::Assets;
use crate::choices::{Choices, pick};
use crate::guard::guarded;
use crate::rigging::Builder;

/// Composition recurses, more deeply than a worker's stack allows.
const STACK_BYTES: usize = 64 << 20;
const MOST_THREADS: usize = 16;

/// What all the readers of a stage share.
pub struct Context<'a> {
    path: &'a Path,
    stage: Stage,
    layers: Layers,
    /// The time code at which the scene is at rest, and which is second 0.
    start: f64,
    codes_per_second: f64,
    metres: f64,
    is_z_up: bool,
    is_from_blender: bool,
}

/// What they make.
pub struct Output<'a> {
    builder: Builder,
    assets: &'a mut Assets,
    /// The kinds of things that are left out.
    dropped: BTreeSet<String>,
}

pub fn read(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    let threads = rayon::current_num_threads().min(MOST_THREADS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    let pool =
        pool.map_err(|cause| Error::input(path, format_args!("cannot start threads to read it: {cause}")))?;
    guarded(path, || pool.install(|| read_stage(path, choices, assets)))
}

impl<'a> Context<'a> {
    /// `session` is the text of a layer that overrides all others.
    fn open(path: &'a Path, layers: &Layers, session: Option<String>) -> Result<Self> {
        let stage = layers.open(path, session)?;
        let metadata = |key: &str| stage.stage_metadata(key).ok().flatten();
        let is_usable = |number: &f64| (1e-12..=1e12).contains(number);
        let metres = metadata("metersPerUnit").and_then(|own| prim::numbers(&own)?.first().copied());
        let says =
            |key, word| metadata(key).and_then(prim::words).is_some_and(|own| own.concat().starts_with(word));
        Ok(Self {
            path,
            start: Some(stage.start_time_code()).filter(|start| start.is_finite()).unwrap_or(0.0),
            codes_per_second: Some(stage.time_codes_per_second()).filter(is_usable).unwrap_or(24.0),
            metres: metres.filter(is_usable).unwrap_or(0.01),
            is_z_up: says("upAxis", "Z"),
            is_from_blender: says("documentation", "Blender"),
            layers: layers.clone(),
            stage,
        })
    }

    fn seconds(&self, code: f64) -> f64 {
        (code - self.start) / self.codes_per_second
    }

    fn roots(&self) -> Result<Vec<Prim<'_>>> {
        Prim::at(self, openusd::sdf::Path::abs_root()).children()
    }

    /// Returns the first of its errors.
    fn warn_of_composition(&self, assets: &mut Assets) -> Option<String> {
        let errors = self.stage.composition_errors();
        let own = tidy(&errors.first()?.to_string());
        let first = self.layers.first_failure().unwrap_or(own);
        let more =
            if errors.len() > 1 { format!(", as are {} more", errors.len() - 1) } else { String::new() };
        assets.warnings.add(format_args!("{}: {first}; that part is left out{more}", self.path.display()));
        Some(first)
    }
}

fn read_stage(path: &Path, choices: &Choices, assets: &mut Assets) -> Result<Scene> {
    let layers = Layers::new(assets.resolver.clone());
    let mut context = Context::open(path, &layers, None)?;
    let mut offer = Offer::default();
    let variants = variants::list(&context)?;
    offer.variants = variants.iter().map(variants::Variant::name).collect();
    if let Some(session) = variants::choose(path, &choices.variant, &variants)? {
        context = Context::open(path, &layers, Some(session))?;
    }

    let mut output = Output { builder: Builder::default(), assets, dropped: BTreeSet::new() };
    let turn = DAffine3::from_rotation_x(if context.is_z_up { -FRAC_PI_2 } else { 0.0 });
    let world = turn * DAffine3::from_scale(DVec3::splat(context.metres));
    let top = Place::top(output.builder.add_node(None, world), world);
    let mut walk = Walk::new(top.clone());
    context.roots()?.into_iter().try_for_each(|prim| walk.visit(prim, &top, &mut output))?;

    offer.cameras = walk.cameras.iter().map(|(prim, _)| prim.name().to_owned()).collect();
    let camera = walk.cameras.get(pick(path, "camera", &choices.camera, &offer.cameras)?.unwrap_or(0));
    output.builder.rig.camera =
        camera.map(|(prim, place)| Ok((place.node, lights::lens(prim, place)?))).transpose()?;
    shapes::read(&walk, &mut output)?;
    let mut environment = None;
    for (prim, place) in &walk.lights {
        environment = environment.or(lights::read(prim, place, choices.drops_lights, &mut output)?);
    }
    offer.animations.extend((!output.builder.rig.channels.is_empty()).then(String::new));
    pick(path, "animation", &choices.animation, &offer.animations)?;

    let Output { builder, assets, dropped } = output;
    let failure = context.warn_of_composition(assets);
    if !dropped.is_empty() {
        let kinds = printable(&Vec::from_iter(dropped.into_iter().take(16)).join(", "));
        assets.warnings.add(format_args!("{}: these are left out: {kinds}", path.display()));
    }
    let has_blender_lights = context.is_from_blender && !builder.rig.lights.is_empty();
    let scene = builder.finish(path).map_err(|error| failure.into_iter().fold(error, Error::note))?;
    let environment = environment.unwrap_or(scene.environment.clone());
    Ok(Scene { offer, environment, has_blender_lights, ..scene })
}
