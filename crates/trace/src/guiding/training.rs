//! Decides when to train, and whether guiding pays. It goes by the frame and the indices of samples, and not by how
//! many there will be.

use louver_kernel::params::{KernelParams, mode};
use louver_kernel::sampler::GOLDEN;

use super::light::Light;
use super::{GuidingField, record};
use crate::cpu::Cpu;
use crate::{Launch, Watch};

/// The samples before which it may train.
const STAGES: [u32; 5] = [0, 16, 64, 256, 1024];
/// The fewest paths that tell whether guiding would pay.
const FEWEST_PATHS: f64 = 4096.0;
/// A round of paths has at most about this many vertices, which take some 130 MB.
const MOST_VERTICES: f64 = (1 << 20) as f64;
/// Guiding makes a sample about a third slower, and spoils some of its stratification. That pays from this much of
/// `Light::variance`, given `MILD_PATHS` to learn from.
const MILD_VARIANCE: f32 = 0.25;
const MILD_PATHS: f64 = 49_152.0;
/// From this much it pays at once, and even a rough field is better than none.
const SEVERE_VARIANCE: f32 = 2.0;
/// A stage trains with one path for this many of the samples before it.
const SAMPLES_FOR_A_PATH: f64 = 10.0;
/// Each round has up to this many times the paths of the one that guides it.
const GROWTH: f64 = 4.0;

/// What has been learned for one picture.
#[derive(Default)]
pub struct Training {
    field: Option<GuidingField>,
    /// Those that are done with.
    stages: usize,
    rounds: u32,
    /// Of the last round.
    paths: f64,
    vertices_of_a_path: f64,
}

impl Training {
    /// The sample before which [`Self::train`] must next be called.
    pub fn due(&self, launch: &Launch) -> Option<u32> {
        let pixels = pixels(launch);
        let can_learn =
            launch.params.has(mode::PATH) && launch.params.bounces > 1 && !launch.world.has_volumes();
        let is_useful = |&stage: &u32| match self.field {
            Some(_) => self.budget(pixels, stage, false) >= 2.0 * self.paths,
            None => pixels * f64::from(stage.max(8)) >= 32.0 * FEWEST_PATHS,
        };
        STAGES[self.stages..].iter().copied().find(is_useful).filter(|_| can_learn)
    }

    /// Returns the number of rays. If `watch` cancels it, nothing else has changed.
    pub fn train(&mut self, cpu: &Cpu, launch: &Launch, stage: u32, watch: Watch) -> u64 {
        let stages = STAGES.partition_point(|&other| other <= stage);
        let (mut next, mut rays) = (Self { field: None, stages, ..*self }, 0);
        cpu.pool().install(|| {
            let (pixels, mut is_severe) = (pixels(launch), false);
            if self.field.is_none() {
                let paths =
                    (pixels * f64::from(stage.max(4)) / 64.0).clamp(FEWEST_PATHS, 16.0 * FEWEST_PATHS);
                let Some(light) = next.survey(cpu, launch.clone(), paths, watch, &mut rays) else { return };
                is_severe = light.variance > SEVERE_VARIANCE;
                if !(is_severe
                    || (light.variance > MILD_VARIANCE && next.budget(pixels, stage, false) >= MILD_PATHS))
                {
                    return;
                }
                next.field = Some(GuidingField::new(cpu.simd, light));
            }
            let budget = next.budget(pixels, stage, is_severe);
            let rounds = ((budget / next.paths).log(GROWTH) - 0.25).ceil().max(1.0) as i32;
            for left in (0..rounds).rev() {
                let field = next.field.take();
                let guided = field
                    .as_ref()
                    .or(self.field.as_ref())
                    .map_or(launch.clone(), |field| guide(launch.clone(), field));
                let light = next.survey(cpu, guided, budget / GROWTH.powi(left), watch, &mut rays);
                next.field = light.map(|light| GuidingField::new(cpu.simd, light)).or(field);
            }
        });
        if !watch.is_cancelled() {
            *self = Self { field: next.field.or(self.field.take()), ..next };
        }
        rays
    }

    /// The paths of the last round of a stage.
    fn budget(&self, pixels: f64, stage: u32, is_severe: bool) -> f64 {
        let samples = (f64::from(stage) / SAMPLES_FOR_A_PATH).max(if is_severe { 1.5 } else { 0.125 });
        (pixels * samples).min(MOST_VERTICES / self.vertices_of_a_path.max(1.0))
    }

    /// Traces a round of `paths`.
    fn survey(
        &mut self,
        cpu: &Cpu,
        launch: Launch,
        paths: f64,
        watch: Watch,
        rays: &mut u64,
    ) -> Option<Light> {
        self.rounds += 1;
        let small = launch.resized(paths);
        // So that nothing which only presents the picture changes what is learned.
        let presenting = mode::GRID | mode::GAUSSIAN | mode::GUIDES;
        let params = KernelParams {
            seed: launch.params.seed.wrapping_add(GOLDEN.wrapping_mul(self.rounds)),
            flags: launch.params.flags & !presenting | mode::SHOWS_ENVIRONMENT,
            clamp: f32::INFINITY,
            ..small.params
        };
        let chunks = record::trace(cpu.simd, &Launch { params, ..small }, watch);
        *rays += chunks.iter().map(|chunk| chunk.rays.total()).sum::<u64>();
        self.paths = paths;
        self.vertices_of_a_path = chunks.iter().map(|chunk| chunk.vertices.len() as f64).sum::<f64>() / paths;
        Light::of(cpu.simd, chunks)
    }

    pub fn applied_to<'a>(&'a self, launch: Launch<'a>) -> Launch<'a> {
        match &self.field {
            Some(field) => guide(launch, field),
            None => launch,
        }
    }
}

fn pixels(launch: &Launch) -> f64 {
    f64::from(launch.size[0]) * f64::from(launch.size[1])
}

fn guide<'a>(mut launch: Launch<'a>, field: &'a GuidingField) -> Launch<'a> {
    launch.field = Some(field);
    launch.params.flags |= mode::PATH_GUIDING;
    launch.params.dark = field.dark;
    launch
}
