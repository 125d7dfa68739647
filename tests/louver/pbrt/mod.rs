//! The pbrt importer, on small files that the tests make.

mod bad_input;
mod lights;
mod materials;
mod patterns;
mod scattering;
mod structure;

use serde_json::Value;

use crate::support::{Folder, Picture};

/// Right-handed, and straight at the square from (−1, −1) to (1, 1), which fills the picture.
const HEAD_ON: &str = "Scale -1 1 1\nLookAt 0 0 5  0 0 0  0 1 0\nCamera \"orthographic\"\nPixelFilter \"box\"
Film \"rgb\" \"integer xresolution\" 16 \"integer yresolution\" 16\nWorldBegin\n";
/// Its front faces +Z.
const SQUARE: &str =
    "Shape \"trianglemesh\" \"point3 P\" [-1 -1 0  1 -1 0  1 1 0  -1 1 0] \"integer indices\" [0 1 2  0 2 3]
    \"point2 uv\" [0 0  1 0  1 1  0 1]\n";
const GLOW: &str = "Material \"diffuse\" \"rgb reflectance\" [0 0 0]\nAreaLightSource \"diffuse\"\n";
/// Under it, a matte surface that faces +Z shows its own colour.
const SUN: &str =
    "LightSource \"distant\" \"point3 from\" [0 0 1] \"point3 to\" [0 0 0] \"float scale\" 3.14159265\n";

/// A scene that uses most of the format, to be cut short and garbled.
pub fn sample() -> String {
    format!(
        r#"Integrator "volpath" "integer maxdepth" 3 Sampler "halton" "integer pixelsamples" [4]
{HEAD_ON}{SUN}LightSource "infinite" "blackbody L" 5000
LightSource "spot" "point3 from" [0 0 3] "point3 to" [0 0 0] "float coneangle" 20 "float power" 9
MakeNamedMedium "ink" "string type" "homogeneous" "rgb sigma_a" [1 2 3] "rgb sigma_s" [0 0 0]
Texture "t" "spectrum" "imagemap" "string filename" "t.png" "float uscale" 2
Texture "c" "spectrum" "checkerboard" "texture tex1" "t" "rgb tex2" [0.1 0.2 0.3]
MakeNamedMaterial "a" "string type" "coateddiffuse" "texture reflectance" "c" "float roughness" 0.1
MakeNamedMaterial "b" "string type" "conductor" "spectrum k" [400 2 700 4] "float uroughness" 0.3
Material "mix" "string materials" ["a" "b"] "float amount" 0.3
{SQUARE}ObjectBegin "o" Rotate 30 1 0 0 Shape "disk" "float radius" 0.2 "float phimax" 20 ObjectEnd
AttributeBegin Translate 0 0 1 ObjectInstance "o" {GLOW} Shape "sphere" "float radius" 0.1 AttributeEnd
Material "dielectric" "spectrum eta" "glass-BK7" MediumInterface "ink" "" ReverseOrientation
Shape "loopsubdiv" "integer levels" [1] "point3 P" [0 0 1 1 0 1 0 1 1 0 0 2] "integer indices" [0 2 1 0 1 3 1 2 3 2 0 3]
Shape "bilinearmesh" "point3 P" [0 0 1 1 0 1 0 1 1 1 1 1] "float alpha" 0.5
MakeNamedMedium "smoke" "string type" "uniformgrid" "integer nx" 2 "float density" [1 2] "float temperature" [900 2000]
Material "interface" MediumInterface "smoke" "" Shape "sphere" "float radius" 2 MediumInterface ""
Texture "n" "float" "fbm" "integer octaves" 2 Material "subsurface" "string name" "Skin1" "texture displacement" "n"
ActiveTransform EndTime Rotate 20 0 1 0 ActiveTransform All Shape "sphere" "float radius" 0.3
Material "hair" "float eumelanin" 1 Shape "curve" "point3 P" [0 0 1 1 0 1 0 1 1 1 1 2] "float width" 0.1
"#
    )
}

#[track_caller]
fn render(folder: &Folder, world: &str, flags: &str) -> Picture {
    folder.render_text(
        "a.pbrt",
        format!("{HEAD_ON}{world}"),
        &format!("--integrator path --strict --size 16x16 {flags}"),
    )
}

/// The middles of the picture's quarters, in reading order.
#[track_caller]
fn quarters(folder: &Folder, world: &str) -> [[f32; 3]; 4] {
    let picture = render(folder, world, "--sampler grid --spp 1");
    [(4, 4), (12, 4), (4, 12), (12, 12)]
        .map(|(x, y)| picture.at(x, y).map(|value| (value * 1e3).round() / 1e3))
}

#[track_caller]
fn info(text: &str) -> Value {
    Folder::new().write("a.pbrt", text).run("info", "a.pbrt", "--json").ok().json()
}

/// `rows` go from the top down.
fn pfm(width: usize, rows: &[[f32; 3]]) -> Vec<u8> {
    let values = rows.rchunks(width).flatten().flatten().flat_map(|value| value.to_le_bytes());
    format!("PF\n{width} {}\n-1.0\n", rows.len() / width).bytes().chain(values).collect()
}
