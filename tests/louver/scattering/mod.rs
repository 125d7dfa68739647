//! Media, subsurface scattering, curves, motion and the sky.

mod curves;
pub mod grids;
mod media;
mod motion;
mod sky;
mod surfaces;

use crate::path::{FROM_THE_FRONT, mean_where, trace};
use crate::support::{Folder, Picture};

/// The medium `it`. The keys are separated by semicolons.
pub fn medium(keys: &str) -> String {
    format!("[media.it]\n{}\n", keys.replace(';', "\n"))
}

/// With no surface, unless `keys` give it one.
fn ball(radius: f32, keys: &str) -> String {
    format!(
        "[[shapes]]\ntype = \"sphere\"\ncenter = [0, 0, 0]\nradius = {radius}\n{}\n",
        keys.replace(';', "\n")
    )
}

#[track_caller]
fn before_white(folder: &Folder, scene: &str, flags: &str) -> Picture {
    trace(folder, scene, &format!("{FROM_THE_FRONT} --strict --env 1,1,1 --size 16 {flags}"))
}

/// Along the Z axis.
#[track_caller]
fn through_the_middle(scene: &str, flags: &str) -> [f32; 3] {
    let flags = format!("--eye 0,0,5 --look-at 0,0,0 --ortho 0.001 --strict --size 8 --spp 256 {flags}");
    mean_where(&trace(&Folder::new(), scene, &flags), |_, _| true)
}

/// Has everything, to be split, compared among devices, cut short and garbled. It needs [`grids::open`] as `a.vdb`.
pub const EVERYTHING: &str = r#"
camera = { position = [0, 1.5, 6], look_at = [0, 0.5, 0] }
render = { bounces = 6 }
world = { sky = { time = 10 }, medium = "haze" }
lights = [{ type = "point", position = [0, 2, 1], intensity = 5 }]
media.haze = { scattering = [0.02, 0.03, 0.05], anisotropy = 0.4 }
media.fire = { scattering = [3, 2, 1], absorption = 1, density = "a.vdb", temperature = { file = "a.vdb", grid = "halves" } }
media.milk = { scattering = 2, absorption = [0, 0.2, 1] }
materials.glass = { type = "pbr", transmission = 1, roughness = 0 }
materials.skin = { type = "pbr", base_color = [0.8, 0.5, 0.4], subsurface = 1, subsurface_radius = [0.3, 0.1, 0.05], roughness = 0.4 }
materials.leaf = { type = "pbr", diffuse_transmission = 0.5, iridescence = 1, roughness = 0.3 }
materials.hair = { type = "hair", eumelanin = 0.3 }
shapes = [
    { type = "rectangle", corner = [-4, 0, 4], edges = [[8, 0, 0], [0, 0, -8]], material = "leaf" },
    { type = "volume", medium = "fire", scale = 0.7, translate = [0, 1.8, -1] },
    { type = "sphere", center = [-1.3, 0.6, 0], radius = 0.6, material = "glass", medium = "milk" },
    { type = "sphere", center = [1.3, 0.6, 0], radius = 0.6, material = "skin" },
    { type = "curves", basis = "bezier", radius = [0.2, 0.05], material = "hair", points = [[[0, 0, 1], [0, 1, 1], [1, 1, 1], [1, 2, 0]], [[0, 0, 0], [-1, 1, 1], [0, 1, 0], [-1, 2, 0]]] },
]
"#;
