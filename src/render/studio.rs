//! Whether a model's own lamps and emitters light it, or it needs the studio.

use louver_scene::scene::{Camera, Scene, View};
use louver_trace::World;

use super::Renderer;
use super::probe::{BOUNCES, SAMPLES, paths};

/// A surface is lit if a white one there would show this much.
const LIT: f32 = 0.1;
/// Lamps come in any unit, and the exposure makes up for a weak one. Below this, it was not meant for the model.
const LIT_BY_LAMPS: f32 = 0.005;
/// Emitters that are themselves darker than `LIT` are meant for a longer exposure. Then this share of them will do.
const LIT_SHARE: f32 = 0.005;
/// Of the surfaces in view. A glowing decal lights fewer, and so does a light that only picks out an edge.
const LEAST_SURFACES: f32 = 1.0 / 3.0;
/// Lamps with a camera, or from Blender, make a composed picture, of which most may be meant to be dark.
const LEAST_SURFACES_IF_COMPOSED: f32 = 0.01;

impl Renderer {
    /// The environment of `world` must be black.
    pub(super) fn is_lit(&self, scene: &Scene, world: &World) -> bool {
        let (has_lamps, is_composed) = (!scene.lights.is_empty(), !scene.offer.cameras.is_empty());
        if !has_lamps && !world.has_emitters() {
            return false;
        }
        let brightest = world.brightest_emission();
        let (level, share) = match has_lamps {
            true if is_composed || scene.has_blender_lights => (0.0, LEAST_SURFACES_IF_COMPOSED),
            true => (LIT_BY_LAMPS, LEAST_SURFACES),
            false if brightest > LIT => (LIT, LEAST_SURFACES),
            false => (LIT_SHARE * brightest, LEAST_SURFACES),
        };
        let is_lit_for = |camera: Camera| {
            let [emitted, all] =
                [0, BOUNCES].map(|bounces| self.probe(scene, world, &camera, paths(bounces, SAMPLES)));
            let surfaces = || emitted.iter().zip(&all).filter(|(_, all)| all.albedo > 0.01);
            let lit =
                surfaces().filter(|(emitted, all)| all.radiance - emitted.radiance > level * all.albedo);
            // Light that comes around a door reaches few pixels of so small a picture, but is strong there.
            let reflected: f32 = surfaces().map(|(emitted, all)| all.radiance - emitted.radiance).sum();
            let is_lit_on_the_whole = reflected > level * surfaces().map(|(_, all)| all.albedo).sum::<f32>();
            lit.count() as f32 > share * surfaces().count() as f32
                || (is_composed && !has_lamps && is_lit_on_the_whole)
        };
        // A camera that looks at the shady side does not put a lamp out.
        let from_afar = || scene.camera_for(&View { up: scene.up, ..View::default() });
        is_lit_for(scene.camera_for(&scene.view))
            || (has_lamps && scene.view.position.is_some() && is_lit_for(from_afar()))
    }
}
