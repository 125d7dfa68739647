//! Whether a model with no lights needs the studio.

use crate::device::{Cpu, Watch};
use crate::film::{Layer, Layers, Rows};
use crate::kernel::Launch;
use crate::scene::{Scene, Settings};
use crate::world::World;
use crate::world::layout::feature;

const SIZE: [u32; 2] = [32, 32];
/// A surface is lit if a white one there would show this much.
const LIT: f32 = 0.1;
/// Emitters that are themselves darker than that are meant for a longer exposure. Then this share of them will do.
const LIT_SHARE: f32 = 0.005;

/// Whether emitters light a third of the surfaces that the camera sees in `world`, whose sky is black. A glowing decal
/// does not. The probe has its own seed and size, so no setting changes the answer.
pub fn is_lit(cpu: &Cpu, scene: &Scene, world: &World) -> bool {
    if world.materials.features & feature::EMITS == 0 {
        return false;
    }
    let emissions = world.materials.records.iter().flat_map(|material| material.values.emission);
    let brightest = emissions.fold(0.0, f32::max);
    let threshold = if brightest > LIT { LIT } else { LIT_SHARE * brightest };
    let (camera, layers) = (scene.camera(SIZE), Layers::default().with(Layer::Albedo));
    let [emitted, all] = [0, 3].map(|bounces| {
        let settings = Settings { size: SIZE, spp: 8, bounces, layers, ..Settings::default() };
        let mut values = vec![0.0; settings.buffer_len()];
        let launch = cpu.pool.install(|| Launch::new(world, &camera, &settings, settings.spp));
        let samples = &mut [0; SIZE[1] as usize];
        cpu.trace(&launch, Rows { sums: &mut values, samples }, Watch::telling(&|_| {}));
        Rows { sums: &mut values, samples }.average(layers, &cpu.pool);
        values.as_chunks().0.iter().map(|&[r, g, b, x, y, z]| (r + g + b, x + y + z)).collect::<Vec<_>>()
    });
    let surfaces = || emitted.iter().zip(&all).filter(|(_, (_, albedo))| *albedo > 0.03);
    let lit = surfaces().filter(|((emitted, _), (all, albedo))| all - emitted > threshold * albedo);
    3 * lit.count() > surfaces().count()
}
