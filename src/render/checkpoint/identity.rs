//! What two sets of samples must share in order to belong to one picture.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use louver_scene::error::{Result, quoted};
use louver_scene::scene::{Environment, Filter, Floor, Integrator, Projection, Region, Sampler, name_in};
use serde::{Deserialize, Serialize};

use crate::render::RenderJob;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// The names of the files that make the scene, by the hashes of their bytes. A hash of what was built from
    /// them could change with the machine or the release.
    files: BTreeMap<String, String>,
    /// A hash of which of those files plays which part in the scene. It is optional in the format.
    roles: Option<String>,
    /// Those that are not set are left out, so that a later release can add some.
    settings: BTreeMap<String, String>,
}

impl Identity {
    pub fn of(job: &RenderJob) -> Result<Self> {
        let entry = |(path, hash): (&Path, u64)| {
            (format!("{hash:016x}"), path.file_name().unwrap_or_default().to_string_lossy().into_owned())
        };
        let settings = settings(job).into_iter().filter_map(|(key, value)| Some((key.into(), value?)));
        Ok(Self {
            files: job.scene.sources.hashes()?.map(entry).collect(),
            roles: Some(format!("{:016x}", job.scene.sources.digest()?)),
            settings: settings.collect(),
        })
    }

    /// Each says what this has, and then what `other` has.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut differences =
            Vec::from_iter(self.change_of_files(other).map(|change| format!("the scene differs: {change}")));
        let is_another_scene = !differences.is_empty();
        for key in self.settings.keys().chain(other.settings.keys()).collect::<BTreeSet<_>>() {
            let [own, others] =
                [self, other].map(|one| one.settings.get(key).map_or("unset", String::as_str));
            // Another scene is framed otherwise too, which goes without saying.
            let follows_the_scene = key.starts_with("camera") && is_another_scene;
            if own != others && !follows_the_scene {
                differences.push(format!("it has {key} {own}, not {others}"));
            }
        }
        differences
    }

    fn change_of_files(&self, other: &Self) -> Option<String> {
        if !self.files.keys().eq(other.files.keys()) {
            let [own, others] = [(self, other), (other, self)].map(|(one, another)| {
                listed(one.files.iter().filter(|(hash, _)| !another.files.contains_key(*hash)))
            });
            return Some(if own == others {
                format!("{own} has changed")
            } else {
                format!("it has {own} in place of {others}")
            });
        }
        // Without roles, the sign of an exchange is that bytes have moved to a name which others had.
        let names: BTreeSet<_> = self.files.values().collect();
        let moved = || {
            self.files
                .iter()
                .filter(|&(hash, name)| other.files[hash] != *name && names.contains(&other.files[hash]))
        };
        let is_exchanged = match (&self.roles, &other.roles) {
            (Some(own), Some(others)) => own != others,
            _ => moved().next().is_some(),
        };
        is_exchanged.then(|| match moved().next() {
            Some(_) => format!("the contents of {} have changed places", listed(moved())),
            None => "its files have changed places".into(),
        })
    }
}

/// The names of some of [`Identity::files`].
fn listed<'a>(files: impl Iterator<Item = (&'a String, &'a String)>) -> String {
    let names: BTreeSet<_> = files.map(|(_, name)| quoted(name)).collect();
    match names.len() {
        0 => "no file".into(),
        1..=3 => Vec::from_iter(names).join(", "),
        count => format!("{} and {} more files", names.first().map_or("", String::as_str), count - 1),
    }
}

fn settings(job: &RenderJob) -> Vec<(&'static str, Option<String>)> {
    let (scene, camera, settings) = (&job.scene.contents, &job.camera, job.settings());
    let color = |color: [f32; 3]| color.map(|value| value.to_string()).join(",");
    let region = |Region { x, y, width, height }| format!("{x},{y},{width},{height}");
    let next = job.next_frame.as_ref();
    let is_transparent = settings.is_transparent();
    let environment = match &scene.environment {
        Environment::Uniform(uniform) => color(*uniform),
        Environment::Map(_) => "a panorama".into(),
        Environment::Studio => "studio".into(),
        Environment::StudioUnlessLit if !scene.lights.is_empty() && scene.needs_studio != Some(true) => {
            color([0.0; 3])
        }
        Environment::StudioUnlessLit => "automatic".into(),
    };
    let lens = match camera.projection {
        Projection::Perspective { fov } => ("camera fov", fov),
        Projection::Equirectangular => ("camera equirectangular", 1.0),
        parallel => ("camera ortho", parallel.height()),
    };
    vec![
        ("size", Some(format!("{}x{}", settings.size[0], settings.size[1]))),
        ("region", settings.region.map(region)),
        ("integrator", Some(name_in(&Integrator::NAMES, settings.integrator).into())),
        ("sampler", Some(name_in(&Sampler::NAMES, settings.sampler).into())),
        ("grid spp", (settings.sampler == Sampler::Grid).then(|| settings.spp.to_string())),
        ("filter", Some(name_in(&Filter::NAMES, settings.filter).into())),
        ("seed", Some(settings.seed.to_string())),
        ("bounces", Some(settings.bounces.to_string())),
        ("noise", settings.noise.map(|noise| noise.to_string())),
        ("clamp", settings.clamp.map(|clamp| clamp.to_string())),
        ("background", is_transparent.then(|| "transparent".into()).or(settings.background.map(color))),
        ("env", Some(environment)),
        ("lights", job.scene.choices.drops_lights.then(|| "none".into())),
        ("point size", job.scene.choices.point_size.map(|size| size.to_string())),
        ("glass", job.scene.choices.makes_glass_solid.then(|| "solid".into())),
        (
            "ground",
            scene.shadow_catcher.map(|floor| if floor == Floor::Matte { "on" } else { "glossy" }.into()),
        ),
        ("env rotation", (scene.environment_rotation != 0.0).then(|| scene.environment_rotation.to_string())),
        (
            "env strength",
            scene.environment_strength.filter(|&strength| strength != 1.0).map(|own| own.to_string()),
        ),
        ("normalize", scene.normalization.map(|_| "on".into())),
        ("material", scene.paint.map(|paint| color(paint.into()))),
        ("wireframe", scene.has_wireframe.then(|| "on".into())),
        ("clip", scene.cut.as_ref().map(|cut| rounded(&cut.plane.to_array()))),
        ("next camera", next.map(|next| rounded(next.camera.world_to_camera().as_flattened()))),
        ("next time", next.and_then(|next| Some(rounded(&[next.time?])))),
        ("up", scene.up.map(|up| rounded(&up.to_array()))),
        ("time", job.scene.time.map(|time| rounded(&[time]))),
        ("shutter", (scene.shutter > 0.0).then(|| rounded(&[scene.shutter]))),
        ("animation", job.scene.choices.animation.as_deref().map(quoted)),
        ("variant", job.scene.choices.variant.as_deref().map(quoted)),
        ("camera eye", Some(rounded(&camera.position))),
        ("camera look-at", Some(rounded(&camera.look_at))),
        ("camera up", Some(rounded(&camera.up))),
        (lens.0, Some(rounded(&[lens.1]))),
        ("camera calibration", camera.calibration.map(|own| rounded(&own.resized(settings.size).numbers()))),
        ("camera aperture", (camera.aperture > 0.0).then(|| rounded(&[camera.aperture]))),
        ("camera focus", camera.focus.map(|focus| rounded(&[focus]))),
    ]
}

/// To ten digits of the largest, since framing takes sines, whose last bits differ among systems.
fn rounded(values: &[f64]) -> String {
    let largest = values.iter().fold(1e-30, |largest: f64, value| largest.max(value.abs()));
    let decimals = (9.0 - largest.log10().floor()).max(0.0) as usize;
    let text = |value: &f64| (format!("{value:.decimals$}").parse().unwrap_or(*value) + 0.0).to_string();
    values.iter().map(text).collect::<Vec<_>>().join(",")
}
