//! Spectra, as linear Rec. 709 colours.

use glam::{DMat3, DVec3};
use louver_scene::error::Result;

use super::context::Context;
use super::statement::{ANY, Parameter};
use crate::resolver::{Kind, Missing};
use crate::text::Text;

/// IEC 61966-2-1.
const XYZ_TO_RGB: DMat3 =
    DMat3::from_cols_array(&[3.2406, -0.9689, 0.0557, -1.5372, 1.8758, -0.2040, -0.4986, 0.0415, 1.0570]);
pub const LUMINANCE: DVec3 = DVec3::new(0.2126, 0.7152, 0.0722);
/// A black body this hot is close to the white of Rec. 709.
const DAYLIGHT_KELVIN: f64 = 6504.0;

/// X, Y and Z of the CIE 1931 observer, from 380 to 760 nm in steps of 10.
#[rustfmt::skip]
const OBSERVER: [[f64; 39]; 3] = [
    [
        0.0014, 0.0042, 0.0143, 0.0435, 0.1344, 0.2839, 0.3483, 0.3362, 0.2908, 0.1954, 0.0956, 0.0320, 0.0049,
        0.0093, 0.0633, 0.1655, 0.2904, 0.4334, 0.5945, 0.7621, 0.9163, 1.0263, 1.0622, 1.0026, 0.8544, 0.6424,
        0.4479, 0.2835, 0.1649, 0.0874, 0.0468, 0.0227, 0.0114, 0.0058, 0.0029, 0.0014, 0.0007, 0.0003, 0.0002,
    ],
    [
        0.0000, 0.0001, 0.0004, 0.0012, 0.0040, 0.0116, 0.0230, 0.0380, 0.0600, 0.0910, 0.1390, 0.2080, 0.3230,
        0.5030, 0.7100, 0.8620, 0.9540, 0.9950, 0.9950, 0.9520, 0.8700, 0.7570, 0.6310, 0.5030, 0.3810, 0.2650,
        0.1750, 0.1070, 0.0610, 0.0320, 0.0170, 0.0082, 0.0041, 0.0021, 0.0010, 0.0005, 0.0002, 0.0001, 0.0001,
    ],
    [
        0.0065, 0.0201, 0.0679, 0.2074, 0.6456, 1.3856, 1.7471, 1.7721, 1.6692, 1.2876, 0.8130, 0.4652, 0.2720,
        0.1582, 0.0782, 0.0422, 0.0203, 0.0087, 0.0039, 0.0021, 0.0017, 0.0011, 0.0008, 0.0003, 0.0002, 0.0000,
        0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000, 0.0000,
    ],
];

/// The index of refraction and the extinction of each metal, fitted so that they give the colour that its
/// measured spectra reflect at normal incidence in daylight.
const METALS: [(&str, [f64; 3], [f64; 3]); 7] = [
    ("Ag", [0.127, 0.121, 0.149], [4.065, 3.286, 2.392]),
    ("Al", [1.429, 0.928, 0.590], [7.740, 6.603, 5.360]),
    ("Au", [0.003, 0.456, 1.822], [3.390, 2.504, 1.771]),
    ("Cu", [0.134, 0.955, 1.214], [3.273, 2.592, 2.369]),
    ("CuZn", [0.345, 0.528, 1.072], [3.668, 2.681, 1.771]),
    ("MgO", [1.734, 1.741, 1.754], [0.0; 3]),
    ("TiO2", [2.860, 2.957, 3.186], [0.0; 3]),
];

/// In nanometres: the lines F, d and C, by which glass is described.
const FRAUNHOFER_LINES: [f64; 3] = [486.1, 587.6, 656.3];

/// The index of refraction at the d line, and the Abbe number.
const GLASSES: [(&str, f64, f64); 7] = [
    ("BK7", 1.5168, 64.17),
    ("BAF10", 1.6700, 47.11),
    ("FK51A", 1.4866, 84.47),
    ("LASF9", 1.8503, 32.17),
    ("F5", 1.6727, 32.21),
    ("F10", 1.7283, 28.41),
    ("F11", 1.7847, 25.68),
];

/// With a luminance of 1.
const ILLUMINANTS: [(&str, [f64; 3]); 16] = [
    ("stdillum-A", [1.845, 0.826, 0.233]),
    ("stdillum-D50", [1.177, 0.976, 0.722]),
    ("stdillum-D65", [1.0, 1.0, 1.0]),
    ("stdillum-F1", [0.954, 1.019, 0.944]),
    ("stdillum-F2", [1.340, 0.943, 0.563]),
    ("stdillum-F3", [1.576, 0.891, 0.381]),
    ("stdillum-F4", [1.806, 0.834, 0.267]),
    ("stdillum-F5", [0.915, 1.036, 0.890]),
    ("stdillum-F6", [1.316, 0.958, 0.486]),
    ("stdillum-F7", [1.0, 1.0, 0.997]),
    ("stdillum-F8", [1.177, 0.976, 0.720]),
    ("stdillum-F9", [1.377, 0.931, 0.569]),
    ("stdillum-F10", [1.178, 0.976, 0.718]),
    ("stdillum-F11", [1.412, 0.925, 0.532]),
    ("stdillum-F12", [1.768, 0.845, 0.271]),
    ("illum-acesD60", [1.047, 0.995, 0.916]),
];

pub enum Spectrum {
    Rgb(DVec3),
    /// Wavelengths in nanometres, rising, with their values. It is zero outside them.
    Sampled(Vec<[f64; 2]>),
    /// The curve peaks at `peak`.
    Blackbody {
        kelvin: f64,
        peak: f64,
    },
}

impl Spectrum {
    pub fn read(parameter: &Parameter, context: &Context) -> Result<Self> {
        match (parameter.kind.as_str(), &parameter.numbers[..]) {
            ("rgb" | "color", _) => Ok(Self::Rgb(parameter.exactly(ANY)?.into())),
            ("xyz", _) => Ok(Self::Rgb(XYZ_TO_RGB * DVec3::from(parameter.exactly(ANY)?))),
            ("float" | "integer", _) => Ok(Self::Rgb(DVec3::splat(parameter.exactly::<1>(ANY)?[0]))),
            ("blackbody", numbers) => {
                let range = 0.0..=*ANY.end();
                let [kelvin, peak] = if numbers.len() == 2 {
                    parameter.exactly(range)?
                } else {
                    [parameter.exactly::<1>(range)?[0], 1.0]
                };
                Ok(Self::Blackbody { kelvin, peak })
            }
            ("spectrum", []) => {
                let name = parameter.string()?;
                Self::named(name).map_or_else(|| Self::from_file(parameter, name, context), Ok)
            }
            ("spectrum", _) => Self::sampled(parameter, parameter.groups()?.to_vec()),
            _ => Err(parameter.must_be("a colour or a spectrum")),
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let metal = || {
            let (element, part) = name.strip_prefix("metal-")?.split_once('-')?;
            let &(_, eta, k) = METALS.iter().find(|metal| metal.0 == element)?;
            [("eta", eta), ("k", k)].into_iter().find(|(own, _)| *own == part).map(|(_, values)| values)
        };
        let glass = || {
            let &(_, ior, abbe) =
                GLASSES.iter().find(|glass| Some(glass.0) == name.strip_prefix("glass-"))?;
            let lines = FRAUNHOFER_LINES.into_iter().zip([0.7, 0.0, -0.3]);
            Some(Self::Sampled(lines.map(|(line, share)| [line, ior + share * (ior - 1.0) / abbe]).collect()))
        };
        let light = || ILLUMINANTS.iter().find(|light| light.0 == name).map(|light| light.1);
        metal().or_else(light).map(|rgb| Self::Rgb(rgb.into())).or_else(glass)
    }

    /// As an index of refraction: its value, and 20 over its Abbe number.
    pub fn refraction(&self) -> [f64; 2] {
        match FRAUNHOFER_LINES.map(|line| self.at(line, true)) {
            [Some(blue), Some(ior), Some(red)] if ior != 1.0 => [ior, 20.0 * (blue - red) / (ior - 1.0)],
            _ => [self.color().y, 0.0],
        }
    }

    fn from_file(parameter: &Parameter, name: &str, context: &Context) -> Result<Self> {
        let unknown = |missing: Missing| match missing.is_out_of_reach() {
            true => parameter.place.error(format_args!("cannot find {missing}")),
            false => parameter.place.error(format_args!("{missing} is neither a known spectrum nor a file")),
        };
        let path = context.look_for(&parameter.place, name, Kind::Data).map_err(unknown)?;
        let bytes = context.assets.resolver.open(&path).read_text()?;
        let text = Text::decode(&path, &bytes);
        let (mut words, mut samples) = (text.words_outside_comments(), Vec::new());
        while words.peek().is_some() {
            // A comma here would more likely part two numbers than be a decimal one.
            let mut number = || words.parse("a number", |word| word.parse::<f64>().ok());
            samples.push([number()?, number()?]);
        }
        Self::sampled(parameter, samples)
    }

    fn sampled(parameter: &Parameter, mut samples: Vec<[f64; 2]>) -> Result<Self> {
        if samples.is_empty() || !samples.as_flattened().iter().all(|number| ANY.contains(number)) {
            return Err(
                parameter.must_be(format_args!("pairs of numbers within the limit of ±{:e}", ANY.end()))
            );
        }
        samples.sort_by(|a, b| a[0].total_cmp(&b[0]));
        Ok(Self::Sampled(samples))
    }

    /// Nothing for a colour. With `extended`, a table holds its first and last value beyond its ends.
    fn at(&self, nanometres: f64, extended: bool) -> Option<f64> {
        Some(match self {
            Self::Rgb(_) => return None,
            Self::Blackbody { kelvin, peak } => peak * planck(nanometres, *kelvin),
            Self::Sampled(samples) => match samples.partition_point(|sample| sample[0] < nanometres) {
                0 => samples[0][1] * f64::from(extended || samples[0][0] == nanometres),
                next if next == samples.len() => samples[next - 1][1] * f64::from(extended),
                next => {
                    let ([from, low], [to, high]) = (samples[next - 1], samples[next]);
                    low + (high - low) * (nanometres - from) / (to - from)
                }
            },
        })
    }

    /// As a coefficient, for which a flat spectrum is grey.
    pub fn color(&self) -> DVec3 {
        self.reflectance(true)
    }

    /// In version 4 a table is zero past its ends, and in version 3 it is not.
    pub fn reflectance(&self, is_version_3: bool) -> DVec3 {
        match self {
            Self::Rgb(rgb) => *rgb,
            _ => in_daylight(|nanometres| self.at(nanometres, is_version_3).unwrap_or_default()),
        }
    }

    /// As emitted light. Version 4 scales a spectrum to a luminance of 1, and version 3 does not.
    pub fn light(&self, is_version_3: bool) -> DVec3 {
        if let Self::Rgb(rgb) = self {
            return *rgb;
        }
        let xyz = integrate(|nanometres| self.at(nanometres, is_version_3).unwrap_or_default());
        let unit = if is_version_3 { integrate(|_| 1.0).y } else { xyz.y };
        if unit > 0.0 { XYZ_TO_RGB * (xyz / unit) } else { DVec3::ZERO }
    }

    /// What a conductor reflects at normal incidence.
    pub fn conductor(eta: &Self, k: &Self) -> DVec3 {
        let reflectance =
            |eta: f64, k: f64| ((eta - 1.0).powi(2) + k * k) / ((eta.abs() + 1.0).powi(2) + k * k);
        if matches!(eta, Self::Rgb(_)) || matches!(k, Self::Rgb(_)) {
            let (eta, k) = (eta.color(), k.color());
            return [0, 1, 2].map(|i| reflectance(eta[i], k[i])).into();
        }
        in_daylight(|at| eta.at(at, true).zip(k.at(at, true)).map_or(0.0, |(eta, k)| reflectance(eta, k)))
    }
}

/// Planck's law, with a peak of 1.
fn planck(nanometres: f64, kelvin: f64) -> f64 {
    // In nanometre kelvins: the second radiation constant, and Wien's.
    const SECOND: f64 = 1.438_777e7;
    const WIEN: f64 = 2.897_772e6;
    let curve = |product: f64| product.powi(-5) / (SECOND / product).exp_m1();
    if kelvin >= 1.0 { curve(nanometres * kelvin) / curve(WIEN) } else { 0.0 }
}

fn in_daylight(spectrum: impl Fn(f64) -> f64) -> DVec3 {
    let daylight = |nanometres| planck(nanometres, DAYLIGHT_KELVIN);
    XYZ_TO_RGB * integrate(|at| spectrum(at) * daylight(at)) / (XYZ_TO_RGB * integrate(daylight))
}

/// Against the observer, nanometre by nanometre, so that narrow lines count too.
fn integrate(spectrum: impl Fn(f64) -> f64) -> DVec3 {
    let row = |i: usize| DVec3::from(OBSERVER.each_ref().map(|curve| curve[i]));
    let observed = |step: usize| {
        row(step / 10).lerp(row(step / 10 + 1), (step % 10) as f64 / 10.0) * spectrum((380 + step) as f64)
    };
    (0..10 * (OBSERVER[0].len() - 1)).map(observed).sum()
}

/// The colour of a black body, with a luminance of 1. That of daylight is white.
pub fn blackbody(kelvin: f64) -> DVec3 {
    let light = |kelvin| Spectrum::Blackbody { kelvin, peak: 1.0 }.light(false);
    light(kelvin) / light(DAYLIGHT_KELVIN)
}
