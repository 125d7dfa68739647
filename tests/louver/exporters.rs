//! OBJ, MTL, PLY and STL in the dialects of their exporters.

use image::{Rgba, RgbaImage};

use crate::path::{FROM_THE_FRONT, mean, mean_where};
use crate::support::*;

pub const QUAD: &str =
    "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
const ORANGE: [f32; 3] = [1.0, 0.216, 0.0];

impl Folder {
    pub fn write_picture(&self, name: &str, picture: RgbaImage) -> &Self {
        let mut bytes = std::io::Cursor::new(Vec::new());
        picture.write_to(&mut bytes, image::ImageFormat::from_path(name).unwrap()).unwrap();
        self.write(name, bytes.into_inner())
    }

    /// m.obj is a square with one material, of these `statements`.
    pub fn write_material(&self, statements: &str) -> &Self {
        self.write("m.obj", format!("mtllib m.mtl\nusemtl m\n{QUAD}"))
            .write("m.mtl", format!("newmtl m\n{statements}\n"))
    }

    /// Under a white sky, a matte surface shows its own colour. Behind it is blue.
    #[track_caller]
    pub fn colors(&self, model: &str) -> Picture {
        let flags = "--integrator path --size 16 --spp 64 --env 1,1,1 --background 0,0,1 --strict";
        self.render(model, &format!("{FROM_THE_FRONT} {flags}"))
    }
}

fn orange() -> RgbaImage {
    RgbaImage::from_pixel(1, 1, Rgba([255, 128, 0, 255]))
}

#[test]
fn each_dialect_of_mtl_gives_the_colour_that_it_means() {
    let folder = Folder::new();
    folder.write_picture("t.png", orange());
    for statements in [
        "illum 4\nKd 0.00 0.00 0.00\nTf 1.00 1.00 1.00\nmap_Kd t.png\nNi 1.00",
        "Kd 1 0.216 0\nNs 50\nillum 7",
        "Kd 1,0 0,216 0,0\nd 1,0",
        "map_Kd t.png\nmap_d t.png",
        "map_Kd t.png\nd 0\nmap_d t.png",
    ] {
        assert_near(mean(&folder.write_material(statements).colors("m.obj")), ORANGE, 0.01);
    }
    for exporter in ["Blender MTL File", "3ds Max Wavefront OBJ Exporter"] {
        folder.write("m.mtl", format!("# {exporter}\nnewmtl m\nKd 0.6 0.6 0.6\nmap_Kd t.png\n"));
        assert_near(mean(&folder.colors("m.obj")), ORANGE, 0.01);
    }
    for (statements, expected) in [
        ("Kd 0.5 0.5 0.5\nmap_Kd t.png", [0.5, 0.108, 0.0]),
        ("map_Kd -mm 0 0.5 t.png", [0.5, 0.108, 0.0]),
        ("map_Kd -mm 0.25 0.5 t.png", [0.75, 0.358, 0.25]),
        // Glass shows the blue behind it.
        ("Kd 1 0.216 0\nNi 1.01\nillum 7", [0.0, 0.0, 1.0]),
    ] {
        assert_near(mean(&folder.write_material(statements).colors("m.obj")), expected, 0.02);
    }
    let stray =
        folder.write_material("HAND.jpg\nKd 1 0.216 0").run("info", "m.obj", "").exits(0, &["m.mtl:2:1"]);
    assert_eq!(stray.stderr.matches("warning").count(), 1);
}

#[test]
fn the_alpha_of_a_colour_map_cuts_out_unless_it_holds_something_else() {
    let folder = Folder::new();
    folder.write_material("map_Kd t.png");
    let with_alpha = |alpha: fn(u32) -> u8| RgbaImage::from_fn(16, 1, |x, _| Rgba([255, 128, 0, alpha(x)]));
    let leaf = folder.write_picture("t.png", with_alpha(|x| if x < 8 { 255 } else { 0 })).colors("m.obj");
    assert_near(leaf.at(4, 8), ORANGE, 0.01);
    assert_eq!(leaf.at(12, 8), [0.0, 0.0, 1.0]);
    assert_near(
        mean(&folder.write_picture("t.png", with_alpha(|x| 17 * x as u8)).colors("m.obj")),
        ORANGE,
        0.01,
    );
}

#[test]
fn libraries_and_textures_are_found_in_their_usual_other_places() {
    for (name, stored) in [
        ("C:\\Users\\me\\Brick.PNG", "model/textures/brick.png"),
        ("brick.png", "Textures/brick.png"),
        ("caf\u{e9}.png", "model/cafe\u{301}.png"),
        ("CAFE\u{301}.png", "model/caf\u{e9}.png"),
        ("brick.tiff", "model/brick.tif"),
    ] {
        let folder = Folder::new();
        folder.write_picture(stored, orange()).write("model/m.mtl", format!("newmtl m\nmap_Kd {name}"));
        for start in ["mtllib m.mtl\nusemtl m", "mtllib m.mtl", "mtllib export_001.mtl\nusemtl m", "usemtl m"]
        {
            folder.write("model/m.obj", format!("{start}\n{QUAD}"));
            assert_near(mean(&folder.colors("model/m.obj")), ORANGE, 0.01);
        }
    }
}

#[test]
fn decimal_commas_read_as_points() {
    let folder = Folder::new();
    let ply = String::from_utf8(box_ply("ascii")).unwrap();
    for (name, text) in [("a.obj", box_obj()), ("a.ply", ply), ("a.stl", box_text_stl("0 0 1"))] {
        let [point, comma] = ["2.5 3 4\n", "2,5 3,0 4,0e0\n"].map(|corner| text.replace("2 3 4\n", corner));
        let expected = folder.render_text(name, point, "--strict");
        assert!(folder.render_text(name, comma, "--strict") == expected, "{name}");
        assert!(folder.render_text(name, text, "") != expected, "{name}");
    }
}

#[test]
fn colours_are_read_on_any_scale_and_from_vendors_extensions() {
    let folder = Folder::new();
    let albedo = |name: &str, content: &[u8]| {
        folder.write(name, content).run("render", name, "--size 8 --spp 1 --aov albedo=a.pfm --strict").ok();
        Picture::from_pfm(&folder.read("a.pfm")).middle()
    };
    for (kind, color) in [
        ("float", "255 128 0"),
        ("ushort", "255 128 0"),
        ("ushort", "65535 32896 0"),
        ("int", "65535 32896 0"),
        ("uchar", "1 0.502 0"),
        ("char", "-1 -128 0"),
    ] {
        let channels = ["red", "green", "blue"].map(|name| format!("property {kind} {name}\n")).concat();
        let ply = format!(
            "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n{channels}\
             element face 1\nproperty list uchar int vertex_indices\nend_header\n-1 -1 0 {color}\n1 -1 0 {color}\n0 1 0 {color}\n3 0 1 2\n"
        );
        assert_near(albedo("a.ply", ply.as_bytes()), ORANGE, 0.005);
    }
    let painted = format!("{}#MRGB {1}\n#MRGB {1}\n", box_obj(), "00ff8000".repeat(4));
    assert_near(albedo("a.obj", painted.as_bytes()), ORANGE, 0.005);

    for (header, spare) in [
        (&b"COLOR=\xff\x84\0\xff"[..], 0x8000),
        (b"COLOR=\0\0\xff\xff", 16 << 5 | 31),
        (b"VisCAM", 0xfe00u16),
    ] {
        let mut stl = box_binary_stl("", 0.0);
        stl[..header.len()].copy_from_slice(header);
        stl[84..].chunks_mut(50).for_each(|facet| facet[48..].copy_from_slice(&spare.to_le_bytes()));
        assert_near(albedo("a.stl", &stl), [1.0, 0.23, 0.0], 0.005);
    }
}

#[test]
fn a_lamp_just_under_a_ceiling_shines_only_downwards_whichever_way_it_is_wound() {
    let folder = Folder::new();
    folder.write("m.mtl", "newmtl white\nKd 0.8 0.8 0.8\nnewmtl lamp\nKd 0 0 0\nKe 20 20 20\n");
    let square = |half: f32, y: f32| {
        [(-1., -1.), (1., -1.), (1., 1.), (-1., 1.)]
            .map(|(x, z)| format!("v {} {y} {}\n", x * half, z * half))
            .concat()
    };
    let seen = |lamp_height: f32, winding: &str, eye: f32| {
        let (ceiling, lamp) = (square(2.0, 2.0), square(0.25, lamp_height));
        let obj = format!("mtllib m.mtl\n{ceiling}{lamp}usemtl white\nf 1 2 3 4\nusemtl lamp\nf {winding}\n");
        let flags = format!(
            "--integrator path --env none --bounces 0 --size 1 --eye 0,{eye},0 --look-at 0,{lamp_height},0 --ortho 0.1"
        );
        folder.render_text("m.obj", obj, &flags).middle()[0]
    };
    for winding in ["5 6 7 8", "8 7 6 5"] {
        assert_eq!([seen(1.99, winding, 1.0), seen(1.99, winding, 1.995)], [20.0, 0.0], "{winding}");
        assert_eq!([seen(1.5, winding, 1.0), seen(1.5, winding, 1.9)], [20.0, 20.0], "{winding}");
    }
}

#[test]
fn a_height_map_tilts_the_normals_away_from_where_it_rises() {
    let folder = Folder::new();
    let ridge =
        |x: u32, _| Rgba([8, 8, 8, 0].map(|step| 255 - step * (x as i32 - 31).unsigned_abs().min(31) as u8));
    folder.write_picture("h.png", RgbaImage::from_fn(64, 64, ridge));
    // From black to white it rises by a hundredth of its width, and here it does so twice across the picture.
    for (statement, slope) in
        [("bump h.png", 0.02), ("map_Bump -bm 10 h.png", 0.2), ("bump h.png -bm -10", -0.2)]
    {
        let flags = format!("{FROM_THE_FRONT} --size 16 --spp 4 --aov normal=n.pfm --strict");
        folder.write_material(statement).run("render", "m.obj", &flags).ok();
        let normals = Picture::from_pfm(&folder.read("n.pfm"));
        for side in [-1.0, 1.0] {
            let [x, y, z] = mean_where(&normals, |x, _| (x - side / 2.0).abs() < 0.3);
            assert_near([x / z, y / z, 0.0], [side * slope, 0.0, 0.0], 0.05 * slope.abs());
        }
    }
}
