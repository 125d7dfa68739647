//! The glTF importer, on small files that the tests make.

pub mod animation;
mod bad_input;
pub mod culling;
mod geometry;
mod lights;
mod materials;

use std::io::Cursor;

use base64::Engine;
use serde_json::{Value, json};

use crate::support::{Folder, Outcome, Picture};

/// Straight at the square from (−1, −1) to (1, 1), which fills the picture.
const HEAD_ON: &str =
    "--integrator path --eye 0,0,5 --look-at 0,0,0 --ortho 2 --size 16x16 --sampler grid --spp 1 --env none";
const CORNERS: [[f32; 3]; 4] = [[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]];
const PRIMITIVE: &str = "meshes/0/primitives/0";

const RED: [f32; 3] = [1.0, 0.0, 0.0];
const GREEN: [f32; 3] = [0.0, 1.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 1.0];
const WHITE: [f32; 3] = [1.0; 3];
/// Red and green above blue and white.
const QUARTERS: [[u8; 4]; 4] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4]];

#[derive(Clone)]
pub struct Model {
    json: Value,
    bytes: Vec<u8>,
}

impl Model {
    /// One node with an unlit white square. Accessors 0, 1 and 2 are its positions, coordinates and indices.
    pub fn square() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "indices": 2, "material": 0 }] }],
            "materials": [{ "extensions": { "KHR_materials_unlit": {} } }],
        });
        let mut model = Self { json, bytes: Vec::new() };
        model.floats(&CORNERS);
        model.floats(&[[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]]);
        model.accessor(5123, &[0u16, 1, 2, 0, 2, 3].map(|index| [index]));
        model
    }

    /// `path` has keys and indices between slashes. What is missing on the way is made.
    pub fn with(mut self, path: &str, value: Value) -> Self {
        *path.split('/').fold(&mut self.json, |at, step| match step.parse::<usize>() {
            Err(_) => &mut at[step],
            Ok(index) => {
                let mut items = at.take().as_array().cloned().unwrap_or_default();
                items.resize(items.len().max(index + 1), Value::Null);
                *at = items.into();
                &mut at[index]
            }
        }) = value;
        self
    }

    fn attribute(self, name: &str, accessor: usize) -> Self {
        self.with(&format!("{PRIMITIVE}/attributes/{name}"), accessor.into())
    }

    fn add(&mut self, list: &str, item: Value) -> usize {
        let items =
            self.json.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len() });
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    fn accessor<T: bytemuck::Pod, const N: usize>(&mut self, component: u32, elements: &[[T; N]]) -> usize {
        let kind = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"][(N - 1).min(4)];
        let view = self.view(bytemuck::cast_slice(elements.as_flattened()));
        self.add(
            "accessors",
            json!({ "bufferView": view, "componentType": component, "type": kind, "count": elements.len() }),
        )
    }

    fn floats<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        self.accessor(5126, elements)
    }

    /// Adds an image, and a texture that shows its nearest texel. Returns the reference for a material.
    fn texture(&mut self, texels: &[[u8; 4]]) -> Value {
        let view = self.view(&encode(texels, image::ImageFormat::Png));
        let (image, sampler) = (
            self.add("images", json!({ "bufferView": view })),
            self.add("samplers", json!({ "magFilter": 9728 })),
        );
        json!({ "index": self.add("textures", json!({ "source": image, "sampler": sampler })) })
    }

    fn painted(mut self, texels: &[[u8; 4]]) -> Self {
        let texture = self.texture(texels);
        self.with("materials/0/pbrMetallicRoughness/baseColorTexture", texture)
    }

    fn text_with(&self, buffer: Value) -> String {
        format!("{:#}", self.clone().with("buffers/0", buffer).json)
    }

    pub fn gltf(&self) -> String {
        let data = base64::engine::general_purpose::STANDARD.encode(&self.bytes);
        self.text_with(json!({ "byteLength": self.bytes.len(), "uri": format!("data:application/octet-stream;base64,{data}") }))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.text_with(json!({ "byteLength": self.bytes.len() })).into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let [total, first, second] = [28 + text.len() + self.bytes.len(), text.len(), self.bytes.len()]
            .map(|len| (len as u32).to_le_bytes());
        [b"glTF\x02\0\0\0", &total[..], &first, b"JSON", &text, &second, b"BIN\0", &self.bytes].concat()
    }

    fn run(&self, subcommand: &str, flags: &str) -> Outcome {
        Folder::new().write("a.glb", self.glb()).run(subcommand, "a.glb", flags)
    }

    #[track_caller]
    fn info(&self, flags: &str) -> Value {
        self.run("info", &format!("--json {flags}")).ok().json()
    }

    #[track_caller]
    fn assert_bounds(&self, flags: &str, expected: [[f64; 3]; 2]) {
        let bounds = &self.info(flags)["bounds"];
        let near = |side: usize, axis: usize| {
            (bounds[["min", "max"][side]][axis].as_f64().unwrap() - expected[side][axis]).abs() < 1e-3
        };
        assert!((0..6).all(|i| near(i / 3, i % 3)), "{flags}: {bounds} is not {expected:?}");
    }

    #[track_caller]
    fn render(&self, flags: &str) -> Picture {
        Folder::new().render_text("a.glb", self.glb(), &format!("--strict {flags}"))
    }

    /// The middles of the picture's quarters, in reading order.
    #[track_caller]
    fn quarters(&self, flags: &str) -> [[f32; 3]; 4] {
        let picture = self.render(&format!("{HEAD_ON} {flags}"));
        [(4, 4), (12, 4), (4, 12), (12, 12)]
            .map(|(x, y)| picture.at(x, y).map(|value| (value * 1e3).round() / 1e3))
    }
}

/// A square image.
fn encode(texels: &[[u8; 4]], format: image::ImageFormat) -> Vec<u8> {
    let (side, mut bytes) = (texels.len().isqrt() as u32, Cursor::new(Vec::new()));
    image::RgbaImage::from_raw(side, side, texels.concat()).unwrap().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A model that uses most of the format, to be cut short and garbled.
pub fn sample() -> Model {
    let mut model = animation::skinned_and_morphed().painted(&QUARTERS);
    let normals = model.floats(&[[0.0, 0.0, 1.0]; 4]);
    let (maps, places) = (model.texture(&[[128, 128, 255, 200]]), model.floats(&[[0.0; 3], [3.0, 0.0, 0.0]]));
    let extensions = json!({
        "KHR_materials_transmission": { "transmissionFactor": 0.5 },
        "KHR_materials_volume": { "thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [0.5, 0.5, 1] },
        "KHR_materials_ior": { "ior": 1.3 },
    });
    geometry::meshopt_packed(model.attribute("NORMAL", normals))
        .with("materials/0/extensions", extensions)
        .with("materials/0/normalTexture", maps)
        .with("cameras/0", json!({ "type": "perspective", "perspective": { "yfov": 0.8 } }))
        .with("extensions/KHR_lights_punctual/lights/0", json!({ "type": "spot", "intensity": 20, "spot": { "outerConeAngle": 1 } }))
        .with("nodes/3", json!({ "camera": 0, "translation": [0, 0, 9], "extensions": { "KHR_lights_punctual": { "light": 0 } } }))
        .with("nodes/4", json!({ "mesh": 0, "extensions": { "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": places } } } }))
}
