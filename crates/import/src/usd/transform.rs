//! The stack of transforms of a prim.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use louver_scene::error::Result;

use super::Context;
use super::prim::Prim;
use super::track::Track;

const RESET: &str = "!resetXformStack!";
const INVERT: &str = "!invert!";
/// Of the keys that are put between a prim's own.
const MOST_STEPS: usize = 4096;

/// USD's rows are our columns.
pub fn matrix(numbers: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(numbers))
}

pub fn rotation(&[w, x, y, z]: &[f64; 4]) -> DQuat {
    glam::DVec4::new(x, y, z, w).try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

pub struct Stack {
    /// Whether the prim leaves its parents' transforms out.
    pub resets: bool,
    operations: Vec<(String, Track)>,
}

impl Stack {
    pub fn read(prim: &Prim) -> Result<Self> {
        let names = prim.words("xformOpOrder")?;
        let reset = names.iter().rposition(|name| name == RESET);
        let read = |name: &String| Ok((name.clone(), Track::read(prim, name.trim_start_matches(INVERT))?));
        let operations = names[reset.map_or(0, |at| at + 1)..].iter().map(read).collect::<Result<_>>()?;
        Ok(Self { resets: reset.is_some(), operations })
    }

    pub fn at(&self, code: f64) -> DAffine3 {
        self.operations.iter().fold(DAffine3::IDENTITY, |all, (name, track)| {
            let own = step(name.split(':').nth(1).unwrap_or_default(), track, code);
            all * if name.starts_with(INVERT) { own.inverse() } else { own }
        })
    }

    /// By seconds; empty if it stands still. There is one for every frame, since an angle may turn far between samples.
    pub fn keys(&self, context: &Context) -> Vec<(f64, DAffine3)> {
        let mut codes = Track::codes(self.operations.iter().map(|(_, track)| track));
        if let [first, .., last] = codes[..] {
            let frames = (last - first) / context.codes_per_second * 24.0;
            let steps = if frames > codes.len() as f64 { (frames as usize).min(MOST_STEPS) } else { 0 };
            codes.extend((1..steps).map(|step| first + (last - first) * step as f64 / steps as f64));
            codes.sort_unstable_by(f64::total_cmp);
        }
        codes.into_iter().map(|code| (context.seconds(code), self.at(code))).collect()
    }
}

/// One with no value does nothing.
fn step(kind: &str, track: &Track, code: f64) -> DAffine3 {
    let numbers = &track.at(code)[..];
    let (verb, axes) = kind.split_at(kind.find(char::is_uppercase).unwrap_or(kind.len()));
    let axes = axes.bytes().filter_map(|letter| b"XYZ".iter().position(|&own| own == letter));
    let vector = |mut neutral: DVec3| match (numbers, axes.clone().next()) {
        (&[x, y, z], _) => DVec3::new(x, y, z),
        (&[number], Some(axis)) => {
            neutral[axis] = number;
            neutral
        }
        _ => neutral,
    };
    match verb {
        "translate" => DAffine3::from_translation(vector(DVec3::ZERO)),
        "scale" => DAffine3::from_scale(vector(DVec3::ONE)),
        // The first axis in the name turns first.
        "rotate" => axes.clone().fold(DAffine3::IDENTITY, |all, axis| {
            DAffine3::from_axis_angle(DVec3::AXES[axis], vector(DVec3::ZERO)[axis].to_radians()) * all
        }),
        "orient" => DAffine3::from_quat(track.rotations_at(code).pop().unwrap_or_default()),
        _ => numbers.try_into().map(matrix).unwrap_or_default(),
    }
}
