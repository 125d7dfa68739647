//! Cameras.

use louver::{Calibration, Distortion, Projection, limits};
use pyo3::prelude::*;

use crate::arrays::Array;
use crate::error::{Blame, Checked};
use crate::values::{self, Value, optional};

#[pyclass(frozen, module = "louver._louver")]
pub struct Camera {
    pub camera: louver::Camera,
    /// What it stands for as `--up`.
    pub up: Option<[f64; 3]>,
}

#[pymethods]
impl Camera {
    #[staticmethod]
    fn look_at(
        eye: Value,
        target: Value,
        up: Value,
        fov: Value,
        ortho: Value,
        aperture: Value,
        focus: Value,
    ) -> PyResult<Self> {
        let length = |value: Value| values::positive(value, limits::COORDINATE);
        let projection = match optional(ortho, length).blame("ortho")? {
            Some(height) => Projection::Orthographic { height },
            None => Projection::Perspective { fov: values::fov(fov).blame("fov")? },
        };
        let (eye, up) = (values::point(eye).blame("eye")?, values::direction(up).blame("up")?);
        let mut camera = louver::Camera::new(eye, values::point(target).blame("target")?, up, projection);
        camera.aperture = values::number(aperture, 0.0..=limits::COORDINATE).blame("aperture")?;
        camera.focus = optional(focus, length).blame("focus")?;
        camera.check().blame("eye and target")?;
        Ok(Self { camera, up: Some(up) })
    }

    #[staticmethod]
    fn opencv(
        k: Value,
        world_to_camera: Value,
        size: Value,
        distortion: Value,
        fisheye: Value,
    ) -> PyResult<Self> {
        let place = |calibration, rows| louver::Camera::calibrated(calibration, rows);
        let mut calibration = intrinsics(k, values::size(size).blame("size")?).blame("K")?;
        place(calibration, values::IDENTITY).blame("K")?;
        calibration.distortion =
            coefficients(distortion, values::flag(fisheye).blame("fisheye")?).blame("distortion")?;
        place(calibration, values::IDENTITY).blame("distortion")?;
        let camera = values::transform(world_to_camera).and_then(|rows| place(calibration, rows));
        Ok(Self { camera: camera.blame("world_to_camera")?, up: None })
    }

    #[staticmethod]
    fn equirectangular(eye: Value, target: Value, up: Value) -> PyResult<Self> {
        let (eye, up) = (values::point(eye).blame("eye")?, values::direction(up).blame("up")?);
        let camera =
            louver::Camera::new(eye, values::point(target).blame("target")?, up, Projection::Equirectangular);
        camera.check().map(|()| Self { camera, up: Some(up) }).blame("eye and target")
    }

    /// From what [`state`] gives.
    #[staticmethod]
    fn restore(state: State) -> PyResult<Self> {
        let ([eye, target, up], (fov, height), (aperture, focus), calibration, zenith) = state;
        let flat = fov
            .map(|fov| Projection::Perspective { fov })
            .or(height.map(|height| Projection::Orthographic { height }));
        let mut camera = louver::Camera::new(eye, target, up, flat.unwrap_or(Projection::Equirectangular));
        (camera.aperture, camera.focus) = (aperture, focus);
        camera.calibration = calibration.map(|(size, [focal, principal], skew, terms)| {
            let mut own = Calibration::new(size, focal, principal);
            let bent = &mut own.distortion;
            (own.skew, (bent.is_fisheye, bent.radial, bent.rational, bent.tangential, bent.prism)) =
                (skew, terms);
            own
        });
        camera.check().map(|()| Self { camera, up: zenith }).blame("camera")
    }

    /// That of its calibration.
    #[getter]
    fn size(&self) -> Option<(u32, u32)> {
        self.camera.calibration.map(|calibration| calibration.size.into())
    }
}

/// A camera in numbers that Python can pickle.
pub type State =
    ([[f64; 3]; 3], (Option<f64>, Option<f64>), (f64, Option<f64>), Option<Intrinsics>, Option<[f64; 3]>);
type Intrinsics = ([u32; 2], [[f64; 2]; 2], f64, (bool, [f64; 4], [f64; 3], [f64; 2], [f64; 4]));

/// `zenith` is what it stands for as `--up`.
pub fn state(camera: &louver::Camera, zenith: Option<[f64; 3]>) -> State {
    let extent = match camera.projection {
        Projection::Perspective { fov } => (Some(fov), None),
        Projection::Orthographic { height } => (None, Some(height)),
        _ => (None, None),
    };
    let intrinsics = camera.calibration.map(|own| {
        let Distortion { is_fisheye, radial, rational, tangential, prism, .. } = own.distortion;
        (own.size, [own.focal, own.principal], own.skew, (is_fisheye, radial, rational, tangential, prism))
    });
    (
        [camera.position, camera.look_at, camera.up],
        extent,
        (camera.aperture, camera.focus),
        intrinsics,
        zenith,
    )
}

fn intrinsics(k: Value, size: [u32; 2]) -> Checked<Calibration> {
    let k = Array::of(k)?;
    if k.shape() != [3, 3] {
        return k.misfit("(3, 3)");
    }
    let rows = k.table(3, |row: [f64; 3]| row)?;
    let ([fx, skew, cx], [zero, fy, cy], [x, y, one]) = (rows[0], rows[1], rows[2]);
    if ![zero / fy.abs().max(1.0), x, y, one - 1.0].iter().all(|error| error.abs() < 1e-6) {
        return Err("expected [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]".into());
    }
    let mut calibration = Calibration::new(size, [fx, fy], [cx, cy]);
    calibration.skew = skew;
    Ok(calibration)
}

fn coefficients(distortion: Value, is_fisheye: bool) -> Checked<Distortion> {
    let given =
        optional(distortion, |value| Array::of(value)?.numbers(|number| number))?.unwrap_or(vec![0.0; 4]);
    match given[..].try_into() {
        _ if !is_fisheye => Distortion::opencv(&given),
        Ok(terms) => Ok(Distortion::fisheye(terms)),
        Err(_) => Err(format!("a fisheye has 4 coefficients, not {}", given.len())),
    }
}
