//! What a file of cameras says of a lens.

use louver_scene::scene::{Calibration, Distortion, View};

use super::Checked;

#[derive(Clone, Copy, Debug, Default)]
pub struct Lens {
    pub model: Model,
    pub size: Option<[u32; 2]>,
    /// Across and down. Either stands in for the other.
    pub focal: [Option<Focal>; 2],
    /// From the corner of the picture, so the centre of the first pixel is (0.5, 0.5). By default, the middle.
    pub centre: [Option<f64>; 2],
    pub skew: f64,
    pub distortion: Distortion,
    pub aperture: f64,
    pub focus: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Model {
    #[default]
    Perspective,
    Orthographic,
    Equirectangular,
}

#[derive(Clone, Copy, Debug)]
pub enum Focal {
    Pixels(f64),
    /// The field of view, in radians.
    Angle(f64),
}

impl Lens {
    /// `size` counts only if it has none.
    pub fn view(&self, size: [u32; 2]) -> Checked<View> {
        if self.model == Model::Equirectangular {
            return Ok(View { equirectangular: true, ..View::default() });
        }
        let (size, orthographic) = (self.size.unwrap_or(size), self.model == Model::Orthographic);
        if orthographic && self.distortion != Distortion::default() {
            return Err("an orthographic camera cannot have distortion".into());
        }
        let middle = size.map(|side| f64::from(side) / 2.0);
        let in_pixels = |axis: usize| match self.focal[axis] {
            Some(Focal::Angle(angle)) if !(angle > 0.0 && angle < std::f64::consts::PI) => Err(format!(
                "the field of view must be between 0 and 180 degrees, not {}",
                angle.to_degrees()
            )),
            Some(Focal::Angle(angle)) => Ok(Some(middle[axis] / (angle / 2.0).tan())),
            Some(Focal::Pixels(pixels)) if pixels > 0.0 => Ok(Some(pixels)),
            Some(Focal::Pixels(pixels)) => Err(format!("a focal length of {pixels} gives no field of view")),
            None => Ok(None),
        };
        let (across, down) = (in_pixels(0)?, in_pixels(1)?);
        let down =
            down.or(across).ok_or("it needs `fl_x`, `fl_y`, `camera_angle_x`, `camera_angle_y` or `K`")?;
        let (across, centre) =
            (across.unwrap_or(down), [0, 1].map(|axis| self.centre[axis].unwrap_or(middle[axis])));

        let mut calibration = Calibration::new(size, [across, down], centre.map(|pixels| pixels - 0.5));
        (calibration.skew, calibration.distortion) = (self.skew, self.distortion);
        // If so, a field of view says it all, to a thousandth of a pixel.
        let shifts =
            [centre[0] - middle[0], centre[1] - middle[1], middle[0] * (across / down - 1.0), self.skew];
        let is_plain =
            self.distortion == Distortion::default() && shifts.iter().all(|shift| shift.abs() < 1e-3);
        Ok(View {
            orthographic,
            fov: (!orthographic).then(|| 2.0 * (middle[1] / down).atan().to_degrees()),
            height: orthographic.then_some(2.0 * middle[1] / down),
            aperture: self.aperture,
            focus: self.focus,
            calibration: (!is_plain).then_some(calibration),
            ..View::default()
        })
    }
}

/// The coefficients, by the names that files give them. Only if it `is_rational` does k4 divide.
pub fn terms(distortion: &mut Distortion, is_rational: bool) -> Vec<(&'static str, &mut f64)> {
    let Distortion { radial: [k1, k2, k3, k4], rational: [d1, d2, d3], tangential: [p1, p2], prism, .. } =
        distortion;
    let mut terms = vec![("k1", k1), ("k2", k2), ("k3", k3), ("k4", if is_rational { d1 } else { k4 })];
    terms.extend([("k5", d2), ("k6", d3), ("p1", p1), ("p2", p2)]);
    terms.extend(["sx1", "sx2", "sy1", "sy2"].into_iter().zip(prism));
    terms
}
