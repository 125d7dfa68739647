//! A scene that changes between pictures, and keeps what it has built.

use std::ops::Range;
use std::time::{Duration, Instant};

use glam::{DVec3, Vec3};
use louver_scene::scene::{self as description, View};
use louver_trace::Cache;

use super::{RenderJob, Renderer, World};
use crate::scene::Assembly;
use crate::{
    Camera, Environment, Error, Floor, Light, Material, Medium, Overrides, Result, Scene, ShapeOverrides,
};

/// A [`Scene`] whose shapes, materials and lights can be changed. The next picture or query builds only what depends
/// on the change, and gets the pixels that the same changes to a fresh scene would give.
///
/// A transform is the first three rows of a matrix. It applies to shapes as their own scene has them, in place of any
/// earlier one. What was added or moved by one call has a BVH of its own, so moving it again rebuilds only the TLAS.
///
/// ```
/// use louver::{EditableScene, Options, Overrides, Ray, Renderer, Scene};
///
/// let renderer = Renderer::new(&Options::default())?;
/// let at = |z| [[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., z]];
/// let mut scene = EditableScene::default();
/// let ball = scene.add(&Scene::from_points(&[[0.0; 3]], &[1.0], &[])?, at(-3.0))?.start;
/// scene.set_transform(&[ball], at(-5.0))?;
///
/// let (ray, mut hits) = (Ray { origin: [0.0; 3], direction: [0., 0., -1.], reach: 9.0 }, [None]);
/// renderer.intersect(scene.world(&renderer)?, &[ray], &mut hits)?;
/// assert_eq!(hits[0].map(|hit| (hit.id, hit.distance)), Some((ball, 4.0)));
///
/// let mut overrides = Overrides::default();
/// (overrides.size, overrides.spp) = (Some([16, 16]), Some(1));
/// let (film, _) = scene.job(&renderer, &overrides, false)?.render(&renderer)?;
/// assert!(film.finish(&renderer)?.levels().is_some());
/// # Ok::<(), louver::Error>(())
/// ```
pub struct EditableScene {
    assembly: Assembly,
    cache: Cache,
    /// These two last until the next change.
    built: Option<Built>,
    for_queries: Option<World>,
}

/// The scene at one time.
struct Built {
    time: Option<f64>,
    shutter: Option<f64>,
    shapes: ShapeOverrides,
    scene: Scene,
    surroundings: Surroundings,
    /// Without the studio, and with it.
    worlds: [Option<World>; 2],
    /// For the latest view and size: the camera, and whether the studio is needed.
    chosen: Option<((View, [u32; 2]), Camera, bool)>,
}

/// What [`Overrides`] can change of a world, besides its shapes.
#[derive(PartialEq)]
struct Surroundings {
    environment: (description::Environment, f64, Option<f32>),
    floor: Option<Floor>,
    up: Option<DVec3>,
}

fn surroundings(scene: &description::Scene) -> Surroundings {
    Surroundings {
        environment: (scene.environment.clone(), scene.environment_rotation, scene.environment_strength),
        floor: scene.shadow_catcher,
        up: scene.up.filter(|&up| up != DVec3::Y),
    }
}

/// Unless only a look through the camera can tell.
fn needs_studio(scene: &description::Scene) -> Option<bool> {
    let has_light =
        || !scene.lights.is_empty() || scene.all_materials().any(|own| own.pbr.emission != Vec3::ZERO);
    match scene.environment {
        description::Environment::StudioUnlessLit => (!has_light()).then_some(true),
        _ => Some(false),
    }
}

impl Default for EditableScene {
    /// With no shapes, and the studio unless it gets lights.
    fn default() -> Self {
        Self::new(crate::SceneBuilder::new().build())
    }
}

impl EditableScene {
    /// The shapes of `scene` keep their ids.
    pub fn new(scene: Scene) -> Self {
        Self { assembly: Assembly::new(scene), cache: Cache::default(), built: None, for_queries: None }
    }

    /// As it was given.
    pub fn original(&self) -> &Scene {
        self.assembly.own()
    }

    /// Adds the shapes and the lights of `other`, in its present pose, and returns the ids of the shapes. It copies
    /// no mesh.
    pub fn add(&mut self, other: &Scene, transform: [[f64; 4]; 3]) -> Result<Range<u32>> {
        self.change().add(other, transform)
    }

    /// Adds a copy of a shape that shares its triangles, and returns its id.
    pub fn add_instance(&mut self, id: u32, transform: [[f64; 4]; 3]) -> Result<u32> {
        self.change().add_instance(id, transform)
    }

    /// The first move of a part of a larger group rebuilds the BVH of the rest.
    pub fn set_transform(&mut self, ids: &[u32], transform: [[f64; 4]; 3]) -> Result<()> {
        self.change().set_transform(ids, transform)
    }

    /// In place of all that those shapes have. The colours of their vertices multiply it.
    pub fn set_material(&mut self, ids: &[u32], material: &Material) -> Result<()> {
        self.change().set_material(ids, material)
    }

    /// No other shape gets their ids.
    pub fn remove(&mut self, ids: &[u32]) -> Result<()> {
        self.change().remove(ids)
    }

    /// Returns its index among those that were added.
    pub fn add_light(&mut self, light: Light) -> Result<usize> {
        self.change().add_light(light)
    }

    /// Replaces one of those, or puts it out.
    pub fn set_light(&mut self, index: usize, light: Option<Light>) -> Result<()> {
        self.change().set_light(index, light)
    }

    /// With none, the original's is back.
    pub fn set_environment(&mut self, environment: Option<&Environment>) -> Result<()> {
        self.change().set_environment(environment)
    }

    /// Fills the space outside all solids. With none, the original's is back.
    pub fn set_medium(&mut self, medium: Option<&Medium>) -> Result<()> {
        self.change().set_medium(medium)
    }

    /// Of the original's animation, in seconds. With none, it is as it was given.
    pub fn set_time(&mut self, time: Option<f64>) {
        self.change().time = time;
    }

    /// Whether a shape has this id.
    pub fn has(&self, id: u32) -> bool {
        self.assembly.locate(id).is_ok()
    }

    /// The ids and the names of those shapes that have one.
    pub fn names(&self) -> impl Iterator<Item = (u32, &str)> {
        self.assembly.names()
    }

    fn change(&mut self) -> &mut Assembly {
        (self.built, self.for_queries) = (None, None);
        &mut self.assembly
    }

    /// As it is now, and no longer animated.
    pub fn scene(&mut self, renderer: &Renderer) -> Result<&Scene> {
        self.compose(renderer, &Overrides::default()).map(|(built, _)| &built.scene)
    }

    /// For ray queries.
    pub fn world(&mut self, renderer: &Renderer) -> Result<&World> {
        let world = match self.for_queries.take() {
            Some(world) => world,
            None => {
                let (built, cache) = self.compose(renderer, &Overrides::default())?;
                match built.worlds.iter().flatten().next() {
                    Some(world) => world.clone(),
                    None => {
                        let mut scene = built.scene.contents.clone();
                        let has_studio = needs_studio(&scene).unwrap_or(false);
                        built.world(renderer, cache, &mut scene, has_studio)?
                    }
                }
            }
        };
        Ok(self.for_queries.insert(world))
    }

    /// That of [`Self::world`], if it is built.
    pub fn ready_world(&self) -> Option<&World> {
        self.for_queries.as_ref()
    }

    /// What [`RenderJob::new`], or [`RenderJob::for_series`], would make of it with `overrides`, which do not last.
    /// Later changes do not reach the job.
    ///
    /// Choosing a look takes milliseconds, and only 8-bit pictures need one. So unless the job `is_series`, each of
    /// its films chooses when it is finished, and keeps the scene alive until then.
    pub fn job(&mut self, renderer: &Renderer, overrides: &Overrides, is_series: bool) -> Result<RenderJob> {
        let start = Instant::now();
        let (built, cache) = self.compose(renderer, overrides)?;
        let mut scene = built.with(overrides)?;
        let contents = &mut scene.contents;
        let view = (contents.view, contents.settings.size);
        built.surround(contents);
        let (camera, has_studio) = match built.choice(contents) {
            Some(choice) => choice,
            None => {
                let camera = renderer.install(|| contents.camera(view.1));
                camera.check().map_err(Error::usage)?;
                let has_studio = match needs_studio(contents) {
                    Some(known) => known,
                    None => {
                        let dark = built.world(renderer, cache, contents, false)?;
                        renderer.install(|| !renderer.is_lit(contents, &dark.arrays))
                    }
                };
                built.chosen = Some((view, camera, has_studio));
                (camera, has_studio)
            }
        };
        let world = built.world(renderer, cache, contents, has_studio)?;
        let has_backdrop = contents.settings.background.is_some();
        let mut job = job_of(scene, camera, world, start.elapsed())?;
        // Over a backdrop, the look decides whether an alpha is traced.
        if is_series || has_backdrop {
            job.begin(renderer, is_series)?;
        }
        Ok(job)
    }

    /// That of [`Self::job`] for one picture, if it takes no building, framing or tracing.
    pub fn ready_job(&self, overrides: &Overrides) -> Option<RenderJob> {
        let built = self.built.as_ref().filter(|built| built.suits(overrides, &self.assembly))?;
        let scene = built.with(overrides).ok()?;
        let contents = &scene.contents;
        if contents.settings.background.is_some() || surroundings(contents) != built.surroundings {
            return None;
        }
        let (camera, has_studio) = built.choice(contents)?;
        job_of(scene, camera, built.worlds[usize::from(has_studio)].clone()?, Duration::ZERO).ok()
    }

    fn compose(&mut self, renderer: &Renderer, overrides: &Overrides) -> Result<(&mut Built, &mut Cache)> {
        let Self { assembly, cache, built, .. } = self;
        let (time, shapes) = (overrides.time.or(assembly.time), overrides.shapes);
        let current = match built.take().filter(|built| built.suits(overrides, assembly)) {
            Some(current) => current,
            None => {
                let mut scene = renderer.install(|| assembly.compose(time, overrides.shutter))?;
                renderer.install(|| shapes.apply(&mut scene.contents))?;
                Built {
                    time,
                    shutter: overrides.shutter,
                    shapes,
                    surroundings: surroundings(&scene.contents),
                    scene,
                    worlds: [None, None],
                    chosen: None,
                }
            }
        };
        Ok((built.insert(current), cache))
    }
}

fn job_of(scene: Scene, camera: Camera, world: World, build_time: Duration) -> Result<RenderJob> {
    camera.check().map_err(Error::usage)?;
    let mut job = RenderJob::of_world(scene, camera, world, build_time);
    job.is_editable = true;
    Ok(job)
}

impl Built {
    fn suits(&self, overrides: &Overrides, assembly: &Assembly) -> bool {
        (self.time, self.shutter, self.shapes)
            == (overrides.time.or(assembly.time), overrides.shutter, overrides.shapes)
    }

    fn with(&self, overrides: &Overrides) -> Result<Scene> {
        let mut scene = self.scene.clone();
        scene.apply_unposed(overrides)?;
        RenderJob::settle_settings(&mut scene).map(|()| scene)
    }

    /// Forgets what was made in other surroundings than those of `scene`.
    fn surround(&mut self, scene: &description::Scene) {
        if self.surroundings != surroundings(scene) {
            (self.surroundings, self.worlds, self.chosen) = (surroundings(scene), [None, None], None);
        }
    }

    /// The camera and whether the studio is needed, if that is known.
    fn choice(&self, scene: &description::Scene) -> Option<(Camera, bool)> {
        match self.chosen {
            Some((view, camera, has_studio)) if view == (scene.view, scene.settings.size) => {
                Some((camera, has_studio))
            }
            _ => Some((scene.view.placed()?, needs_studio(scene)?)),
        }
    }

    fn world(
        &mut self,
        renderer: &Renderer,
        cache: &mut Cache,
        scene: &mut description::Scene,
        has_studio: bool,
    ) -> Result<World> {
        self.surround(scene);
        scene.needs_studio = Some(has_studio);
        let place = &mut self.worlds[usize::from(has_studio)];
        let world = place.take().map_or_else(|| renderer.build_with(scene, Some(cache)), Ok)?;
        Ok(place.insert(world).clone())
    }
}
