//! What a device needs to render one picture of a world.

use glam::{DVec3, Vec3};
use louver_kernel::array::Array;
use louver_kernel::layout::{Caustics, FogLayer, feature, medium};
use louver_kernel::math::{NONE, flag};
use louver_kernel::params::{KernelParams, mode};
use louver_scene::film::{Aov, Aovs, Shard};
use louver_scene::scene::{Camera, Filter, Integrator, Region, Sampler, Settings};

use crate::cpu::{Cpu, media_around};
use crate::guiding::GuidingField;
use crate::photons::PhotonMap;
use crate::{World, lens};

#[derive(Clone)]
pub struct Launch<'a> {
    pub(crate) world: &'a World,
    pub(crate) params: KernelParams,
    pub(crate) camera: Camera,
    /// Of the whole frame.
    pub(crate) size: [u32; 2],
    pub(crate) window: Region,
    pub(crate) shard: Shard,
    /// The samples that each pixel is to have afterwards.
    pub(crate) goal: u32,
    pub(crate) aovs: Aovs,
    /// As in `Settings`.
    pub(crate) noise: Option<f32>,
    pub(crate) is_transparent: bool,
    pub(crate) wants_only_centres: bool,
    /// Empty if nothing needs them.
    pub(crate) albedos: &'a [[f32; 2]],
    pub(crate) pictures: Vec<Array<'a, [u8; 4]>>,
    /// For the samples that are to be added, if there are caustics.
    pub(crate) photons: Option<&'a PhotonMap>,
    /// Likewise, if anything has been learned.
    pub(crate) field: Option<&'a GuidingField>,
}

impl<'a> Launch<'a> {
    /// The first launch of the path tracer on a world may make tables, on the pool of `cpu`.
    pub fn new(cpu: &Cpu, world: &'a World, camera: &Camera, settings: &Settings, goal: u32) -> Self {
        let is_path = settings.integrator == Integrator::Path;
        let chosen = if settings.is_transparent() { Some([0.0; 3]) } else { settings.background };
        let shows_environment = is_path
            && chosen.is_none()
            && (world.environment.texture != NONE || world.lights.suns.iter().any(|sun| sun.extent > 0.0));
        let culls = camera.depths().is_some() || world.materials.features & feature::CULLS_BACK != 0;
        let background =
            chosen.unwrap_or(if is_path { world.environment.color } else { world.appearance.environment });
        let sweeps = lens::sweeps(camera, world.camera_motion).filter(|_| is_path);
        let params = KernelParams {
            lens: lens::new(camera, settings.size, world.origin),
            grid_side: settings.spp.isqrt() as f32,
            // Fibonacci hashing, so that all 64 bits count.
            seed: (settings.seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32,
            bounces: settings.bounces,
            flags: flag(settings.sampler == Sampler::Grid, mode::GRID)
                | flag(settings.filter == Filter::Gaussian, mode::GAUSSIAN)
                | flag(is_path, mode::PATH)
                | flag(shows_environment, mode::SHOWS_ENVIRONMENT)
                | flag(is_path && culls, mode::CULLS)
                | flag(is_path && !world.motions.records.is_empty(), mode::MOTION)
                | flag(sweeps.is_some(), mode::CAMERA_MOTION)
                | flag(
                    is_path && (settings.aovs.has(Aov::GuideAlbedo) || settings.aovs.has(Aov::GuideNormal)),
                    mode::GUIDES,
                ),
            background,
            behind_tint: if settings.is_transparent() { [world.environment_radiance; 3] } else { background },
            clamp: settings.clamp.unwrap_or(f32::INFINITY),
            clip: camera
                .depths()
                .map_or([f32::NEG_INFINITY, f32::INFINITY], |depths| depths.map(|depth| depth as f32)),
            open_shells: if is_path { cpu.open_shells(world, camera) } else { 0 },
            media: [NONE; medium::DEPTH],
            caustics: Caustics::default(),
            dark: 0.0,
            fog_layer: fog_layer(world, camera),
            sweeps: sweeps.unwrap_or_default(),
        };
        let mut launch = Self {
            world,
            params,
            camera: *camera,
            size: settings.size,
            window: settings.window(),
            shard: settings.shard,
            goal,
            aovs: settings.aovs,
            noise: settings.noise,
            is_transparent: settings.is_transparent(),
            wants_only_centres: settings.wants_only_centres,
            // Only the path tracer may have tables to make, and waking hundreds of threads takes long.
            albedos: match world.materials.albedos_if_made() {
                _ if !is_path => &[],
                Some(albedos) => albedos,
                None => cpu.pool().install(|| world.materials.albedos()),
            },
            pictures: world.textures.words().map(Array::new).collect(),
            photons: None,
            field: None,
        };
        if is_path {
            launch.params.media = media_around(&launch, params.lens.position);
        }
        launch
    }

    pub fn window(&self) -> Region {
        self.window
    }

    /// The same view with about this many `pixels`, of which a multiple of four lie along each side.
    pub(crate) fn resized(&self, pixels: f64) -> Self {
        let aspect = (f64::from(self.size[0]) / f64::from(self.size[1])).clamp(1.0 / 64.0, 64.0);
        let size = [pixels * aspect, pixels / aspect]
            .map(|square| 4 * (square.sqrt() / 4.0).round().max(1.0) as u32);
        let lens = lens::new(&self.camera, size, self.world.origin);
        Self { params: KernelParams { lens, ..self.params }, size, ..self.clone() }
    }

    pub(crate) fn has_shadow_catcher(&self) -> bool {
        self.world.shadow_catcher.exists != 0
    }
}

/// No light from afar would get through a medium that had no end. So where there is any, the world's medium is a level
/// layer that holds the shapes, the lamps and the camera.
fn fog_layer(world: &World, camera: &Camera) -> FogLayer {
    if world.materials.world_volume == NONE
        || (world.lights.suns.is_empty() && world.environment_radiance == 0.0)
    {
        return FogLayer { up: [0.0; 3], heights: [-1e15, 1e15] };
    }
    let (eye, target) = (DVec3::from(camera.position), DVec3::from(camera.look_at));
    let boxes = world
        .lights
        .extents
        .iter()
        .map(|&(bounds, _)| bounds)
        .chain([world.bounds])
        .map(|bounds| bounds.widen());
    let corners = boxes.filter(|bounds| !bounds.is_empty()).flat_map(|bounds| bounds.corners());
    let heights = corners.chain([eye - world.origin]).map(|point| Vec3::dot(point.as_vec3(), world.zenith));
    let (low, high) =
        heights.fold((f32::MAX, f32::MIN), |(low, high), height| (low.min(height), high.max(height)));
    let margin = 0.25 * (high - low).max(eye.distance(target) as f32);
    FogLayer { up: world.zenith.into(), heights: [low - margin, high + margin] }
}
