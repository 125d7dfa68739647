//! Broken files: a clear error, never a panic or a hang, and no output.

use std::path::PathBuf;

use fastrand::Rng;
use louver::{ErrorKind, Integrator, Options, Renderer, Scene};

use crate::support::*;

fn samples() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("a.toml", std::fs::read(CLASSIC).unwrap()),
        (
            "a.obj",
            format!("mtllib a.mtl\nusemtl m\ns 1\n{}vt 0 0\nvn 0 1 0\nf 1/1/1 3/1/1 -1/1/1\n", box_obj())
                .into(),
        ),
        (
            "a.mtl",
            "newmtl m\nKd 0.5 0.2 0.1\nKs 1 1 1\nNs 50\nNi 1.5\nd 0.5\nillum 7\nmap_Kd -s 2 2 1 t.png\n"
                .into(),
        ),
        ("a.nff", NFF.into()),
        ("a.ply", box_ply("ascii")),
        ("b.ply", box_ply("binary_little_endian")),
        ("c.ply", box_ply("binary_big_endian")),
        ("a.stl", box_text_stl("0 0 1").into()),
        ("b.stl", box_binary_stl("solid", 0.0)),
        ("a.glb", crate::gltf::sample().glb()),
        ("a.gltf", crate::gltf::sample().gltf().split_whitespace().collect::<String>().into()),
        ("a.pbrt", crate::pbrt::sample().into()),
    ]
}

/// The old file goes first, since ext4 waits for the disk whenever one is overwritten.
pub fn rewrite(folder: &Folder, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    _ = std::fs::remove_file(folder.path(name));
    std::fs::write(folder.path(name), content).unwrap();
    folder.path(name)
}

#[track_caller]
pub fn assert_refused(name: &str, content: impl AsRef<[u8]>, saying: &[&str]) {
    let folder = Folder::new();
    let outcome =
        folder.write(name, content).run("render", name, "-o made/a.png --stats stats.json").exits(3, saying);
    assert!(outcome.stderr.contains(name) && outcome.stderr.len() < 2000, "{}", outcome.stderr);
    assert!(!outcome.stderr.contains(|c: char| c.is_control() && c != '\n'), "{:?}", outcome.stderr);
    assert_eq!(folder.path("").read_dir().unwrap().count(), 1, "something was written");
}

#[test]
fn every_truncation_of_a_counted_format_is_an_error() {
    let folder = Folder::new();
    for (name, content) in samples()
        .into_iter()
        .filter(|(name, _)| ["ply", "stl", "glb", "gltf"].iter().any(|end| name.ends_with(end)))
    {
        // Only the final line feed of a PLY, or the name after `endsolid`, can go unnoticed.
        let whole = content.len()
            - [("a.ply", 1), ("a.stl", 13)]
                .iter()
                .find(|(text, _)| *text == name)
                .map_or(0, |(_, spare)| *spare);
        for length in 0..whole {
            let error = Scene::load(rewrite(&folder, name, &content[..length]))
                .expect_err(&format!("{name} cut at {length}"));
            assert_eq!(error.kind(), ErrorKind::Input);
        }
        assert_refused(name, &content[..content.len() - 18], &[]);
    }
}

#[test]
fn a_pbrt_file_cut_within_a_statement_is_an_error() {
    let (folder, text) = (Folder::new(), crate::pbrt::sample());
    for length in 0..text.len() {
        let start = &text[..length];
        let is_open = start.matches('"').count() % 2 == 1 || start.rfind('[') > start.rfind(']');
        let loaded = Scene::load(rewrite(&folder, "a.pbrt", start));
        assert!(loaded.map_or_else(|error| error.kind() == ErrorKind::Input, |_| !is_open), "{start}");
    }
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let ply = String::from_utf8(box_ply("ascii")).unwrap();
    let binary = box_ply("binary_big_endian");
    assert_refused("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1", &["a.obj:3:", "truncated"]);
    assert_refused("a.obj", "v 0 0 0\nv 1,5,2 0 0\n", &["a.obj:2:3", "expected a number, found `1,5,2`"]);
    assert_refused("a.obj", "v 0 0 nan\n", &["a.obj:1:7", "limit"]);
    assert_refused("a.obj", format!("{TRIANGLE_OBJ}f 1 2"), &["a.obj:5:", "three corners", "truncated"]);
    assert_refused("a.obj", TRIANGLE_OBJ.replace("f 1 2 3", "f 1 2 9"), &["a.obj:4:7", "the file has 3"]);
    assert_refused("a.obj", TRIANGLE_OBJ.replace("f 1", "f 0"), &["a.obj:4:3", "counts from 1"]);
    assert_refused("a.obj", TRIANGLE_OBJ.replace("f 1", "f -4"), &["a.obj:4:3"]);
    assert_refused("a.obj", "\x1b[2J<html>", &["a.obj:1:1", "not an OBJ statement"]);
    assert_refused("a.ply", ply.replace("short", "shrot"), &["a.ply:7:10", "`shrot`"]);
    assert_refused("a.ply", &binary[..binary.len() - 3], &["at byte", "truncated", "`face` element 6 of 6"]);
    assert_refused("a.ply", ply.replace("face 6", "face 5"), &["a.ply:24:1", "more data than the header"]);
    assert_refused("a.ply", [&binary[..], b"\x03abc"].concat(), &["at byte", "more data than the header"]);
    assert_refused("a.stl", &box_binary_stl("solid", 0.0)[..400], &["truncated", "12 triangles"]);
    assert_refused("a.stl", "<html>Not found</html>".repeat(9), &["not STL: it is text"]);
    assert_refused("a.nff", NFF.replace("s 0 0 0 1", "q 0 0 0 1"), &["a.nff:12:1", "NFF entity"]);
    assert_refused("a.nff", &NFF[..NFF.len() - 9], &["truncated"]);
    assert_refused("a.toml", "", &["nothing to render"]);
    assert_refused("a.wav", "", &["must end in"]);
    Folder::new().run("render", "gone.obj", "").exits(3, &["gone.obj", "cannot read"]);
}

/// It renders with one warning, which `--strict` makes an error. The file is whole, so it is not called truncated.
#[track_caller]
pub fn assert_flawed(name: &str, content: impl AsRef<[u8]>, saying: &[&str]) {
    let folder = Folder::new();
    let said = folder.write(name, content).run("render", name, "--size 8 --spp 1").exits(0, saying).stderr;
    assert!(said.matches("warning:").count() == 1 && !said.contains("truncated"), "{said}");
    folder.run("render", name, "--strict").exits(3, saying);
}

#[test]
fn a_bad_line_or_value_in_a_whole_file_costs_one_warning() {
    let (obj, stl) = (box_obj(), box_text_stl("0 0 1"));
    let ply = String::from_utf8(box_ply("ascii")).unwrap();
    assert_flawed("a.obj", format!("{obj}f 1 2\n"), &["a.obj:15:", "three corners"]);
    assert_flawed("a.obj", format!("{obj}f 1 2 9\n"), &["a.obj:15:7", "the file has 8"]);
    assert_flawed("a.obj", format!("{obj}f 0 1 2\nf 1 x 3\n"), &["a.obj:15:3", "as are 1 more"]);
    assert_flawed("a.obj", format!("<br>\n{obj}"), &["a.obj:1:1", "not an OBJ statement"]);
    assert_flawed("a.obj", obj.replace("v 2 3 4", "v 2 nan 4"), &["a.obj:7:5"]);
    assert_flawed("a.obj", obj.replace("v 2 3 4", "v 2 3"), &["a.obj:7:6", "the line ends"]);
    assert_flawed("a.obj", format!("{obj}vt\n"), &["a.obj:15:3", "the line ends"]);
    assert_flawed("a.ply", ply.replace("4 4 5 6 7", "4 4 5 6 8"), &["face 1", "vertex 8"]);
    assert_flawed("a.ply", ply.replace("4 4 5 6 7", "4 4 5 6 -1"), &["face 1"]);
    assert_flawed("a.ply", ply.replace("2 3 4", "2 x 4"), &["a.ply:17:3", "`x`"]);
    assert_flawed("a.ply", ply.replace("2 3 4", "2 3"), &["a.ply:17:4", "the line ends"]);
    assert_flawed("a.ply", ply.replace("4 4 5 6 7", "4 4 5 6 7 7"), &["a.ply:20:11", "more data"]);
    assert_flawed("a.ply", ply.replace("2 3 4", "2 inf 4"), &["vertex 6", "not finite"]);
    assert_flawed("a.ply", ply.replace("comment the", "Made by the"), &["a.ply:3:1", "`Made`"]);
    assert_flawed("a.stl", stl.replacen("endloop", "", 1), &["a.stl:8:1", "`endloop`"]);
    assert_flawed("a.stl", stl.replacen("vertex 0", "vertex nan", 1), &["face 0", "not finite"]);
    let mut binary = box_binary_stl("", 0.0);
    binary[96..100].copy_from_slice(&f32::NAN.to_le_bytes());
    assert_flawed("a.stl", binary, &["face 0", "not finite"]);

    // Only that part is lost, and the vertices after it keep their numbers.
    let folder = Folder::new();
    let expected = folder.render_text("a.obj", TRIANGLE_OBJ, "");
    let broken = "v -1 -1 0\nv 9 9 oops\nv 1 -1 0\nv 0 1 0\nf 1 2 3\nf 1/1 3/1 ?\nf 1 3 4\n";
    assert!(folder.render_text("b.obj", broken, "") == expected);
}

#[test]
fn counts_are_checked_before_anything_is_allocated() {
    for format in ["ascii", "binary_little_endian"] {
        let mut bytes = box_ply(format);
        let at = bytes.windows(8).position(|window| window == b"vertex 8").unwrap();
        bytes.splice(at + 7..at + 8, *b"18446744073709551615");
        assert_refused("a.ply", bytes, &["too short for its 18446744073709551615"]);
    }
    assert_refused("a.stl", [[0; 80].as_slice(), &[0xff; 54]].concat(), &["declares 4294967295 triangles"]);
    assert_refused("a.nff", "p 4000000000\n", &["limit"]);
    assert_refused("a.nff", NFF.replace("64 48", "99999 99999"), &["limit"]);
    assert_refused(
        "a.obj",
        format!("{TRIANGLE_OBJ}f {}", "1 2 3 ".repeat(30_000)),
        &["limit of 65535 corners"],
    );
    assert_refused("a.toml", format!("a = {}", "[".repeat(100_000)), &[]);
}

#[test]
fn noise_is_refused_in_every_format() {
    let mut random = Rng::with_seed(1);
    for name in ["a.toml", "a.obj", "a.ply", "a.stl", "a.nff", "a.gltf", "a.glb", "a.pbrt"] {
        assert_refused(name, (0..50_000).map(|_| random.u8(..)).collect::<Vec<_>>(), &[]);
    }
}

#[test]
fn garbled_files_load_or_fail_but_never_panic() {
    let (folder, mut random) = (Folder::new(), Rng::with_seed(2));
    let mut options = Options::default();
    options.threads = Some(1);
    let renderer = Renderer::new(&options).unwrap();
    let words = [
        "-",
        "0",
        "9",
        "e11",
        "e-30",
        "e40",
        " ",
        "\n",
        "\\",
        "/",
        "#",
        "é",
        "nan",
        "4294967295",
        "\0",
        "[",
        "\"",
    ];
    image::RgbImage::new(2, 2).save(folder.path("t.png")).unwrap();
    let (mut loaded, mut refused) = (0, 0);
    for (name, original) in samples() {
        samples().iter().for_each(|(name, content)| _ = folder.write(name, content));
        Scene::load(folder.path(&name.replace("mtl", "obj"))).unwrap();
        for _ in 0..1500 {
            let mut content = original.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..content.len());
                match random.u8(0..4) {
                    0 => content[at] = random.u8(..),
                    1 => _ = content.drain(at..content.len().min(at + random.usize(1..9))),
                    _ => _ = content.splice(at..at, random.choice(words).unwrap().bytes()),
                }
            }
            rewrite(&folder, name, &content);
            match Scene::load(folder.path(&name.replace("mtl", "obj"))) {
                // Preparing a scene for the path tracer takes a hundred times as long as loading it.
                Ok(scene) if scene.settings().integrator == Integrator::Path && random.u8(..16) > 0 => {
                    loaded += 1
                }
                Ok(scene) => {
                    let (mut settings, mut pixels) = (scene.settings(), [0.0; 8 * 8 * 3]);
                    (settings.size, settings.spp) = ([8, 8], 1);
                    renderer
                        .render(
                            &renderer.build(&scene).unwrap(),
                            &scene.camera([8, 8]),
                            &settings,
                            &mut pixels,
                        )
                        .unwrap();
                    assert!(
                        pixels.iter().all(|value| value.is_finite()),
                        "{}",
                        String::from_utf8_lossy(&content)
                    );
                    loaded += 1;
                }
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
                    refused += 1;
                }
            }
        }
    }
    assert!(loaded > 500 && refused > 500, "{loaded} loaded, {refused} refused");
}
