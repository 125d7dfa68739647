//! Chooses the exposure and the tone map that a file leaves open.

use std::time::Instant;

use louver_post::exposure;
use louver_scene::film::Aov;
use louver_scene::scene::{Environment, Integrator, Look, Settings, ToneMap};

use super::blank::Blank;
use super::probe::{BOUNCES, Pixel, SAMPLES, paths};
use super::{RenderJob, Renderer};

/// Undoes the 683 lumens that Blender's exporter gives a watt.
const BLENDER_STOPS: f32 = -9.4;
/// In this much light, what looks dark is dark.
const WELL_LIT: f32 = 0.2;
/// Less than this is the lowest level of an 8-bit picture, or the next.
const BLACK: f32 = 5e-4;

/// The luminances of a probe, each list sorted.
struct Seen {
    /// Of each pixel, with the environment.
    picture: Vec<f32>,
    /// Of surfaces that are not black in themselves: all of their light, and what they reflect where that is any.
    surfaces: Vec<f32>,
    reflected: Vec<f32>,
    /// What they would reflect if they were white.
    lighting: Vec<f32>,
    is_empty: bool,
}

fn quantile(sorted: &[f32], share: f32) -> f32 {
    sorted.get((share * sorted.len() as f32) as usize).copied().unwrap_or(0.0)
}

impl Seen {
    fn new(emitted: &[Pixel], all: &[Pixel], environment: f32) -> Self {
        let sorted = |values: &mut dyn Iterator<Item = f32>| {
            let mut values: Vec<_> = values.collect();
            values.sort_by(f32::total_cmp);
            values
        };
        // The shadow catcher's shadow covers pixels too.
        let surfaces = || emitted.iter().zip(all).filter(|(_, all)| all.albedo > 0.0 || all.radiance > 0.0);
        Self {
            lighting: sorted(
                &mut surfaces()
                    .filter(|(_, all)| all.albedo > 0.0)
                    .map(|(own, all)| (all.radiance - own.radiance) / all.albedo),
            ),
            is_empty: all.iter().all(|pixel| pixel.coverage == 0.0),
            picture: sorted(
                &mut all.iter().map(|all| all.radiance * all.coverage + environment * (1.0 - all.coverage)),
            ),
            surfaces: sorted(&mut surfaces().map(|(_, all)| all.radiance)),
            reflected: sorted(
                &mut surfaces().map(|(own, all)| all.radiance - own.radiance).filter(|&light| light > 0.0),
            ),
        }
    }

    /// Whether the picture is neither blown out nor too dark at this exposure. Lamps and windows may burn out.
    fn suits(&self, stops: f32) -> bool {
        let at = |sorted: &[f32], share| quantile(sorted, share) * stops.exp2();
        let is_blown =
            at(&self.surfaces, 0.5) > exposure::BLOWN || at(&self.reflected, 0.75) > 2.0 * exposure::BLOWN;
        let brightest = at(&self.reflected, 0.98).max(at(&self.surfaces, 0.9)).max(at(&self.picture, 0.9));
        !is_blown && (brightest > exposure::DARK || brightest == 0.0 || at(&self.lighting, 0.5) > WELL_LIT)
    }
}

impl RenderJob {
    /// Chooses the exposure and the tone map, for this picture and any that follow it. A metered exposure of a series
    /// is metered now, so that it cannot flicker. Only a job from an [`EditableScene`](crate::EditableScene) has this
    /// still to do.
    pub fn choose_look(&mut self, renderer: &Renderer, is_series: bool) {
        if self.scene.contents.display.look.is_some() {
            return;
        }
        let start = Instant::now();
        let mut display = self.scene.contents.display;
        let meters = display.auto_exposure && is_series;
        let needs_light = meters || !self.is_framed_in_studio();
        // Most models under a sky are so plainly well lit that one sample shows it.
        let glance = (needs_light && !meters && !self.has_own_light()).then(|| self.see(renderer, true, 1));
        let is_well_lit = |seen: &Seen| quantile(&seen.lighting, 0.5) > WELL_LIT && seen.suits(0.5);
        let seen = glance.filter(is_well_lit).unwrap_or_else(|| self.see(renderer, needs_light, SAMPLES));
        let (look, is_stated) = (self.look(&seen), self.scene.contents.stated.exposure);
        display.look = Some(look);
        display.tone_map.get_or_insert(look.tone_map);
        if meters {
            (display.auto_exposure, display.exposure) = (false, exposure::meter_luminances(&seen.picture));
        } else if !is_stated {
            display.exposure = look.exposure;
        }

        let settings = &mut self.scene.contents.settings;
        let is_plain =
            display.tone_map == Some(ToneMap::None) && display.exposure == 0.0 && !display.auto_exposure;
        display.backdrop = settings.background;
        if display.backdrop.is_some_and(|color| color != [0.0; 3]) && !is_plain {
            settings.aovs = settings.aovs.with(Aov::Alpha);
        }
        self.scene.contents.display = display;

        let note = (!is_stated && look.exposure != 0.0).then(|| {
            let reason = match look.exposure {
                BLENDER_STOPS if self.scene.contents.has_blender_lights => "Blender's lights are in lumens",
                ..0.0 => "the scene is very bright",
                _ => "the scene is very dark",
            };
            format!("{reason}, so 8-bit pictures get --exposure {}", look.exposure)
        });
        self.notes.extend(note);
        self.blank = self.find_blank(&seen);
        if let Some(blank) = self.blank {
            let warning = format!("{}: {blank}", self.scene.name());
            self.scene.contents.warnings.add(warning);
        }
        self.build_time += start.elapsed();
    }

    fn is_in_studio(&self) -> bool {
        matches!(self.scene.contents.environment, Environment::Studio)
            || self.world.is_in_studio(&self.scene.contents)
    }

    pub(super) fn has_own_light(&self) -> bool {
        !self.scene.contents.lights.is_empty() || self.world.arrays.has_emitters()
    }

    /// That is known to suit any model, seen from outside.
    fn is_framed_in_studio(&self) -> bool {
        self.is_in_studio() && !self.has_own_light() && self.scene.contents.view.position.is_none()
    }

    fn see(&self, renderer: &Renderer, needs_light: bool, spp: u32) -> Seen {
        let (settings, world) = (&self.scene.contents.settings, &self.world.arrays);
        let probe = |base| renderer.probe(&self.scene.contents, world, &self.camera, base);
        if settings.integrator == Integrator::Whitted {
            let mut base = Settings::of(Integrator::Whitted);
            base.spp = spp;
            let all = probe(base);
            return Seen::new(&all, &all, 0.0);
        }
        let emitted = probe(paths(0, spp));
        let all = needs_light.then(|| probe(paths(BOUNCES, spp)));
        let shows_environment = settings.background.is_none() && !settings.is_transparent();
        Seen::new(
            &emitted,
            all.as_ref().unwrap_or(&emitted),
            if shows_environment { world.environment_radiance } else { 0.0 },
        )
    }

    fn look(&self, seen: &Seen) -> Look {
        // Whitted's colours end at white, and no exposure brings back more.
        if self.scene.contents.settings.integrator == Integrator::Whitted {
            return Look { exposure: 0.0, tone_map: ToneMap::None };
        }
        let is_product =
            self.is_in_studio() || (self.scene.contents.has_borrowed_environment && !self.has_own_light());
        // Its exporter can also be told to write plain numbers.
        let (usual, tone_map) = match self.scene.contents.has_blender_lights {
            _ if is_product => (&[0.0][..], ToneMap::Neutral),
            true => (&[BLENDER_STOPS, 0.0][..], ToneMap::Agx),
            false => (&[0.0][..], ToneMap::Soft),
        };
        let usual = usual.iter().copied().find(|&stops| self.is_framed_in_studio() || seen.suits(stops));
        Look { exposure: usual.unwrap_or_else(|| exposure::meter_luminances(&seen.surfaces)), tone_map }
    }

    fn find_blank(&self, seen: &Seen) -> Option<Blank> {
        if seen.is_empty {
            return (!self.scene.contents.bounds().is_empty()).then(|| Blank::empty(self));
        }
        let display = self.scene.contents.display;
        let gain = if display.auto_exposure { f32::MAX } else { display.exposure.exp2() };
        let brightest = seen.picture.last().copied().unwrap_or(0.0);
        // A dark object may show well against a backdrop, or in the alpha.
        let has_backdrop = self.scene.contents.settings.aovs.has(Aov::Alpha) && seen.surfaces.is_empty();
        (brightest * gain < BLACK && !self.is_framed_in_studio() && !has_backdrop)
            .then(|| Blank::black(self, !seen.surfaces.is_empty(), brightest > 0.0))
    }
}
