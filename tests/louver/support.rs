//! A scratch folder to run the binary in, and pictures to look at.

use std::fmt::Write;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use glam::DVec3;
use serde_json::Value;

pub const CLASSIC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/classic.toml");

pub const STARTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/starter.toml");

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let (output, text) = (command.output().unwrap(), |bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, &[])
    }

    #[track_caller]
    pub fn exits(self, code: i32, saying: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        saying
            .iter()
            .for_each(|words| assert!(self.stderr.contains(words), "no {words:?} in:\n{}", self.stderr));
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        keep_as_seed(name.as_ref(), content.as_ref());
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Renders to an 8-bit picture. Its stats go to shown.json.
    #[track_caller]
    pub fn show(&self, scene: &str, flags: &str) -> image::RgbImage {
        self.run("render", scene, &format!("-o shown.png --stats shown.json {flags}")).ok();
        image::load_from_memory(&self.read("shown.png")).unwrap().into_rgb8()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_louver"));
        command.current_dir(self.0.path());
        command
    }

    /// `flags` are split at spaces; `file` is not.
    pub fn run(&self, subcommand: &str, file: &str, flags: &str) -> Outcome {
        Outcome::of(self.command().args([subcommand, file]).args(flags.split_whitespace()))
    }

    /// The linear picture of a scene, at 64x64 unless `flags` give a size. Unless they or a TOML file choose the
    /// integrator it is Whitted's, whose colours can be worked out by hand.
    #[track_caller]
    pub fn render(&self, scene: &str, flags: &str) -> Picture {
        let size = if flags.contains("--size") { "" } else { "--size 64x64" };
        let chosen = flags.contains("--integrator") || scene.to_lowercase().ends_with(".toml");
        let integrator = if chosen { "" } else { "--integrator whitted" };
        self.run("render", scene, &format!("-o picture.pfm {size} {integrator} {flags}")).ok();
        let picture = Picture::from_pfm(&self.read("picture.pfm"));
        assert!(picture.pixels.as_flattened().iter().all(|value| value.is_finite() && *value >= 0.0));
        picture
    }

    #[track_caller]
    pub fn render_text(&self, name: &str, content: impl AsRef<[u8]>, flags: &str) -> Picture {
        self.write(name, content).render(name, flags)
    }
}

/// `make fuzz` starts from the small files that the tests write: all of them by their extension, and the first
/// of each name for the others to refer to.
fn keep_as_seed(name: &Path, content: &[u8]) {
    let longest = if name.to_string_lossy().ends_with("vdb") { 320_000 } else { 8192 };
    let Some(seeds) = std::env::var_os("LOUVER_SEEDS").filter(|_| content.len() <= longest) else { return };
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(content);
    let seed =
        Path::new(&name.extension().unwrap_or_default().to_ascii_lowercase()).join(format!("{hash:x}"));
    for path in [seed, Path::new("named").join(name)].map(|path| Path::new(&seeds).join(path)) {
        if !path.exists() {
            fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(&path, content)).unwrap();
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[f32; 3]>,
}

impl Picture {
    pub fn from_pfm(bytes: &[u8]) -> Self {
        let parts: Vec<_> = bytes.splitn(4, |&byte| byte == b'\n').collect();
        assert_eq!((parts[0], parts[2]), (&b"PF"[..], &b"-1.0"[..]));
        let width = str::from_utf8(parts[1]).unwrap().split(' ').next().unwrap().parse().unwrap();
        let bottom_up: Vec<[f32; 3]> = bytemuck::pod_collect_to_vec(parts[3]);
        Self { width, pixels: bottom_up.rchunks(width).flatten().copied().collect() }
    }

    pub fn at(&self, x: usize, y: usize) -> [f32; 3] {
        self.pixels[y * self.width + x]
    }

    pub fn middle(&self) -> [f32; 3] {
        self.at(self.width / 2, self.pixels.len() / self.width / 2)
    }

    /// The share of pixels within one level of 255 of the other picture's.
    pub fn agreement(&self, other: &Self) -> f64 {
        assert_eq!((self.width, self.pixels.len()), (other.width, other.pixels.len()));
        let agree = |(a, b): &(&[f32; 3], &[f32; 3])| (0..3).all(|i| (a[i] - b[i]).abs() <= 1.0 / 255.0);
        self.pixels.iter().zip(&other.pixels).filter(agree).count() as f64 / self.pixels.len() as f64
    }

    /// The share of pixels that differ from the one at the top left.
    pub fn coverage(&self) -> f64 {
        self.pixels.iter().filter(|&&pixel| pixel != self.pixels[0]).count() as f64 / self.pixels.len() as f64
    }

    pub fn mirrored(&self) -> Self {
        Self {
            pixels: self.pixels.chunks(self.width).flat_map(|row| row.iter().rev()).copied().collect(),
            ..*self
        }
    }
}

#[track_caller]
pub fn assert_near(actual: [f32; 3], expected: [f32; 3], tolerance: f32) {
    assert!((0..3).all(|i| (actual[i] - expected[i]).abs() <= tolerance), "{actual:?} is not {expected:?}");
}

/// A unit ball with smooth normals as OBJ, with its vertices moved by `place`.
pub fn ball_obj(rings: usize, place: impl Fn(DVec3) -> DVec3) -> String {
    let (mut text, around) = (String::new(), 2 * rings);
    for (ring, step) in (0..=rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let [polar, azimuth] = [ring, step].map(|i| i as f64 * std::f64::consts::PI / rings as f64);
        let radius = if ring == rings { 0.0 } else { polar.sin() };
        let normal = DVec3::new(radius * azimuth.cos(), polar.cos(), radius * azimuth.sin());
        let DVec3 { x, y, z } = place(normal);
        writeln!(text, "v {x} {y} {z}\nvn {} {} {}", normal.x, normal.y, normal.z).unwrap();
    }
    for (ring, step) in (0..rings).flat_map(|ring| (0..around).map(move |step| (ring, step))) {
        let corner = |ring: usize, step: usize| format!("{0}//{0}", ring * around + step % around + 1);
        let corners =
            [corner(ring, step), corner(ring, step + 1), corner(ring + 1, step + 1), corner(ring + 1, step)];
        writeln!(text, "f {}", corners.join(" ")).unwrap();
    }
    text
}

pub const TRIANGLE_OBJ: &str = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n";

/// The corners and quads of a box with integer coordinates, wound to face outwards.
pub const BOX_CORNERS: [[i32; 3]; 8] =
    [[0, 0, 0], [2, 0, 0], [2, 3, 0], [0, 3, 0], [0, 0, 4], [2, 0, 4], [2, 3, 4], [0, 3, 4]];
pub const BOX_QUADS: [[usize; 4]; 6] =
    [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [2, 3, 7, 6], [1, 2, 6, 5], [0, 4, 7, 3]];

pub fn box_obj() -> String {
    let vertices = BOX_CORNERS.map(|[x, y, z]| format!("v {x} {y} {z}\n"));
    vertices.concat()
        + &BOX_QUADS.map(|[a, b, c, d]| format!("f {} {} {} {}\n", a + 1, b + 1, c + 1, d + 1)).concat()
}

/// `format` is as the header spells it.
pub fn box_ply(format: &str) -> Vec<u8> {
    let mut bytes = format!(
        "ply\nformat {format} 1.0\ncomment the end_header is below\nelement vertex 8\nproperty float x\nproperty double y\n\
         property short z\nelement face 6\nproperty list uchar int vertex_indices\nend_header\n"
    )
    .into_bytes();
    let mut put = |text: String, little_endian: &[u8]| match format {
        "ascii" => bytes.extend(text.bytes()),
        "binary_little_endian" => bytes.extend(little_endian),
        _ => bytes.extend(little_endian.iter().rev()),
    };
    for [x, y, z] in BOX_CORNERS {
        put(format!("{x} "), &(x as f32).to_le_bytes());
        put(format!("{y} "), &f64::from(y).to_le_bytes());
        put(format!("{z}\n"), &(z as i16).to_le_bytes());
    }
    for quad in BOX_QUADS {
        put("4".into(), &[4]);
        quad.iter().for_each(|&i| put(format!(" {i}"), &(i as i32).to_le_bytes()));
        put("\n".into(), &[]);
    }
    bytes
}

fn box_triangles() -> impl Iterator<Item = [[i32; 3]; 3]> {
    BOX_QUADS
        .into_iter()
        .flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]])
        .map(|triangle| triangle.map(|i| BOX_CORNERS[i]))
}

pub fn box_text_stl(normal: &str) -> String {
    let facet = |triangle: [[i32; 3]; 3]| {
        let vertices = triangle.map(|[x, y, z]| format!("vertex {x} {y} {z}\n")).concat();
        format!("facet normal {normal}\nouter loop\n{vertices}endloop\nendfacet\n")
    };
    format!("solid my box\n{}endsolid my box\n", box_triangles().map(facet).collect::<String>())
}

pub fn box_binary_stl(header: &str, normal: f32) -> Vec<u8> {
    let mut bytes = [format!("{header:<80}").as_bytes(), &12u32.to_le_bytes()].concat();
    for triangle in box_triangles() {
        let values = [normal; 3].into_iter().chain(triangle.into_iter().flatten().map(|x| x as f32));
        bytes.extend(values.flat_map(f32::to_le_bytes).chain([0, 0]));
    }
    bytes
}

pub const NFF: &str = "b 0.1 0.2 0.3\nv\nfrom 0 -6 2\nat 0 0 0\nup 0 0 1\nangle 40\nhither 1\nresolution 64 48\nl 3 -4 5\n\
    l -3 -4 5 0.2 0.1 0.1 # dim\nf 1 0.5 0.2 0.8 0.2 20 0 1\ns 0 0 0 1\nc\n-2 0 -1 0.5\n-2 0 1 0.1\n\
    p 4\n-3 -3 -1\n3 -3 -1\n3 3 -1\n-3 3 -1\npp 3\n1 0 0 0 -1 0\n2 0 0 0.5 -1 0\n2 0 1 0 -1 0.5\n";

/// Names that a browser or a spreadsheet would act on.
pub const HOSTILE_NAMES: [&str; 2] = ["<script>alert('x&y')<!--\"", "=1+1,2"];

/// Checks that `svg` is well-formed, and returns all of its text outside scripts and styles.
#[track_caller]
pub fn svg_text(svg: &[u8]) -> String {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(str::from_utf8(svg).unwrap(), options).unwrap();
    let shown = document.descendants().filter(|node| ["text", "title"].contains(&node.tag_name().name()));
    shown.filter_map(|node| node.text()).collect::<Vec<_>>().join("\n")
}

/// An open tube of long, thin triangles, from `-axis` to `axis`.
pub fn tube_obj(sides: u32, axis: [f64; 3]) -> String {
    let axis = glam::DVec3::from(axis);
    let (x, y) = axis.normalize().any_orthonormal_pair();
    let side = |side: u32| {
        let (sine, cosine) = (f64::from(side) * std::f64::consts::TAU / f64::from(sides)).sin_cos();
        let ends = [-axis, axis].map(|end| end + (x * cosine + y * sine) * 0.1 * axis.length());
        let face = if side > 0 { "f -4 -2 -1 -3\n" } else { "" };
        ends.map(|end| format!("v {} {} {}\n", end.x, end.y, end.z)).concat() + face
    };
    (0..=sides).map(side).collect()
}
