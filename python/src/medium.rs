//! Fog, smoke and fire.

use louver::Grid;
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::error::{ArgumentError, Blame, Checked};
use crate::threads::{self, Machine};
use crate::values::{self, Value, color, optional};

#[pyclass(frozen, module = "louver._louver")]
pub struct Medium(pub louver::Medium);

type Maker = Box<dyn FnOnce() -> louver::Result<Grid> + Send>;

impl Medium {
    /// From the Python class around it.
    pub fn read(value: Value) -> Checked<louver::Medium> {
        let native = value
            .getattr("_native")
            .ok()
            .and_then(|native| Some(native.cast::<Self>().ok()?.get().0.clone()));
        native.ok_or_else(|| format!("expected a Medium, not {}", values::type_of(value)))
    }
}

fn corners(value: Value) -> Checked<[[f64; 3]; 2]> {
    let array = Array::of(value)?;
    array.table(3, |row| row)?.try_into().or_else(|_| array.misfit("(2, 3)"))
}

/// By default an array is centred on zero, with cubic voxels and a longest side of 1.
fn of_array(density: Value, corners: Option<[[f64; 3]; 2]>) -> Checked<Maker> {
    let array = Array::of(density)?;
    let Ok(size) = <[usize; 3]>::try_from(array.shape()) else { return array.misfit("(X, Y, Z)") };
    let (values, longest) =
        (array.numbers(|value| value as f32)?, size.into_iter().max().unwrap_or(1) as f64);
    let corners = corners.unwrap_or([-0.5, 0.5].map(|end| size.map(|side| end * side as f64 / longest)));
    Ok(Box::new(move || Grid::from_values(size, &values, corners)))
}

#[pymethods]
impl Medium {
    #[new]
    fn new(
        coefficients: [Bound<PyAny>; 3],
        anisotropy: Value,
        density: Value,
        bounds: Value,
        grid: Value,
    ) -> PyResult<Self> {
        let [scattering, absorption, emission] = &coefficients;
        let mut own = louver::Medium::new(
            color(scattering).blame("scattering")?,
            color(absorption).blame("absorption")?,
        );
        (own.emission, own.anisotropy) =
            (color(emission).blame("emission")?, values::float(anisotropy).blame("anisotropy")? as f32);
        let (corners, name) =
            (optional(bounds, corners).blame("bounds")?, optional(grid, values::name).blame("grid")?);
        let make = optional(density, |density| match values::path(density) {
            Ok(path) => Ok(Box::new(move || Grid::load(path, name.as_deref())) as Maker),
            Err(_) => of_array(density, corners),
        });
        if let Some(make) = make.blame("density")? {
            let made = threads::run(density.py(), Machine::default(), |renderer| Ok(renderer.install(make)))?;
            own.density = Some(made.blame("density")?);
        }
        louver::Material::boundary(own.clone()).check().map(|()| Self(own)).map_err(ArgumentError::new_err)
    }
}
