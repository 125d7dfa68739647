//! Scenes, and the changes to them.

use louver::{Basis, EditableScene, Overrides, Renderer, Resolver, World};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Array;
use crate::error::{Blame, Checked, bad};
use crate::geometry::{MeshArrays, PointArrays};
use crate::job::Job;
use crate::material::{Light, Material, environment};
use crate::medium::Medium;
use crate::options::{self, Keywords};
use crate::rays::{self, Hits};
use crate::shelf::Shelf;
use crate::threads::{self, Machine};
use crate::values::{self, IDENTITY, Value, optional};

#[pyclass(frozen, module = "louver._louver")]
pub struct Scene(Shelf<EditableScene>);

fn placement(transform: Value) -> PyResult<[[f64; 4]; 3]> {
    Ok(optional(transform, values::transform).blame("transform")?.unwrap_or(IDENTITY))
}

fn machine(threads: Value) -> PyResult<Machine> {
    Ok(Machine { threads: optional(threads, options::threads).blame("threads")?, ..Machine::default() })
}

/// One id, a name, or any number of those.
fn ids(scene: &EditableScene, part: Value) -> Checked<Vec<u32>> {
    if let Some(name) = values::text(part) {
        let named: Vec<_> = scene.names().filter(|&(_, own)| own == name).map(|(id, _)| id).collect();
        return if named.is_empty() { Err(format!("no shape has the name {name:?}")) } else { Ok(named) };
    }
    let id = |value: Value| {
        let id = values::count(value, 0..=u32::MAX)?;
        if scene.has(id) { Ok(id) } else { Err(format!("no shape has the id {id}")) }
    };
    match part.try_iter() {
        Ok(parts) => parts.map(|part| id(&part.map_err(|cause| cause.to_string())?)).collect(),
        Err(_) => id(part).map(|id| vec![id]),
    }
}

impl Scene {
    /// `make` runs on the threads of a renderer, and fails only by the fault of `argument`.
    fn add_made(
        &self,
        transform: Value,
        argument: &str,
        make: impl FnOnce() -> louver::Result<louver::Scene> + Send + 'static,
    ) -> PyResult<u32> {
        let (py, transform) = (transform.py(), placement(transform)?);
        let made = threads::run(py, Machine::default(), |renderer| Ok(renderer.install(make)))?;
        let made = made.map_err(|cause| bad(argument, cause.to_string().trim_start_matches("mesh 0: ")))?;
        Ok(self.0.take(py)?.add(&made, transform).blame("transform")?.start)
    }

    fn snapshot<T: Send + 'static>(&self, py: Python, read: fn(&louver::Scene) -> T) -> PyResult<T> {
        let mut scene = self.0.take(py)?;
        threads::run(py, Machine::default(), move |renderer| scene.scene(renderer).map(read))
    }

    fn world(&self, py: Python, machine: Machine) -> PyResult<World> {
        let mut scene = self.0.take(py)?;
        match scene.ready_world() {
            Some(world) => Ok(world.clone()),
            None => threads::run(py, machine, move |renderer| scene.world(renderer).cloned()),
        }
    }
}

#[pymethods]
impl Scene {
    #[new]
    fn new() -> Self {
        Self(Shelf::new(EditableScene::default()))
    }

    /// With its warnings.
    #[staticmethod]
    fn load(
        path: Value,
        threads: Value,
        normalize: Value,
        keywords: &Bound<PyDict>,
    ) -> PyResult<(Self, Vec<String>)> {
        let files =
            values::path(path).map(|file| vec![file]).or_else(|_| options::several(path, values::path));
        let (files, options) = (files.blame("path")?, options::for_loading(keywords)?);
        let mut overrides = Overrides::default();
        (overrides.shapes.normalize, overrides.is_finished_elsewhere) =
            (values::flag(normalize).blame("normalize")?, true);
        let load = move |renderer: &Renderer| {
            renderer.install(|| {
                let mut scene = louver::Scene::load_together(&files, &options, &Resolver::default())?;
                if overrides.shapes.normalize { scene.apply(&overrides).map(|()| scene) } else { Ok(scene) }
            })
        };
        let scene = threads::run(path.py(), machine(threads)?, load)?;
        let warnings = scene.warnings().to_vec();
        Ok((Self(Shelf::new(EditableScene::new(scene))), warnings))
    }

    /// `attributes` are as [`MeshArrays::read`] takes them.
    fn add_mesh(
        &self,
        vertices: Value,
        faces: Value,
        attributes: [Bound<PyAny>; 4],
        materials: Vec<Bound<Material>>,
        name: Value,
        transform: Value,
    ) -> PyResult<u32> {
        let arrays = MeshArrays::read(vertices, faces, attributes.each_ref(), materials.len())?;
        let materials: Vec<_> = materials.iter().map(|material| material.get().0.clone()).collect();
        let name = optional(name, values::name).blame("name")?.unwrap_or_default();
        self.add_made(transform, "vertices", move || arrays.into_scene(&materials, name))
    }

    fn add_points(&self, positions: Value, colors: Value, radius: Value, transform: Value) -> PyResult<u32> {
        let arrays = PointArrays::read(positions, colors, radius, false)?;
        self.add_made(transform, "positions", || arrays.into_scene())
    }

    /// `attributes` are the colours and the radii.
    fn add_curves(
        &self,
        positions: Value,
        counts: Value,
        attributes: [Bound<PyAny>; 2],
        basis: Value,
        transform: Value,
    ) -> PyResult<u32> {
        let arrays = PointArrays::read(positions, &attributes[0], &attributes[1], true)?;
        let counts =
            Array::of(counts).and_then(|array| array.numbers(|count| count as u32)).blame("counts")?;
        let basis = values::choice(basis, &Basis::NAMES).blame("basis")?;
        self.add_made(transform, "positions", move || arrays.into_curves(&counts, basis))
    }

    fn add_volume(&self, medium: Value, transform: Value) -> PyResult<u32> {
        let medium = Medium::read(medium).blame("medium")?;
        self.add_made(transform, "medium", move || louver::Scene::from_volume(&medium))
    }

    /// The first id, and the one after the last.
    fn add(&self, other: &Self, transform: Value) -> PyResult<(u32, u32)> {
        let (py, transform) = (transform.py(), placement(transform)?);
        let other = other.snapshot(py, Clone::clone)?;
        self.0.take(py)?.add(&other, transform).map(|ids| (ids.start, ids.end)).blame("transform")
    }

    fn add_instance(&self, part: Value, transform: Value) -> PyResult<u32> {
        let (transform, mut scene) = (placement(transform)?, self.0.take(part.py())?);
        let [id] = ids(&scene, part).blame("part")?[..] else {
            return Err(bad("part", "expected one shape"));
        };
        scene.add_instance(id, transform).blame("transform")
    }

    fn set_transform(&self, part: Value, transform: Value) -> PyResult<()> {
        let (transform, mut scene) = (placement(transform)?, self.0.take(part.py())?);
        let ids = ids(&scene, part).blame("part")?;
        scene.set_transform(&ids, transform).blame("transform")
    }

    fn set_material(&self, part: Value, material: &Material) -> PyResult<()> {
        let mut scene = self.0.take(part.py())?;
        let ids = ids(&scene, part).blame("part")?;
        material.hand_to(part.py(), |material| scene.set_material(&ids, material))?.blame("material")
    }

    fn remove(&self, part: Value) -> PyResult<()> {
        let mut scene = self.0.take(part.py())?;
        let ids = ids(&scene, part).blame("part")?;
        scene.remove(&ids).blame("part")
    }

    fn add_light(&self, py: Python, light: &Light) -> PyResult<usize> {
        self.0.take(py)?.add_light(light.0).blame("light")
    }

    fn set_light(&self, index: Value, light: Option<&Light>) -> PyResult<()> {
        let at = values::count(index, 0..=u32::MAX).blame("index")?;
        self.0.take(index.py())?.set_light(at as usize, light.map(|light| light.0)).blame("index")
    }

    fn set_environment(&self, value: Value) -> PyResult<()> {
        let environment = (!value.is_none()).then(|| environment("environment", value)).transpose()?;
        self.0.take(value.py())?.set_environment(environment.as_ref()).blame("environment")
    }

    fn set_medium(&self, value: Value) -> PyResult<()> {
        let medium = optional(value, Medium::read).blame("medium")?;
        self.0.take(value.py())?.set_medium(medium.as_ref()).blame("medium")
    }

    fn set_time(&self, time: Value) -> PyResult<()> {
        let seconds = optional(time, values::seconds).blame("time")?;
        self.0.take(time.py()).map(|mut scene| scene.set_time(seconds))
    }

    fn names(&self, py: Python) -> PyResult<Vec<(u32, String)>> {
        Ok(self.0.take(py)?.names().map(|(id, name)| (id, name.into())).collect())
    }

    fn duration(&self, py: Python) -> PyResult<f32> {
        Ok(self.0.take(py)?.original().duration().unwrap_or(0.0))
    }

    fn bounds(&self, py: Python) -> PyResult<Option<[[f64; 3]; 2]>> {
        self.snapshot(py, louver::Scene::bounds)
    }

    /// With the warnings that loading did not give.
    fn job(&self, camera: Value, keywords: &Bound<PyDict>, is_series: bool) -> PyResult<(Job, Vec<String>)> {
        let keywords = Keywords::read(camera, keywords)?;
        Job::new(camera.py(), self.0.take(camera.py())?, keywords, is_series)
    }

    fn cast(&self, origins: Value, directions: Value, max_distance: Value, threads: Value) -> PyResult<Hits> {
        let machine = machine(threads)?;
        rays::cast(&self.world(origins.py(), machine)?, machine, [origins, directions, max_distance])
    }

    fn occluded(
        &self,
        origins: Value,
        directions: Value,
        max_distance: Value,
        threads: Value,
    ) -> PyResult<Py<PyAny>> {
        let machine = machine(threads)?;
        rays::occluded(&self.world(origins.py(), machine)?, machine, [origins, directions, max_distance])
    }
}
